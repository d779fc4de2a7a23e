//! Any stretch of a recording's lowest band, at the rate that this band needs.
//!
//! Linear prediction would spend poles on the roll-off of an ordinary resampling filter, so this
//! cuts the spectrum of one-second blocks instead, which is flat right up to the new Nyquist.

use std::f64::consts::{PI, TAU};

use rustfft::num_complex::Complex32;

use super::long_fft::{Transforms, rotate};
use crate::signal::pad_around;
use crate::simd::*;
use crate::vectorize;

/// Each end of a block is faded over this fraction of it, and then discarded.
const FADE_DIVISOR: usize = 32;
/// Samples whose sum is kept in f32 before it joins the total in f64.
const SUMMED_IN_F32: usize = 4096;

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
        let transforms = (from != to).then(|| Transforms::new(from, to));
        Self { samples, offset, gain, delay, transforms }
    }

    fn copy(&self, start: i64, out: &mut [f32]) {
        let (source, inside) = pad_around(self.samples, start as isize, out);
        let Self { offset, gain, .. } = *self;
        vectorize!(simd => for (y, x) in inside.iter_mut().zip(source) {
            *y = (x - offset) * gain;
        });
    }

    /// Samples `start..start + length` of the band.
    pub fn read<'s>(&self, start: i64, length: usize, scratch: &'s mut Scratch) -> &'s mut [f32] {
        let Scratch { signal, block, spectrum, work, fade } = scratch;
        signal.resize(length, 0.0);
        let Some(transforms) = &self.transforms else {
            self.copy(start, signal);
            return signal;
        };
        let (from, to) = (transforms.from, transforms.to);
        let (margin, faded) = (to / FADE_DIVISOR, from / FADE_DIVISOR * 3 / 4);
        if fade.len() != faded {
            let (mut circle, step) = (vec![Complex32::ONE; faded], PI / faded as f64);
            rotate(&mut circle, step / 2.0, step, 0.5);
            *fade = circle.iter().map(|point| 0.5 - point.re).collect();
        }
        block.resize(from.max(to), 0.0);
        spectrum.resize(to / 2 + 1, Complex32::ZERO);
        let hop = to - 2 * margin;
        for (index, out) in signal.chunks_mut(hop).enumerate() {
            let first = start + (index * hop) as i64 - margin as i64;
            let position = self.delay + first as f64 * from as f64 / to as f64;
            self.copy(position.floor() as i64, &mut block[..from]);
            let (head, tail) = block[..from].split_at_mut(from - faded);
            head.iter_mut().zip(&*fade).for_each(|(x, weight)| *x *= weight);
            tail.iter_mut().rev().zip(&*fade).for_each(|(x, weight)| *x *= weight);
            let (kept, dropped) = spectrum.split_at_mut(from.min(to).div_ceil(2));
            transforms.forward(&mut block[..from], kept, work);
            let turn = TAU * (position - position.floor()) / from as f64;
            vectorize!(simd => rotate(kept, 0.0, turn, 1.0 / from as f64));
            dropped.fill(Complex32::ZERO);
            transforms.inverse(spectrum, &mut block[..to], work);
            out.copy_from_slice(&block[margin..margin + out.len()]);
        }
        signal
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
