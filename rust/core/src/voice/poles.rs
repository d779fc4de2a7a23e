//! The resonances of windowed frames: autocorrelation, Levinson's recursion, then roots.
//!
//! Under a window that falls to zero at both ends, Burg's method and the autocorrelation method
//! have the same sums, so this one serves for both.

use std::f32::consts::{FRAC_PI_2, LOG10_E, PI, TAU};
use std::ops::RangeInclusive;

use super::correlation::{LAGS, correlate};
use super::prediction::levinson;
use super::roots::{evaluate, guesses, norm, refine};
use crate::simd::*;

pub const MAX_ORDER: usize = 64;
/// A frame 120 dB under the recording's peak holds only rounding noise.
const SILENT_POWER: f64 = 1e-12;
/// A pole this near to zero or Nyquist shapes the spectrum's slope and is no resonance.
const EDGE_HERTZ: f32 = 50.0;

/// Where a recording's frames lie, and how they are prepared.
pub struct Frames<'a> {
    /// The rate of the analysis: twice the highest frequency that it models.
    pub rate: usize,
    /// Where sample 0 of the analysis lies, in samples of the recording.
    pub delay: f64,
    /// The first sample of each frame at the analysis rate, in rising order.
    pub starts: &'a [i64],
    pub window: &'a [f32],
    pub preemphasis: f32,
    pub remove_mean: bool,
}

/// One pole pair. The intensity is the model's power spectrum at its frequency, in decibels.
#[derive(Clone, Copy, Default)]
pub struct Resonance {
    pub frequency: f32,
    pub bandwidth: f32,
    pub intensity: f32,
}

/// The all-pole model of one frame at one order.
pub struct Fit<'a> {
    /// The frame's place in the list given to [`fit`].
    pub index: usize,
    pub order: usize,
    pub power: f32,
    /// The logarithm of the share of that power which the model leaves unexplained.
    pub log_residual: f32,
    /// Lowest first.
    pub resonances: &'a [Resonance],
}

/// The angle of a point in the upper half plane, to 2e-6.
#[inline(always)]
fn angle<S: Simd>(simd: S, re: S::f32s, im: S::f32s) -> S::f32s {
    // Halving the angle from the imaginary axis twice leaves a tangent under 0.42 for the series.
    let t = re / (norm::<S>([re, im]).sqrt() + im.abs() + 1e-20);
    let t = t / (t.mul_add(t, 1.0).sqrt() + 1.0);
    let mut series = S::f32s::splat(simd, 1.0 / 13.0);
    for divisor in [-11.0, 9.0, -7.0, 5.0, -3.0, 1.0] {
        series = series.mul_add(t * t, 1.0 / divisor);
    }
    (series * t).mul_add(-4.0, FRAC_PI_2)
}

/// Fills `out` with the frequency, bandwidth and intensity of the lowest roots in the upper half
/// plane. Unused places get an infinite frequency.
#[inline(always)]
fn describe<S: Simd>(
    simd: S,
    a: &[S::f32s],
    roots: &[[S::f32s; 2]],
    log_error: S::f32s,
    rate: f32,
    out: &mut [[S::f32s; 3]],
) {
    let unused = S::f32s::splat(simd, f32::INFINITY);
    out.fill([unused, S::f32s::splat(simd, 0.5), S::f32s::splat(simd, 0.5)]);
    for &[re, im] in roots {
        let hertz = angle(simd, re, im) * (rate / TAU);
        let usable =
            im.simd_gt(0.0) & hertz.simd_ge(EDGE_HERTZ) & hertz.simd_le(rate / 2.0 - EDGE_HERTZ);
        if usable.all_false() {
            continue;
        }
        let mut entry = [usable.select(hertz, unused), re, im];
        for slot in out.iter_mut() {
            let lower = entry[0].simd_lt(slot[0]);
            for i in 0..3 {
                (slot[i], entry[i]) =
                    (lower.select(entry[i], slot[i]), lower.select(slot[i], entry[i]));
            }
        }
    }
    for slot in out {
        let [hertz, re, im] = *slot;
        let square = norm::<S>([re, im]).max(1e-30);
        let scale = square.sqrt().recip();
        let response = norm::<S>(evaluate(simd, a, [[re * scale, im * scale]])[0][0]).max(1e-30);
        let bandwidth = ln(simd, square).abs() * (rate / PI / 2.0);
        *slot = [hertz, bandwidth, (log_error - ln(simd, response)) * (10.0 * LOG10_E)];
    }
}

