//! What processing leaves in the excitation of speech, which is the residual of linear prediction.
//!
//! A larynx never repeats a period exactly, and gives one sharp pulse in each. Splicing and
//! overlap-add copy periods, a phase vocoder smears the pulses, and resynthesis makes them perfect.

use std::f32::consts::PI;

use ndarray::Array2;

use super::correlation::{LAGS, correlate};
use super::prediction::levinson;
use crate::signal::read_padded;
use crate::simd::*;
use crate::{Result, parallel, require, vectorize};

/// Sizes are in samples at 8 kHz. A piece of 12 ms is looked for up to 25 ms before and after.
const PIECE: usize = 96;
const REACH: usize = 200;
const SPAN: usize = PIECE + 2 * REACH;
const ORDER: usize = 12;
/// The middle of the span, which gives the envelope and the shape of the pulses.
const MIDDLE: usize = 256;
/// Energy is followed in steps of 2 ms.
const STEP: usize = 16;
/// Lags are sorted into zones that start at these multiples of the period.
const ZONES: [f32; 5] = [0.3, 0.8, 1.2, 1.8, 2.2];
const ONE_PERIOD: usize = 1;
const TWO_PERIODS: usize = 3;
/// A copy seldom lies a whole number of samples away, so each lag is split into so many.
const PHASES: usize = 4;
const TAPS: usize = 8;
const FRAMES_PER_TASK: usize = 512;

/// For each zone, the better and the worse likeness of the two directions. Then two measures of
/// jitter; the kurtosis and skew of the pulses; the kurtosis if the envelope had the opposite phase;
/// the depth of the gaps between the pulses, and between the periods of the signal itself; and the
/// gain of prediction.
pub const TRACES: usize = 2 * ZONES.len() + 8;

/// The [`TRACES`] around each of `centres` in audio at 8 kHz, whose `periods` count samples.
pub fn traces(samples: &[f32], centres: &[usize], periods: &[f32]) -> Result<Array2<f32>> {
    traces_at(level(), samples, centres, periods)
}

fn traces_at(
    level: Level,
    samples: &[f32],
    centres: &[usize],
    periods: &[f32],
) -> Result<Array2<f32>> {
    require!(centres.len() == periods.len(), "each centre needs a period");
    require!(centres.iter().all(|&x| x <= samples.len()), "a centre lies beyond the signal");
    let mut padded = vec![0.0; samples.len() + SPAN + 2 * ORDER + MAX_LANES];
    read_padded(samples, -((SPAN / 2 + ORDER) as isize), &mut padded);
    let mut values = vec![0.0; centres.len() * TRACES];
    let frames = centres.chunks(FRAMES_PER_TASK).zip(periods.chunks(FRAMES_PER_TASK));
    parallel::for_each(
        frames.zip(values.chunks_mut(FRAMES_PER_TASK * TRACES)),
        || (),
        |(), ((starts, periods), out)| {
            vectorize!(level, simd => measure(simd, &padded, starts, periods, out));
        },
    )?;
    Ok(Array2::from_shape_vec((centres.len(), TRACES), values).expect("a row for each centre"))
}

#[inline(always)]
fn measure<S: Simd>(simd: S, padded: &[f32], starts: &[usize], periods: &[f32], out: &mut [f32]) {
    let (lanes, taps) = (S::f32s::LEN, interpolation_taps());
    let window: [f32; MIDDLE] =
        std::array::from_fn(|i| (PI * (i as f32 + 0.5) / MIDDLE as f32).sin().powi(2));
    let (mut signal, mut residual) = (zeros(simd, SPAN + 2 * ORDER), zeros(simd, SPAN + LAGS));
    let (mut spare, mut likeness) = (zeros(simd, MIDDLE + 2 * LAGS), zeros(simd, 2 * REACH + LAGS));
    let groups = starts.chunks(lanes).zip(periods.chunks(lanes));
    for ((starts, periods), out) in groups.zip(out.chunks_mut(lanes * TRACES)) {
        let last = starts.len() - 1;
        gather(simd, padded, &std::array::from_fn(|lane| starts[lane.min(last)]), &mut signal);
        let period = S::f32s::from_fn(simd, |lane| periods[lane.min(last)]);
        let middle = (SPAN - MIDDLE) / 2;
        let (filter, gain) = predictor(simd, &signal[ORDER + middle..], &window, &mut spare);
        let mut reversed = filter;
        reversed.reverse();
        apply::<S>(&reversed, &signal, &mut residual[..SPAN]);
        apply::<S>(&filter, &signal[ORDER + middle..], &mut spare[..MIDDLE]);

        normalised_correlation(simd, &residual, &mut likeness);
        let (before, lags_before) = best_in_zones(simd, &likeness, &taps, period, -1);
        let (after, lags_after) = best_in_zones(simd, &likeness, &taps, period, 1);
        let mut values = [period; TRACES];
        let (repeats, rest) = values.split_at_mut(2 * ZONES.len());
        for zone in 0..ZONES.len() {
            repeats[2 * zone] = closeness(simd, before[zone].max(after[zone]));
            repeats[2 * zone + 1] = closeness(simd, before[zone].min(after[zone]));
        }
        let step = lags_after[ONE_PERIOD] - lags_before[ONE_PERIOD];
        let bend = lags_after[TWO_PERIODS] - lags_after[ONE_PERIOD] * 2.0 - step;
        let (kurtosis, skew) = moments(simd, &residual[middle..], &window);
        rest.copy_from_slice(&[
            ln(simd, step.abs() / period + 0.002),
            ln(simd, bend.abs() / period + 0.002),
            kurtosis,
            skew,
            moments(simd, &spare, &window).0,
            gaps(simd, &residual[middle..]),
            gaps(simd, &signal[ORDER + middle..]),
            gain,
        ]);
        scatter(simd, &values, TRACES, out);
    }
}

