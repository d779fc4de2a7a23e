//! The power spectra of windowed frames.

use std::ops::Range;
use std::sync::Arc;

use realfft::{RealFftPlanner, RealToComplex};

use super::framing::{FrameReader, Grid, energy, mean};
use crate::signal::butterflies::Complex;
use crate::signal::real_fft::RealFft;
use crate::simd::{
    Aligned, MAX_LANES, Simd, SimdBase, SimdFloat, gather, paired_zeros, scatter, zeros,
};
use crate::{Result, require};

/// What is done to a frame before its window, in this order.
#[derive(Debug, Clone, Copy, Default)]
pub struct Conditioning {
    /// Pre-emphasis of the whole signal.
    pub signal_preemphasis: f64,
    pub remove_mean: bool,
    /// Pre-emphasis within the frame, whose first sample stands in for the one before it.
    pub frame_preemphasis: f32,
}

enum Transform {
    /// Its factors are the window.
    Lanes(RealFft<[f32; 2]>),
    /// Frame by frame, for sizes with a large prime factor.
    Single(Arc<dyn RealToComplex<f32>>),
}

/// How frames are cut and transformed. Build it once, and share it among threads.
pub struct Analysis {
    grid: Grid,
    /// Padded with zeros to `size`.
    window: Vec<f32>,
    conditioning: Conditioning,
    size: usize,
    transform: Transform,
}

impl Analysis {
    /// Frames as long as `window`, from sample `first` on, padded with zeros to `size`.
    pub fn new(
        mut window: Vec<f32>,
        hop: usize,
        first: isize,
        size: usize,
        conditioning: Conditioning,
    ) -> Result<Self> {
        let length = window.len();
        require!((1..=size).contains(&length), "a frame of {length} does not fit an FFT of {size}");
        require!(hop > 0, "the hop must be at least one sample");
        let single = || Transform::Single(RealFftPlanner::new().plan_fft_forward(size));
        window.resize(size, 0.0);
        let lanes = RealFft::new(size, |n| [window[n], window[n + size / 2]]);
        let transform = lanes.map_or_else(single, Transform::Lanes);
        Ok(Self { grid: Grid { length, hop, first }, window, conditioning, size, transform })
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn bins(&self) -> usize {
        self.size / 2 + 1
    }
}

/// Goes through a range of a signal's frames, one in each lane at a time.
pub struct Spectra<'a, S: Simd> {
    simd: S,
    analysis: &'a Analysis,
    pub(super) reader: FrameReader<'a, S>,
    /// The frames without their mean and emphasised. Empty if the analysis does neither.
    conditioned: Aligned<S::f32s>,
    work: Aligned<S::f32s>,
    mean: S::f32s,
}

impl<'a, S: Simd> Spectra<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, analysis: &'a Analysis, samples: &'a [f32], frames: Range<usize>) -> Self {
        let Analysis { grid, conditioning, size, .. } = *analysis;
        let framing = (grid, conditioning.signal_preemphasis);
        let reader = FrameReader::new(simd, framing, samples, frames, size - grid.length);
        let plain = !conditioning.remove_mean && conditioning.frame_preemphasis == 0.0;
        let conditioned = paired_zeros(simd, if plain { 0 } else { size });
        let work = paired_zeros(simd, size);
        Self { simd, analysis, reader, conditioned, work, mean: S::f32s::splat(simd, 0.0) }
    }

    /// Moves on to the next frames. False if there are none.
    #[inline(always)]
    pub fn advance(&mut self) -> bool {
        if !self.reader.advance() {
            return false;
        }
        let Analysis { grid, conditioning, .. } = self.analysis;
        let rows = &self.reader.rows()[..grid.length];
        if conditioning.remove_mean {
            self.mean = mean(self.simd, rows);
        }
        let (mean, mut earlier) = (self.mean, rows[0] - self.mean);
        for (out, &row) in self.conditioned.iter_mut().zip(rows) {
            *out = earlier.mul_add(-conditioning.frame_preemphasis, row - mean);
            earlier = row - mean;
        }
        true
    }

    /// The energy of the frames, before their pre-emphasis and window or after.
    #[inline(always)]
    pub(super) fn energy(&mut self, windowed: bool) -> S::f32s {
        if windowed {
            self.apply_window();
            return energy(self.simd, &self.work, S::f32s::splat(self.simd, 0.0));
        }
        energy(self.simd, &self.reader.rows()[..self.analysis.grid.length], self.mean)
    }

    /// Sets `work` to the windowed frames.
    #[inline(always)]
    fn apply_window(&mut self) {
        let rows = if self.conditioned.is_empty() { self.reader.rows() } else { &self.conditioned };
        for ((out, &row), &weight) in self.work.iter_mut().zip(rows).zip(&self.analysis.window) {
            *out = row * weight;
        }
    }

    /// Fills `out` with `convert` of each bin of the spectra, and of the sign that its imaginary
    /// part is still to take.
    #[inline(always)]
    fn each_bin<T>(&mut self, out: &mut [T], convert: impl Fn(Complex<S>, f32) -> T) {
        let simd = self.simd;
        match &self.analysis.transform {
            Transform::Lanes(fft) => {
                let rows = if self.conditioned.is_empty() {
                    self.reader.rows()
                } else {
                    &self.conditioned
                };
                fft.transform(
                    simd,
                    rows,
                    #[inline(always)]
                    |[early, late], weights| {
                        let late = *late * weights[1];
                        [early.mul_add(weights[0], late), early.mul_sub(weights[0], late)]
                    },
                    &mut self.work,
                    #[inline(always)]
                    move |k, bin, sign| out[k] = convert(bin, sign),
                );
            }
            Transform::Single(fft) => {
                self.apply_window();
                let width = 2 * fft.complex_len();
                let mut frames = vec![0.0; S::f32s::LEN * width + MAX_LANES];
                scatter(simd, &self.work, width, &mut frames);
                transform_in_place(fft.as_ref(), &mut frames[..S::f32s::LEN * width]);
                let mut parts = zeros(simd, width);
                gather(simd, &frames, &std::array::from_fn(|lane| lane * width), &mut parts);
                for (out, &bin) in out.iter_mut().zip(parts.as_chunks().0) {
                    *out = convert(bin, 1.0);
                }
            }
        }
    }

    /// Fills `out` with the frames' power spectra, one row for each bin.
    #[inline(always)]
    pub fn power(&mut self, out: &mut [S::f32s]) {
        self.each_bin(
            out,
            #[inline(always)]
            |[re, im], _| re.mul_add(re, im * im),
        );
    }

    /// Like [`Self::power`], but writes the bins themselves.
    #[inline(always)]
    pub fn complex(&mut self, out: &mut [Complex<S>]) {
        self.each_bin(
            out,
            #[inline(always)]
            |[re, im], sign| [re, im * sign],
        );
    }
}

