//! Resampling that gives Praat's samples: one cut through the whole spectrum, then sinc
//! interpolation (Boersma 1993).
//!
//! The cut rings for seconds at the new Nyquist, and in quiet frames that ringing moves Praat's
//! formants by several hertz. So agreement needs the same cut; its place was measured from Praat's
//! output.

use std::f32::consts::PI;
use std::f64::consts::TAU;

use rustfft::num_complex::Complex32;

use super::long_fft::{Transforms, rotate};
use crate::simd::*;
use crate::{Result, parallel, require, vectorize};

/// The longest input whose spectrum is taken whole.
pub const MAX_SAMPLES: usize = (1 << 25) - 2 * PADDING;
const PADDING: usize = 1_000;
/// Samples on each side of an interpolated one, and both sides rounded up to whole vectors.
const DEPTH: usize = 50;
const TAPS: usize = (2 * DEPTH).next_multiple_of(MAX_LANES);
/// A position this near to a sample counts as on it, so that the weights repeat from there.
const WHOLE_TOLERANCE: f64 = 1e-11;
const SAMPLES_PER_TASK: usize = 8_192;
const VALUES_PER_TASK: usize = 1 << 17;

/// The even or the odd samples of the padded signal, and their spectrum.
#[derive(Default)]
struct Half {
    samples: Vec<f32>,
    spectrum: Vec<Complex32>,
    work: Vec<Complex32>,
}

/// Given the spectra of the even and the odd samples from bin `first` on, keeps the lowest `parts`
/// real and imaginary parts of the spectrum of all `size` samples.
#[inline(always)]
fn mask(even: &mut [Complex32], odd: &mut [Complex32], first: usize, size: usize, parts: usize) {
    let scale = 1.0 / size as f32;
    let keep = |z: Complex32, bin: usize| {
        let kept = |part: usize| if 2 * bin + part < parts { scale } else { 0.0 };
        Complex32::new(z.re * kept(0), z.im * kept(1))
    };
    let turn = -TAU / size as f64;
    rotate(odd, turn * first as f64, turn, 1.0);
    for (index, (even, odd)) in even.iter_mut().zip(odd.iter_mut()).enumerate() {
        // The sum is this bin of the whole, and the difference mirrors one in the upper half.
        let low = keep(*even + *odd, first + index);
        let high = keep(*even - *odd, size / 2 - first - index);
        (*even, *odd) = (low + high, low - high);
    }
    rotate(odd, -turn * first as f64, -turn, 1.0);
}

/// The padded samples without their spectrum above `ratio` of Nyquist.
///
/// The even and the odd samples are transformed apart, which gives two threads work.
fn cut(samples: &[f32], ratio: f64) -> Result<Vec<f32>> {
    let size = (samples.len() + 2 * PADDING).next_power_of_two();
    let transforms = Transforms::new(size / 2, size / 2);
    let mut halves = <[Half; 2]>::default();
    let together = if size < VALUES_PER_TASK { 2 } else { 1 };
    let transform = |(): &mut (), (task, halves): (usize, &mut [Half])| {
        for (parity, half) in (task..).zip(halves) {
            half.samples = vec![0.0; size / 2];
            for (value, pair) in half.samples[PADDING / 2..].iter_mut().zip(samples.chunks(2)) {
                *value = pair.get(parity).copied().unwrap_or(0.0);
            }
            half.spectrum = vec![Complex32::ZERO; size / 4 + 1];
            transforms.forward(&mut half.samples, &mut half.spectrum, &mut half.work);
        }
    };
    parallel::for_each(halves.chunks_mut(together).enumerate(), || (), transform)?;

    // The cut counts real and imaginary parts, so it can fall in the middle of a bin.
    let parts = ((ratio * size as f64) as usize).saturating_sub(1);
    let [even, odd] = halves.each_mut().map(|half| half.spectrum.chunks_mut(VALUES_PER_TASK));
    let masked = |(): &mut (), (task, (even, odd))| {
        vectorize!(simd => mask(even, odd, task * VALUES_PER_TASK, size, parts));
    };
    parallel::for_each(even.zip(odd).enumerate(), || (), masked)?;

    let restore = |(): &mut (), halves: &mut [Half]| {
        for Half { samples, spectrum, work } in halves {
            transforms.inverse(spectrum, samples, work);
            (*spectrum, *work) = Default::default();
        }
    };
    parallel::for_each(halves.chunks_mut(together), || (), restore)?;

    let mut signal = vec![0.0; (samples.len() + 2 * PADDING).next_multiple_of(2)];
    let [even, odd] = halves.each_ref().map(|half| half.samples.chunks(VALUES_PER_TASK));
    let pairs = signal.as_chunks_mut().0.chunks_mut(VALUES_PER_TASK);
    parallel::for_each(
        pairs.zip(even).zip(odd),
        || (),
        |(), ((out, even), odd)| {
            out.iter_mut().zip(even.iter().zip(odd)).for_each(|(pair, (&a, &b))| *pair = [a, b]);
        },
    )?;
    Ok(signal)
}

