//! F0: the best path through each frame's candidate periods and an unvoiced state.

use super::band::{Band, Scratch};
use super::periodicity::{
    AFTER, BEFORE, CANDIDATES, FRAMES_PER_SECOND, Frame, HOP, LAG_RATE, RATE, analyse,
};
use crate::simd::*;
use crate::{Result, parallel, require, vectorize};

const MIN_SAMPLE_RATE: usize = 2_000;
/// The range of F0 that the correlation's lags cover.
const MIN_HERTZ: f32 = 40.0;
const MAX_HERTZ: f32 = 800.0;

const FRAMES_PER_TASK: usize = 704;
/// The pole of a 40 Hz high-pass filter, against rumble, and the samples that it needs to settle.
const RUMBLE_POLE: f32 = 0.94;
const SETTLING: usize = 160;
/// Added to the filter's input, so that silence does not decay into slow subnormal numbers.
const TINY_OFFSET: f32 = 1e-13;

/// The score of the unvoiced state. White noise stays under it.
const UNVOICED_SCORE: f32 = 0.31;
/// Under this fraction of the typical amplitude, the unvoiced state scores more.
const SILENCE: f32 = 0.06;
const JUMP_COST_PER_OCTAVE: f32 = 1.2;
const VOICING_CHANGE_COST: f32 = 0.4;
const UNVOICED: usize = CANDIDATES;

/// One value every 10 ms, starting at the first sample.
pub struct Pitch {
    /// In hertz; NaN where unvoiced.
    pub frequencies: Vec<f32>,
    /// From 0 to 1.
    pub periodicity: Vec<f32>,
}

/// Tracks F0 between `floor` and `ceiling` hertz.
pub fn pitch(samples: &[f32], sample_rate: usize, floor: f32, ceiling: f32) -> Result<Pitch> {
    pitch_at(level(), samples, sample_rate, floor, ceiling)
}

fn pitch_at(level: Level, samples: &[f32], rate: usize, floor: f32, ceiling: f32) -> Result<Pitch> {
    require!(
        rate >= MIN_SAMPLE_RATE,
        "F0 needs a sample rate of at least {MIN_SAMPLE_RATE} Hz, not {rate}"
    );
    require!(
        MIN_HERTZ <= floor && floor < ceiling && ceiling <= MAX_HERTZ,
        "floor must be under ceiling, and both from {MIN_HERTZ} to {MAX_HERTZ} Hz, \
         not {floor} and {ceiling}"
    );
    let lags = [(LAG_RATE / ceiling) as usize, (LAG_RATE / floor).ceil() as usize];
    let band = Band::new(samples, rate, RATE, 0.0, true);
    let mut frames = vec![Frame::default(); samples.len() * FRAMES_PER_SECOND / rate + 1];
    let tasks = frames.chunks_mut(FRAMES_PER_TASK).enumerate();
    parallel::for_each(tasks, Scratch::default, |scratch, (task, out)| {
        let start = (task * FRAMES_PER_TASK * HOP) as i64 - (SETTLING + BEFORE) as i64;
        let signal = band.read(start, SETTLING + BEFORE + out.len() * HOP + AFTER, scratch);
        vectorize!(level, simd => {
            remove_rumble(simd, signal);
            analyse(simd, &signal[SETTLING..], lags, out)
        });
    })?;
    let mut frequencies = vectorize!(level, simd => best_path(simd, &frames));
    frequencies.iter_mut().for_each(|hertz| *hertz = hertz.clamp(floor, ceiling));
    Ok(Pitch { frequencies, periodicity: frames.iter().map(|frame| frame.periodicity).collect() })
}