/// Overwrites each frame with the real and imaginary parts of its spectrum, for which it has room.
fn transform_in_place(fft: &dyn RealToComplex<f32>, frames: &mut [f32]) {
    let (mut spectrum, mut scratch) = (fft.make_output_vec(), fft.make_scratch_vec());
    for frame in frames.chunks_exact_mut(2 * fft.complex_len()) {
        let samples = &mut frame[..fft.len()];
        fft.process_with_scratch(samples, &mut spectrum, &mut scratch)
            .expect("the plan's own sizes");
        frame
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(&spectrum)
            .for_each(|(x, bin)| *x = [bin.re, bin.im]);
    }
}

/// The power spectrum of a frame padded to `size`, from the definition and in f64.
#[cfg(test)]
pub(super) fn plain_power(frame: &[f32], size: usize) -> Vec<f64> {
    use realfft::num_complex::Complex64;

    let turn = |steps: usize| Complex64::cis(std::f64::consts::TAU * steps as f64 / size as f64);
    let bin =
        |k| frame.iter().enumerate().map(|(i, &x)| turn(i * k) * f64::from(x)).sum::<Complex64>();
    (0..=size / 2).map(|k| bin(k).norm_sqr()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{signal::noise, simd::levels, vectorize};

    #[inline(always)]
    fn fourth_frame<S: Simd>(simd: S, analysis: &Analysis, samples: &[f32]) -> Vec<f32> {
        let (bins, frames) = (analysis.bins(), 50);
        let mut spectra = Spectra::new(simd, analysis, samples, 1..1 + frames);
        let (mut power, mut out) = (zeros(simd, bins), vec![f32::NAN; frames * bins]);
        while spectra.advance() {
            spectra.power(&mut power);
            spectra.reader.write(&power, &mut out);
        }
        out[2 * bins..3 * bins].to_vec()
    }

    #[test]
    fn power_matches_a_plain_transform_at_every_level() {
        let samples = noise(2000);
        for (size, hop) in [1, 2, 6, 16, 30, 32, 77, 256, 400, 512, 1200, 2048]
            .into_iter()
            .flat_map(|size| [(size, 90), (size, 48)])
        {
            let window = noise(size - size / 5);
            let analysis = Analysis::new(window.clone(), hop, -7, size, <_>::default()).unwrap();
            let frame: Vec<_> =
                window.iter().zip(&samples[3 * hop - 7..]).map(|(w, x)| w * x).collect();
            let expected = plain_power(&frame, size);
            for (name, level) in levels() {
                let found = vectorize!(level, simd => fourth_frame(simd, &analysis, &samples));
                for (k, (&found, expected)) in found.iter().zip(&expected).enumerate() {
                    let error = (f64::from(found) - expected).abs();
                    assert!(error < 2e-6 * size as f64, "{name}: bin {k} of {size}");
                }
            }
        }
    }
}
