//! The power spectra of windowed frames.

use std::sync::Arc;

use realfft::{RealFftPlanner, RealToComplex};

use super::framing::{FrameReader, Grid, energy, mean};
use crate::signal::fft::{Complex, Fft};
use crate::simd::{MAX_LANES, Simd, SimdBase, SimdFloat, gather, scatter, zeros};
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
    Lanes(Fft),
    /// Frame by frame, for sizes with a large prime factor.
    Single(Arc<dyn RealToComplex<f32>>),
}

/// How frames are cut and transformed. Build it once, and share it among threads.
pub struct Analysis {
    grid: Grid,
    window: Vec<f32>,
    conditioning: Conditioning,
    size: usize,
    transform: Transform,
}

impl Analysis {
    /// Frames as long as `window`, from sample `first` on, padded with zeros to `size`.
    pub fn new(
        window: Vec<f32>,
        hop: usize,
        first: isize,
        size: usize,
        conditioning: Conditioning,
    ) -> Result<Self> {
        let length = window.len();
        require!((1..=size).contains(&length), "a frame of {length} does not fit an FFT of {size}");
        require!(hop > 0, "the hop must be at least one sample");
        let single = || Transform::Single(RealFftPlanner::new().plan_fft_forward(size));
        let transform = Fft::new(size).map_or_else(single, Transform::Lanes);
        Ok(Self { grid: Grid { length, hop, first }, window, conditioning, size, transform })
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn bins(&self) -> usize {
        self.size / 2 + 1
    }
}

/// One thread's buffers for an [`Analysis`].
pub struct Spectra<'a, S: Simd> {
    simd: S,
    analysis: &'a Analysis,
    reader: FrameReader,
    /// The frames if they are kept, and later their power spectra. It grows as needed.
    rows: Vec<S::f32s>,
    work: Vec<S::f32s>,
    mean: S::f32s,
}

impl<'a, S: Simd> Spectra<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, analysis: &'a Analysis) -> Self {
        let reader = FrameReader::new(analysis.grid, analysis.conditioning.signal_preemphasis);
        let (work, mean) = (zeros(simd, analysis.size), S::f32s::splat(simd, 0.0));
        Self { simd, analysis, reader, rows: Vec::new(), work, mean }
    }

    /// Cuts and windows the frames from number `first` on, one for each lane.
    ///
    /// Their energy before the window can be asked for only if they are to be `kept`.
    #[inline(always)]
    pub fn load(&mut self, samples: &[f32], first: usize, kept: bool) {
        let Analysis { window, conditioning, transform, .. } = self.analysis;
        let (work, zero) = (&mut self.work[..], S::f32s::splat(self.simd, 0.0));
        let place = |i| if let Transform::Lanes(fft) = transform { fft.row_of(i) } else { i };
        for i in window.len()..work.len() {
            work[place(i)] = zero;
        }
        let plain = !kept && !conditioning.remove_mean && conditioning.frame_preemphasis == 0.0;
        if let (true, Transform::Lanes(fft)) = (plain, transform) {
            let (source, stride) = self.reader.locate(samples, first, S::f32s::LEN);
            return fft.load(self.simd, source, stride, window, work);
        }
        self.rows.resize(self.rows.len().max(window.len()), zero);
        let rows = &mut self.rows[..window.len()];
        self.reader.load(self.simd, samples, first, rows);
        if conditioning.remove_mean {
            self.mean = mean(self.simd, rows);
        }
        let (mean, mut earlier) = (self.mean, rows[0] - self.mean);
        for (i, (&row, &weight)) in rows.iter().zip(window).enumerate() {
            work[place(i)] = earlier.mul_add(-conditioning.frame_preemphasis, row - mean) * weight;
            earlier = row - mean;
        }
    }

    /// The energy of the loaded frames, before their pre-emphasis and window or after.
    #[inline(always)]
    pub(super) fn energy(&self, windowed: bool) -> S::f32s {
        if windowed {
            return energy(self.simd, &self.work, S::f32s::splat(self.simd, 0.0));
        }
        energy(self.simd, &self.rows[..self.analysis.grid.length], self.mean)
    }

    /// The power spectra of the loaded frames, one row for each bin. It uses the frames up.
    #[inline(always)]
    pub fn power(&mut self) -> &mut [S::f32s] {
        let bins = self.analysis.bins();
        self.rows.resize(self.rows.len().max(bins), S::f32s::splat(self.simd, 0.0));
        let power = &mut self.rows[..bins];
        self.analysis.transform.each_bin(
            self.simd,
            &mut self.work,
            #[inline(always)]
            |k, [re, im]| power[k] = re.mul_add(re, im * im),
        );
        power
    }

    /// Like [`Self::power`], but writes the bins themselves.
    #[inline(always)]
    pub fn complex(&mut self, bins: &mut [Complex<S>]) {
        self.analysis.transform.each_bin(
            self.simd,
            &mut self.work,
            #[inline(always)]
            |k, bin| bins[k] = bin,
        );
    }
}

impl Transform {
    #[inline(always)]
    fn each_bin<S: Simd>(
        &self,
        simd: S,
        rows: &mut [S::f32s],
        mut put: impl FnMut(usize, Complex<S>),
    ) {
        match self {
            Self::Lanes(fft) => {
                fft.forward(simd, rows);
                fft.each_bin::<S>(rows, put);
            }
            Self::Single(fft) => {
                let width = 2 * fft.complex_len();
                let mut frames = vec![0.0; S::f32s::LEN * width + MAX_LANES];
                scatter(simd, rows, width, &mut frames);
                transform_in_place(fft.as_ref(), &mut frames[..S::f32s::LEN * width]);
                let mut parts = zeros(simd, width);
                gather(simd, &frames, &std::array::from_fn(|lane| lane * width), &mut parts);
                for (k, &bin) in parts.as_chunks().0.iter().enumerate() {
                    put(k, bin);
                }
            }
        }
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
    fn second_lane<S: Simd>(simd: S, analysis: &Analysis, samples: &[f32]) -> Vec<f32> {
        let mut spectra = Spectra::new(simd, analysis);
        spectra.load(samples, 2, false);
        spectra.power().iter().map(|row| row[1]).collect()
    }

    #[test]
    fn power_matches_a_plain_transform_at_every_level() {
        let samples = noise(2000);
        for (size, hop) in [1, 2, 6, 30, 77, 400, 512, 1200, 2048]
            .into_iter()
            .flat_map(|size| [(size, 90), (size, 48)])
        {
            let window = noise(size - size / 5);
            let analysis = Analysis::new(window.clone(), hop, -7, size, <_>::default()).unwrap();
            let frame: Vec<_> =
                window.iter().zip(&samples[3 * hop - 7..]).map(|(w, x)| w * x).collect();
            let expected = plain_power(&frame, size);
            for (name, level) in levels() {
                let found = vectorize!(level, simd => second_lane(simd, &analysis, &samples));
                for (k, (&found, expected)) in found.iter().zip(&expected).enumerate() {
                    let error = (f64::from(found) - expected).abs();
                    assert!(error < 2e-6 * size as f64, "{name}: bin {k} of {size}");
                }
            }
        }
    }
}
