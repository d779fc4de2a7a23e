//! Any stretch of a recording's lowest band, at the rate that this band needs.
//!
//! Linear prediction would spend poles on the roll-off of an ordinary resampling filter, so this
//! cuts the spectrum of one-second blocks instead, which is flat right up to the new Nyquist.

use std::cell::RefCell;
use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use realfft::num_complex::{Complex32, Complex64};
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};

use crate::signal::pad_around;
use crate::simd::*;
use crate::vectorize;

/// Each end of a block is faded over this fraction of it, and then discarded.
const FADE_DIVISOR: usize = 32;
/// Such a plan holds 50 MB.
const LARGEST_KEPT_PLAN: usize = 1 << 22;
/// Samples whose sum is kept in f32 before it joins the total in f64.
const SUMMED_IN_F32: usize = 4096;

type Transforms = (Arc<dyn RealToComplex<f32>>, Arc<dyn ComplexToReal<f32>>);

/// Planning takes longer than a short clip's analysis, so each thread keeps its last few plans.
pub fn transforms(from: usize, to: usize) -> Transforms {
    thread_local! {
        static RECENT: RefCell<Vec<Transforms>> = const { RefCell::new(Vec::new()) };
    }
    RECENT.with_borrow_mut(|recent| {
        if let Some(found) = recent.iter().find(|(f, i)| (f.len(), i.len()) == (from, to)) {
            return found.clone();
        }
        let mut planner = RealFftPlanner::new();
        let planned = (planner.plan_fft_forward(from), planner.plan_fft_inverse(to));
        if from <= LARGEST_KEPT_PLAN {
            recent.truncate(7);
            recent.insert(0, planned.clone());
        }
        planned
    })
}

/// The least, the greatest and the mean sample.
#[inline(always)]
fn extent<S: Simd>(simd: S, samples: &[f32]) -> (f32, f32, f32) {
    let first = samples.first().copied().unwrap_or(0.0);
    let (mut low, mut high, mut total) = (first, first, 0.0);
    for chunk in samples.chunks(SUMMED_IN_F32) {
        let (whole, rest) = chunk.as_chunks::<MAX_LANES>();
        let mut sum = f32x16::splat(simd, 0.0);
        let (mut least, mut most) = (sum + low, sum + high);
        for values in whole {
            let x = f32x16::from_slice(simd, values);
            (least, most, sum) = (least.min(x), most.max(x), sum + (x - first));
        }
        low = rest.iter().fold(least.reduce_min(), |a, &x| a.min(x));
        high = rest.iter().fold(most.reduce_max(), |a, &x| a.max(x));
        total += f64::from(rest.iter().fold(sum.reduce_sum(), |a, &x| a + (x - first)));
    }
    (low, high, first + (total / samples.len().max(1) as f64) as f32)
}

/// A recording scaled to a peak of one, and silent outside its ends.
pub struct Band<'a> {
    samples: &'a [f32],
    offset: f32,
    /// What the samples were multiplied by.
    pub gain: f32,
    delay: f64,
    transforms: Option<Transforms>,
}

/// Buffers that [`Band::read`] reuses.
#[derive(Default)]
pub struct Scratch {
    signal: Vec<f32>,
    block: Vec<f32>,
    spectrum: Vec<Complex32>,
    work: Vec<Complex32>,
    fade: Vec<f32>,
}

impl<'a> Band<'a> {
    /// Sample `n` of the band lies at sample `delay + n * from / to` of the recording.
    pub fn new(samples: &'a [f32], from: usize, to: usize, delay: f64, remove_mean: bool) -> Self {
        let (low, high, mean) = vectorize!(simd => extent(simd, samples));
        let offset = if remove_mean { mean } else { 0.0 };
        let gain = (high - offset).max(offset - low).max(1e-30).recip();
        let transforms = (from != to).then(|| transforms(from, to));
        Self { samples, offset, gain, delay, transforms }
    }

    fn copy(&self, start: i64, out: &mut [f32]) {
        let (source, inside) = pad_around(self.samples, start as isize, out);
        for (y, x) in inside.iter_mut().zip(source) {
            *y = (x - self.offset) * self.gain;
        }
    }