/// The prediction filter of the first [`MIDDLE`] rows, and the logarithm of its gain.
#[inline(always)]
fn predictor<S: Simd>(
    simd: S,
    signal: &[S::f32s],
    window: &[f32; MIDDLE],
    windowed: &mut [S::f32s],
) -> ([S::f32s; ORDER + 1], S::f32s) {
    let zero = S::f32s::splat(simd, 0.0);
    for i in 0..MIDDLE {
        windowed[i] = signal[i] * window[i];
    }
    let mut r = [zero; 2 * LAGS];
    for first in [0, LAGS] {
        let sums = correlate::<S, _>(simd, windowed, &windowed[first..], MIDDLE);
        r[first..first + LAGS].copy_from_slice(&sums);
    }
    // A floor 45 dB down keeps an empty part of the band from being raised to the level of speech.
    r[0] = r[0].mul_add(1.0 + 3e-5, zero + 1e-12);
    let (mut filter, mut error) = ([zero + 1.0; ORDER + 1], r[0]);
    for order in 1..=ORDER {
        error = levinson(&r, &mut filter, order, error);
    }
    (filter, ln(simd, r[0] / error.max(1e-15)))
}

/// Sets each row of `out` to the sum of `weights` times the rows of `signal` from there on.
#[inline(always)]
fn apply<S: Simd>(weights: &[S::f32s; ORDER + 1], signal: &[S::f32s], out: &mut [S::f32s]) {
    for (sum, rows) in out.iter_mut().zip(signal.windows(ORDER + 1)) {
        *sum = weights[0] * rows[0];
        for i in 1..=ORDER {
            *sum = weights[i].mul_add(rows[i], *sum);
        }
    }
}

/// Of the middle piece with every other. The piece itself is at index [`REACH`].
#[inline(always)]
fn normalised_correlation<S: Simd>(simd: S, residual: &[S::f32s], out: &mut [S::f32s]) {
    for (first, out) in (0..).step_by(LAGS).zip(out.chunks_mut(LAGS)) {
        let sums = correlate::<S, _>(simd, &residual[REACH..], &residual[first..], PIECE);
        out.copy_from_slice(&sums);
    }
    let (own, mut energy) = (out[REACH], S::f32s::splat(simd, 0.0));
    for &row in &residual[..PIECE] {
        energy = row.mul_add(row, energy);
    }
    for lag in 0..=2 * REACH {
        let norm = (own * energy.max(own * 1e-3) + 1e-30).sqrt();
        out[lag] /= norm;
        energy += residual[lag + PIECE] * residual[lag + PIECE] - residual[lag] * residual[lag];
    }
}

/// A windowed sinc for each fraction of a lag.
fn interpolation_taps() -> [[f32; TAPS]; PHASES] {
    let tap = |phase: usize, i: usize| {
        let x = PI * (i as f32 + 1.0 - (TAPS / 2) as f32 - phase as f32 / PHASES as f32);
        if x == 0.0 { 1.0 } else { x.sin() / x * (x / (TAPS + 1) as f32).cos() }
    };
    std::array::from_fn(|phase| std::array::from_fn(|i| tap(phase, i)))
}