/// Filters whole groups of eight samples, each in three steps that double the reach of the pole.
#[inline(always)]
fn remove_rumble<S: Simd>(simd: S, signal: &mut [f32]) {
    let zero = f32x8::splat(simd, 0.0);
    let decay = f32x8::from_fn(simd, |lane| RUMBLE_POLE.powi(lane as i32 + 1));
    let (mut earlier, mut carried) = (zero + signal[0], 0.0);
    for group in signal.as_chunks_mut::<8>().0 {
        let input = f32x8::from_slice(simd, group);
        let mut sum = input - earlier.slide::<7>(input) + TINY_OFFSET;
        sum = zero.slide::<7>(sum).mul_add(decay[0], sum);
        sum = zero.slide::<6>(sum).mul_add(decay[1], sum);
        sum = zero.slide::<4>(sum).mul_add(decay[3], sum);
        decay.mul_add(carried, sum).store_slice(group);
        (earlier, carried) = (input, decay[7] * carried + sum[7]);
    }
}

/// A geometric mean weighted by amplitude, which pauses do not move and a click moves little.
fn typical_amplitude(frames: &[Frame]) -> f32 {
    let (mut weights, mut logs) = (0.0, 0.0);
    for amplitude in frames.iter().map(|frame| frame.amplitude.max(1e-12)) {
        weights += f64::from(amplitude);
        logs += f64::from(amplitude * amplitude.ln());
    }
    (logs / weights).exp() as f32
}

/// Viterbi's search, with one state in each lane.
#[inline(always)]
fn best_path<S: Simd>(simd: S, frames: &[Frame]) -> Vec<f32> {
    let silence = SILENCE * typical_amplitude(frames);
    let zero = f32x8::splat(simd, 0.0);
    let is_unvoiced = f32x8::from_fn(simd, |state| state as f32).simd_eq(UNVOICED as f32);
    let (mut totals, mut previous) = (zero, zero);
    let mut origins = vec![[0u8; CANDIDATES + 1]; frames.len()];
    for (frame, origin) in frames.iter().zip(&mut origins) {
        let (mut scores, mut octaves) = ([0.0; CANDIDATES + 1], [0.0; CANDIDATES + 1]);
        for state in 0..CANDIDATES {
            (scores[state], octaves[state]) = (frame.score(state), frame.octave(state));
        }
        scores[UNVOICED] = UNVOICED_SCORE + (1.0 - frame.amplitude / silence).max(0.0);
        let octaves = f32x8::from_slice(simd, &octaves);
        let mut best = is_unvoiced.select(zero, zero - VOICING_CHANGE_COST) + totals[UNVOICED];
        let mut from = zero + UNVOICED as f32;
        for state in 0..CANDIDATES {
            let jump = (octaves - previous[state]).abs() * -JUMP_COST_PER_OCTAVE;
            let total = is_unvoiced.select(zero - VOICING_CHANGE_COST, jump) + totals[state];
            from = total.simd_gt(best).select(zero + state as f32, from);
            best = best.max(total);
        }
        *origin = from.to_int::<fearless_simd::i32x8<S>>().to_array().map(|state| state as u8);
        totals = best + (f32x8::from_slice(simd, &scores) - totals[UNVOICED]);
        previous = octaves;
    }
    let mut state = (0..=UNVOICED).max_by(|&a, &b| totals[a].total_cmp(&totals[b])).unwrap_or(0);
    let mut frequencies = vec![f32::NAN; frames.len()];
    for index in (0..frames.len()).rev() {
        if state != UNVOICED {
            frequencies[index] = LAG_RATE / frames[index].octave(state).exp2();
        }
        state = origins[index][state].into();
    }
    frequencies
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn harmonics_without_their_fundamental_give_its_frequency_at_every_level() {
        for hertz in [41.0, 97.0, 233.0, 410.0] {
            let harmonic = |k: usize, n: usize| {
                (std::f64::consts::TAU * hertz * (k * n) as f64 / 8e3 + (k * k) as f64).sin()
            };
            let sample = |n| (2..9).map(|k| harmonic(k, n) / k as f64).sum::<f64>() as f32;
            let samples: Vec<f32> = (0..64_000).map(sample).collect();
            for (name, level) in levels() {
                let found = pitch_at(level, &samples, 8_000, 40.0, 800.0).unwrap();
                for &f in &found.frequencies[5..795] {
                    assert!((f64::from(f) / hertz - 1.0).abs() < 0.01, "{name}: {f} for {hertz}");
                }
            }
        }
    }
}