    /// Samples `start..start + length` of the band.
    pub fn read<'s>(&self, start: i64, length: usize, scratch: &'s mut Scratch) -> &'s mut [f32] {
        let Scratch { signal, block, spectrum, work, fade } = scratch;
        signal.resize(length, 0.0);
        let Some((forward, inverse)) = &self.transforms else {
            self.copy(start, signal);
            return signal;
        };
        let (from, to) = (forward.len(), inverse.len());
        let (margin, faded) = (to / FADE_DIVISOR, from / FADE_DIVISOR * 3 / 4);
        if fade.len() != faded {
            let angle = |n| PI * (n as f64 + 0.5) / faded as f64;
            *fade = (0..faded).map(|n| 0.5 - 0.5 * angle(n).cos() as f32).collect();
        }
        block.resize(from.max(to), 0.0);
        spectrum.resize(from.max(to) / 2 + 1, Complex32::ZERO);
        work.resize(forward.get_scratch_len().max(inverse.get_scratch_len()), Complex32::ZERO);
        let hop = to - 2 * margin;
        for (index, out) in signal.chunks_mut(hop).enumerate() {
            let first = start + (index * hop) as i64 - margin as i64;
            let position = self.delay + first as f64 * from as f64 / to as f64;
            self.copy(position.floor() as i64, &mut block[..from]);
            for (n, weight) in fade.iter().enumerate() {
                block[n] *= weight;
                block[from - 1 - n] *= weight;
            }
            forward
                .process_with_scratch(&mut block[..from], &mut spectrum[..=from / 2], work)
                .expect("the buffers have the planned sizes");
            let (kept, dropped) = spectrum[..=to / 2].split_at_mut(from.min(to).div_ceil(2));
            let turn = TAU * (position - position.floor()) / from as f64;
            vectorize!(simd => rotate(kept, 0.0, turn, 1.0 / from as f64));
            dropped.fill(Complex32::ZERO);
            inverse
                .process_with_scratch(&mut spectrum[..=to / 2], &mut block[..to], work)
                .expect("the buffers have the planned sizes, and the outer bins are real");
            out.copy_from_slice(&block[margin..margin + out.len()]);
        }
        signal
    }
}

/// Scales the spectrum and turns bin `k` by `first + k * turn` radians, which shifts it in time.
#[inline(always)]
pub fn rotate(spectrum: &mut [Complex32], first: f64, turn: f64, scale: f64) {
    const RUN: usize = 64;
    let narrow = |z: Complex64| Complex32::new(z.re as f32, z.im as f32);
    let (step, mut stride) = (Complex64::cis(turn), Complex64::ONE);
    let within: [Complex32; RUN] = std::array::from_fn(|_| {
        let here = narrow(stride);
        stride *= step;
        here
    });
    let mut base = Complex64::from_polar(scale, first);
    for bins in spectrum.chunks_mut(RUN) {
        let factor = narrow(base);
        for (bin, fine) in bins.iter_mut().zip(&within) {
            *bin *= factor * fine;
        }
        base *= stride;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tone_near_the_new_nyquist_keeps_its_level_and_phase() {
        for (from, to) in [(16_000, 11_000), (44_100, 4_000), (8_000, 11_025), (8_001, 4_000)] {
            let hertz = 0.48 * from.min(to) as f64;
            let tone = |at: f64| (TAU * hertz * at / from as f64).sin();
            let samples: Vec<f32> = (0..5 * from).map(|n| tone(n as f64) as f32).collect();
            let (band, mut scratch) =
                (Band::new(&samples, from, to, 0.3, false), Scratch::default());
            for (n, &y) in band.read(to as i64, 3 * to, &mut scratch).iter().enumerate() {
                let expected = tone(0.3 + (to + n) as f64 * from as f64 / to as f64);
                assert!((f64::from(y / band.gain) - expected).abs() < 0.01, "{from} to {to}: {n}");
            }
        }
    }
}