/// The highest likeness in each zone on one side, and how far away it lies.
#[inline(always)]
fn best_in_zones<S: Simd>(
    simd: S,
    likeness: &[S::f32s],
    taps: &[[f32; TAPS]; PHASES],
    period: S::f32s,
    direction: isize,
) -> ([S::f32s; ZONES.len()], [S::f32s; ZONES.len()]) {
    let zero = S::f32s::splat(simd, 0.0);
    let (mut best, mut lags) = ([zero; ZONES.len()], [zero; ZONES.len()]);
    for distance in TAPS..=REACH - TAPS {
        let index = REACH.wrapping_add_signed(direction * distance as isize);
        let around = &likeness[index + 1 - TAPS / 2..][..TAPS];
        let (mut top, mut lag) = (likeness[index], zero + distance as f32);
        for phase in 1..PHASES {
            let mut value = zero;
            for i in 0..TAPS {
                value = around[i].mul_add(taps[phase][i], value);
            }
            let place = distance as f32 + direction as f32 * phase as f32 / PHASES as f32;
            (top, lag) = (top.max(value), value.simd_gt(top).select(zero + place, lag));
        }
        for zone in (0..ZONES.len()).rev() {
            let inside = (period * ZONES[zone]).simd_le(distance as f32);
            let value = inside.select(top, zero);
            lags[zone] = value.simd_gt(best[zone]).select(lag, lags[zone]);
            best[zone] = best[zone].max(value);
            top = inside.select(zero, top);
        }
    }
    (best, lags)
}

/// Spreads out the correlations near 1, where a copy differs from a regular voice.
#[inline(always)]
fn closeness<S: Simd>(simd: S, correlation: S::f32s) -> S::f32s {
    -ln(simd, (-correlation + 1.0).max(0.0) + 0.01)
}

/// The logarithm of the kurtosis, and the size of the skew, which a reversed polarity keeps.
#[inline(always)]
fn moments<S: Simd>(simd: S, rows: &[S::f32s], window: &[f32; MIDDLE]) -> (S::f32s, S::f32s) {
    let [mut second, mut third, mut fourth] = [S::f32s::splat(simd, 0.0); 3];
    for (&x, &weight) in rows.iter().zip(window) {
        let square = x * x * (weight * 2.0 / MIDDLE as f32);
        second += square;
        (third, fourth) = (square.mul_add(x, third), square.mul_add(x * x, fourth));
    }
    second += 1e-14;
    (ln(simd, fourth / (second * second) + 1.0), (third / (second * second.sqrt())).abs())
}

/// How far the energy's geometric mean lies under its arithmetic mean, in nepers.
#[inline(always)]
fn gaps<S: Simd>(simd: S, rows: &[S::f32s]) -> S::f32s {
    let (zero, share) = (S::f32s::splat(simd, 0.0), STEP as f32 / MIDDLE as f32);
    let (mut mean, mut mean_log) = (zero, zero);
    for step in rows[..MIDDLE].chunks(STEP) {
        let mut energy = zero + 1e-12;
        for &x in step {
            energy = x.mul_add(x, energy);
        }
        (mean, mean_log) = (mean + energy * share, mean_log + ln(simd, energy) * share);
    }
    ln(simd, mean) - mean_log
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::signal::noise;

    #[test]
    fn a_copy_stands_out_in_its_own_zone_and_direction_at_every_level() {
        for (zone, lag) in [(0, 30), (1, 61), (2, 95), (3, 120), (4, 170)] {
            let mut samples = noise(2000);
            let length = lag.max(PIECE + 2 * ORDER);
            (0..length).for_each(|i| samples[940 + lag + i] = samples[940 + i]);
            for (name, level) in levels() {
                let found = traces_at(level, &samples, &[300, 1000], &[60.0; 2]).unwrap();
                assert!(found[[1, 2 * zone]] > 4.0, "{name}: no copy in zone {zone}");
                assert!(found[[0, 2 * zone]] < 1.0, "{name}: a copy in noise");
                assert!(lag < PIECE || found[[1, 2 * zone + 1]] < 1.0, "{name}: on both sides");
            }
        }
    }

    #[test]
    fn pulses_have_their_kurtosis_only_under_the_right_phase_at_every_level() {
        let mut samples = vec![0.0; 2000];
        for n in 2..samples.len() {
            samples[n] = f32::from(n % 64 == 0) + 1.2 * samples[n - 1] - 0.8 * samples[n - 2];
        }
        for (name, level) in levels() {
            let found = traces_at(level, &samples, &[1000, 0, 2000], &[64.0; 3]).unwrap();
            let (kurtosis, opposite) = (found[[0, 12]].exp() - 1.0, found[[0, 14]].exp() - 1.0);
            assert!((kurtosis / 64.0 - 1.0).abs() < 0.05, "{name}: {kurtosis}");
            assert!(opposite < kurtosis / 2.0, "{name}: {opposite}");
            assert!(found.iter().all(|value| value.is_finite()), "{name}");
        }
    }
}