/// Models the frames at `signal[starts[i]..]` at each of `orders`, and reports the lowest `wanted`
/// resonances of those that are not silent. `signal` must run [`MAX_LANES`] past the last frame.
#[inline(always)]
pub fn fit<S: Simd>(
    simd: S,
    frames: &Frames,
    signal: &[f32],
    starts: &[usize],
    orders: RangeInclusive<usize>,
    wanted: usize,
    report: &mut dyn FnMut(Fit),
) {
    let (zero, wide_zero) = (S::f32s::splat(simd, 0.0), S::f64s::splat(simd, 0.0));
    let (length, lags) = (frames.window.len(), (orders.end() + 1).next_multiple_of(LAGS));
    let scale = 1.0 / frames.window.iter().map(|&w| f64::from(w * w)).sum::<f64>();
    let first_guesses: Vec<_> = orders.clone().map(guesses).collect();
    let mut rows = vec![zero; length.next_multiple_of(MAX_LANES)];
    let mut wide = vec![wide_zero; length + lags];
    // Sums and recursion are in f64, in two halves: a band with an empty top is ill-conditioned.
    let mut r = [vec![wide_zero; lags], vec![wide_zero; lags]];
    let mut wide_a = [vec![wide_zero + 1.0; lags], vec![wide_zero + 1.0; lags]];
    let (mut a, mut roots) = (vec![zero; lags], vec![[zero; 2]; lags]);
    let mut described = vec![[zero; 3]; lags / 2];
    let mut resonances = [Resonance::default(); MAX_ORDER / 2];
    for (tile, starts) in starts.chunks(S::f32s::LEN).enumerate() {
        let padded = std::array::from_fn(|lane| starts[lane.min(starts.len() - 1)]);
        gather(simd, signal, &padded, &mut rows);
        for half in 0..2 {
            for ((out, &row), &weight) in wide.iter_mut().zip(&rows).zip(frames.window) {
                let (low, high) = (row * weight).widen();
                *out = if half == 0 { low } else { high };
            }
            for first in (0..lags).step_by(LAGS) {
                let sums = correlate::<S, _>(simd, &wide, &wide[first..], length);
                r[half][first..first + LAGS].copy_from_slice(&sums);
            }
            // Silent lanes get a polynomial with simple roots, so as not to hold up the others.
            let silent = r[half][0].simd_lt(SILENT_POWER / scale);
            for lag in 0..lags {
                let filler = wide_zero + SILENT_POWER / scale / (2 + 2 * lag) as f64;
                r[half][lag] = silent.select(filler, r[half][lag]);
            }
        }
        let mut errors = [r[0][0], r[1][0]];
        let power = (errors[0] * scale).narrow(errors[1] * scale);
        for order in 1..=*orders.end() {
            for half in 0..2 {
                errors[half] = levinson(&r[half], &mut wide_a[half], order, errors[half]);
            }
            let Some(index) = order.checked_sub(*orders.start()) else { continue };
            let (a, roots) = (&mut a[..=order], &mut roots[..order]);
            for i in 0..=order {
                a[i] = wide_a[0][i].narrow(wide_a[1][i]);
            }
            for (root, guess) in roots.iter_mut().zip(&first_guesses[index]) {
                *root = [zero + guess[0], zero + guess[1]];
            }
            refine(simd, a, roots);
            let log_error = ln(simd, (errors[0] * scale).narrow(errors[1] * scale).max(1e-30));
            let log_residual = log_error - ln(simd, power);
            let described = &mut described[..wanted.min(order / 2)];
            describe(simd, a, roots, log_error, frames.rate as f32, described);
            for lane in (0..starts.len()).filter(|&lane| power[lane] >= SILENT_POWER as f32) {
                let mut count = 0;
                for [hertz, width, decibels] in described.iter() {
                    resonances[count] = Resonance {
                        frequency: hertz[lane],
                        bandwidth: width[lane],
                        intensity: decibels[lane],
                    };
                    count += usize::from(hertz[lane].is_finite());
                }
                report(Fit {
                    index: tile * S::f32s::LEN + lane,
                    order,
                    power: power[lane],
                    log_residual: log_residual[lane],
                    resonances: &resonances[..count],
                });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vectorize;

    #[test]
    fn the_impulse_response_of_a_resonator_gives_its_poles_at_every_level() {
        let window = [1.0; 400];
        let frames = Frames {
            rate: 8_000,
            delay: 0.0,
            starts: &[],
            window: &window,
            preemphasis: 0.0,
            remove_mean: false,
        };
        let truth = |frame: usize| (150.0 + 190.0 * frame as f64, 100.0 + 5.0 * frame as f64);
        let response = |n: usize| {
            let ((hertz, width), t) = (truth(n / 400), (n % 400 + 1) as f64 / 8e3);
            let pi = std::f64::consts::PI;
            ((-pi * width * t).exp() * (2.0 * pi * hertz * t).sin()) as f32
        };
        let signal: Vec<f32> = (0..21 * 400).map(response).collect();
        let starts: Vec<usize> = (0..20).map(|frame| frame * 400).collect();
        for (name, level) in levels() {
            let mut seen = 0;
            let mut check = |fit: Fit| {
                let ((hertz, width), found) = (truth(fit.index), fit.resonances[0]);
                assert!((f64::from(found.frequency) - hertz).abs() < 0.05, "{name}: {hertz}");
                assert!((f64::from(found.bandwidth) - width).abs() < 0.05, "{name}: {hertz}");
                seen += 1;
            };
            vectorize!(level, simd => fit(simd, &frames, &signal, &starts, 2..=2, 1, &mut check));
            assert_eq!(seen, 20);
        }
    }
}