/// The weights for a point `fraction` past tap `DEPTH - 1`: a sinc under a raised cosine that
/// reaches zero one sample beyond the last tap on either side.
#[inline(always)]
fn weights(fraction: f32) -> [f32; TAPS] {
    let fraction = fraction.clamp(1e-7, 1.0 - 1e-7);
    let sine = (PI * fraction.min(1.0 - fraction)).sin() / PI;
    let reach = [DEPTH as f32 + fraction, DEPTH as f32 + 1.0 - fraction];
    let mut weights = [0.0; TAPS];
    for tap in 0..TAPS {
        let distance = (tap as i32 - (DEPTH as i32 - 1)) as f32 - fraction;
        let angle = 0.5 * PI * distance / if tap < DEPTH { reach[0] } else { reach[1] };
        // The series of the cosine, since a call would keep this loop from being vectorised.
        let cosine = [90.0, 56.0, 30.0, 12.0, 2.0]
            .iter()
            .fold(1.0, |sum, divisor| 1.0 - sum * (angle * angle * (1.0 / divisor)));
        let signed = if tap % 2 == DEPTH % 2 { sine } else { -sine };
        weights[tap] = if tap < 2 * DEPTH { signed / distance * cosine * cosine } else { 0.0 };
    }
    weights
}

/// Sets `out[n]` to `signal` at `first + n * step`. Weights repeat every `period` outputs.
#[inline(always)]
fn interpolate<S: Simd>(
    simd: S,
    signal: &[f32],
    [first, step]: [f64; 2],
    period: usize,
    out: &mut [f32],
) {
    let stride = (period as f64 * step).round() as usize;
    for phase in 0..period.min(out.len()) {
        let position = first + phase as f64 * step;
        let (weights, start) = (weights(position.fract() as f32), position as usize + 1 - DEPTH);
        for (n, value) in out[phase..].iter_mut().step_by(period).enumerate() {
            let taps = &signal[start + n * stride..][..TAPS];
            let mut sum = f32x16::splat(simd, 0.0);
            for (x, w) in taps.chunks_exact(MAX_LANES).zip(weights.chunks_exact(MAX_LANES)) {
                sum = f32x16::from_slice(simd, x).mul_add(f32x16::from_slice(simd, w), sum);
            }
            *value = sum.reduce_sum();
        }
    }
}

/// `length` values, `step` samples apart and centred on the middle of `samples`.
pub fn resample_like_praat(samples: &[f32], step: f64, length: usize) -> Result<Vec<f32>> {
    resample_at(level(), samples, step, length)
}

fn resample_at(level: Level, samples: &[f32], step: f64, length: usize) -> Result<Vec<f32>> {
    let spare = samples.len() as f64 - 1.0 - (length as f64 - 1.0) * step;
    require!(samples.len() <= MAX_SAMPLES, "at most {MAX_SAMPLES} samples can be resampled whole");
    require!(step > 0.0 && spare >= -2.0, "the output must lie within the input");
    let signal = if step > 1.0 {
        cut(samples, 1.0 / step)?
    } else {
        [&[0.0; PADDING], samples, &[0.0; PADDING]].concat()
    };
    let is_whole = |x: f64| (x - x.round()).abs() < WHOLE_TOLERANCE;
    let period = (1..SAMPLES_PER_TASK).find(|&n| is_whole(n as f64 * step));
    let mut out = vec![0.0; length];
    let tasks = out.chunks_mut(SAMPLES_PER_TASK).enumerate();
    parallel::for_each(
        tasks,
        || (),
        |(), (task, out)| {
            let first = PADDING as f64 + spare / 2.0 + (task * SAMPLES_PER_TASK) as f64 * step;
            let period = period.unwrap_or(SAMPLES_PER_TASK);
            vectorize!(level, simd => interpolate(simd, &signal, [first, step], period, out));
        },
    )?;
    Ok(out)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tone_is_interpolated_at_every_level() {
        let tone = |at: f64| (0.7 * at).sin();
        let samples: Vec<f32> = (0..20_000).map(|n| tone(n.into()) as f32).collect();
        for (name, level) in levels() {
            for step in [16.0 / 11.0, 0.8, 2.0, 1.234_567_891] {
                let length = (20_000.0 / step) as usize;
                let found = resample_at(level, &samples, step, length).unwrap();
                for n in 1_000..length - 1_000 {
                    let at = 9_999.5 + (n as f64 - (length - 1) as f64 / 2.0) * step;
                    assert!((f64::from(found[n]) - tone(at)).abs() < 1e-3, "{name}: step {step}");
                }
            }
        }
    }
}
