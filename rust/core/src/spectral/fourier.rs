//! The short-time Fourier transform with its phases, and its inverse.

use ndarray::ArrayView2;
use realfft::RealFftPlanner;
use realfft::num_complex::Complex32;

use super::spectra::Spectra;
use super::{Analysis, Grid};
use crate::layout::row_major;
use crate::signal::each_channel;
use crate::simd::{Simd, zeros};
use crate::{Result, parallel, require, vectorize};

/// Fills each channel's equal share of `out` with frames of real and imaginary parts in turn.
pub fn stft(analysis: &Analysis, channels: &[&[f32]], out: &mut [f32]) -> Result<()> {
    each_channel(channels, 1, out, |samples, out| {
        let frames = Grid::run_frames(analysis.size(), out.len() / (2 * analysis.bins()));
        parallel::for_each(
            out.chunks_mut(frames * 2 * analysis.bins()).enumerate(),
            || (),
            |(), (task, out)| vectorize!(simd => run(simd, analysis, samples, task * frames, out)),
        )
    })
}

#[inline(always)]
fn run<S: Simd>(simd: S, analysis: &Analysis, samples: &[f32], first: usize, out: &mut [f32]) {
    let width = 2 * analysis.bins();
    let mut spectra = Spectra::new(simd, analysis, samples, first..first + out.len() / width);
    let mut parts = zeros(simd, width);
    while spectra.advance() {
        spectra.complex(parts.as_chunks_mut().0);
        spectra.reader.write(&parts, out);
    }
}

/// The signal whose transform is nearest to `spectra` (Griffin and Lim 1984), in rows as [`stft`]'s.
///
/// `window` is as long as the transform, and `out` begins `skip` samples into the first frame.
pub fn istft(
    spectra: ArrayView2<f32>,
    window: &[f32],
    hop: usize,
    skip: usize,
    out: &mut [f32],
) -> Result<()> {
    let (size, frames, width) = (window.len(), spectra.nrows(), spectra.ncols());
    require!(size > 0 && width == 2 * (size / 2 + 1), "the spectra do not fit the window");
    require!(hop > 0, "the hop must be at least one sample");
    let (spectra, fft) = (row_major(spectra)?, RealFftPlanner::new().plan_fft_inverse(size));
    // Frames that two tasks share are transformed twice, so a task spans many.
    let span = 64 * size.max(1024);
    let scratch = || (fft.make_input_vec(), fft.make_output_vec(), fft.make_scratch_vec());
    parallel::for_each(out.chunks_mut(span).enumerate(), scratch, |buffers, (task, out)| {
        let (bins, frame, spare) = buffers;
        let (start, mut weights) = (skip + task * span, vec![0.0f32; out.len()]);
        let end = start + out.len();
        out.fill(0.0);
        for number in (start + 1).saturating_sub(size).div_ceil(hop)..frames.min(end.div_ceil(hop))
        {
            let parts = spectra[number * width..][..width].as_chunks::<2>().0;
            bins.iter_mut().zip(parts).for_each(|(bin, &[re, im])| *bin = Complex32::new(re, im));
            // The only error left is an imaginary part at 0 Hz or Nyquist, which is passed over.
            fft.process_with_scratch(bins, frame, spare).unwrap_or_default();
            let (from, to) =
                (start.saturating_sub(number * hop), (number * hop).saturating_sub(start));
            let sums = out[to..].iter_mut().zip(&mut weights[to..]);
            for ((sum, weight), (x, w)) in sums.zip(frame[from..].iter().zip(&window[from..])) {
                (*sum, *weight) = (*sum + x * w, *weight + w * w);
            }
        }
        for (sum, weight) in out.iter_mut().zip(weights) {
            *sum /= size as f32 * if weight > f32::MIN_POSITIVE { weight } else { 1.0 };
        }
    })
}
