//! The transforms of one long real signal, of any size.
//!
//! RustFFT transforms pairs of samples as complex numbers. realfft would then separate the even
//! samples from the odd ones bin by bin, which takes over half as long again as the transform.
//! Here that step is vectorised, and left out for bins that are not wanted.

use std::cell::RefCell;
use std::f64::consts::{FRAC_PI_2, TAU};
use std::sync::Arc;

use rustfft::num_complex::{Complex32, Complex64};
use rustfft::{Fft, FftPlanner};

use crate::vectorize;

/// Such a plan holds 50 MB.
const LARGEST_KEPT_PLAN: usize = 1 << 22;
const KEPT_PLANS: usize = 8;
/// So many bins share one factor that is kept in f64.
const RUN: usize = 64;

/// A forward transform of `from` samples, and an inverse one of `to`.
#[derive(Clone)]
pub struct Transforms {
    pub from: usize,
    pub to: usize,
    forward: Arc<dyn Fft<f32>>,
    inverse: Arc<dyn Fft<f32>>,
}

impl Transforms {
    /// Planning takes longer than a short clip's analysis, so each thread keeps its last few plans.
    pub fn new(from: usize, to: usize) -> Self {
        thread_local! {
            static RECENT: RefCell<Vec<Transforms>> = const { RefCell::new(Vec::new()) };
        }
        RECENT.with_borrow_mut(|recent| {
            if let Some(found) = recent.iter().find(|plan| (plan.from, plan.to) == (from, to)) {
                return found.clone();
            }
            let points = |size: usize| if size.is_multiple_of(2) { size / 2 } else { size };
            let mut planner = FftPlanner::new();
            let forward = planner.plan_fft_forward(points(from));
            let planned = Self { from, to, forward, inverse: planner.plan_fft_inverse(points(to)) };
            if from <= LARGEST_KEPT_PLAN {
                recent.truncate(KEPT_PLANS - 1);
                recent.insert(0, planned.clone());
            }
            planned
        })
    }

    /// Fills `bins` with the lowest bins of `samples`, which it uses up. At most `from / 2 + 1`.
    pub fn forward(&self, samples: &mut [f32], bins: &mut [Complex32], work: &mut Vec<Complex32>) {
        if self.forward.len() == self.from {
            let mut points: Vec<_> = samples.iter().map(Complex32::from).collect();
            process(&*self.forward, &mut points, work);
            return bins.copy_from_slice(&points[..bins.len()]);
        }
        let points = as_points(samples);
        process(&*self.forward, points, work);
        let inner = bins.len().min(points.len());
        let turns = [-FRAC_PI_2, -TAU / self.from as f64];
        vectorize!(simd => mix_mirrored(points, turns, 0.5, &mut bins[..inner]));
        bins[0] = (points[0].re + points[0].im).into();
        if let Some(nyquist) = bins.get_mut(points.len()) {
            *nyquist = (points[0].re - points[0].im).into();
        }
    }

    /// Fills `samples` with `to` times the signal that has these `to / 2 + 1` bins.
    ///
    /// Imaginary parts at 0 Hz and Nyquist are passed over.
    pub fn inverse(&self, bins: &[Complex32], samples: &mut [f32], work: &mut Vec<Complex32>) {
        if self.inverse.len() == self.to {
            let mirrored = bins[1..].iter().rev().map(Complex32::conj);
            let mut points: Vec<_> = bins.iter().copied().chain(mirrored).collect();
            process(&*self.inverse, &mut points, work);
            return samples.iter_mut().zip(points).for_each(|(x, point)| *x = point.re);
        }
        let points = as_points(samples);
        let (count, turns) = (points.len(), [FRAC_PI_2, TAU / self.to as f64]);
        vectorize!(simd => mix_mirrored(&bins[..count], turns, 1.0, points));
        points[0] = Complex32::new(bins[0].re + bins[count].re, bins[0].re - bins[count].re);
        process(&*self.inverse, points, work);
    }
}

fn process(fft: &dyn Fft<f32>, points: &mut [Complex32], work: &mut Vec<Complex32>) {
    work.resize(work.len().max(fft.get_inplace_scratch_len()), Complex32::ZERO);
    fft.process_with_scratch(points, work);
}

fn as_points(samples: &mut [f32]) -> &mut [Complex32] {
    // SAFETY: `Complex32` is two `f32` in C's layout, and the slice covers no more than `samples`.
    unsafe { std::slice::from_raw_parts_mut(samples.as_mut_ptr().cast(), samples.len() / 2) }
}

/// From `k = 1` on, with `a = z[k]` and `b` the conjugate of `z[z.len() - k]`, sets `out[k]` to
/// `scale` times the sum of `a + b` and of `a - b` turned by `first + k * turn` radians.
#[inline(always)]
fn mix_mirrored(z: &[Complex32], [first, turn]: [f64; 2], scale: f32, out: &mut [Complex32]) {
    let mut turns = Turns::new(first + turn, turn, scale.into());
    for (run, out) in out[1..].chunks_mut(RUN).enumerate() {
        let (start, count, coarse) = (1 + run * RUN, out.len().min(RUN), turns.next_run());
        let (low, high) = (&z[start..][..count], &z[z.len() + 1 - start - count..][..count]);
        for k in 0..count {
            let (a, b) = (low[k], high[count - 1 - k].conj());
            out[k] = (a + b) * scale + (a - b) * (coarse * turns.fine[k]);
        }
    }
}

/// Scales the spectrum and turns bin `k` by `first + k * turn` radians, which shifts it in time.
#[inline(always)]
pub fn rotate(spectrum: &mut [Complex32], first: f64, turn: f64, scale: f64) {
    let mut turns = Turns::new(first, turn, scale);
    for bins in spectrum.chunks_mut(RUN) {
        let coarse = turns.next_run();
        for (bin, fine) in bins.iter_mut().zip(&turns.fine) {
            *bin *= coarse * fine;
        }
    }
}

/// Evenly spaced points on a circle: one factor for each run of bins, times one within the run.
struct Turns {
    fine: [Complex32; RUN],
    coarse: Complex64,
    stride: Complex64,
}

impl Turns {
    fn new(first: f64, turn: f64, radius: f64) -> Self {
        let (step, mut stride) = (Complex64::cis(turn), Complex64::ONE);
        let fine = std::array::from_fn(|_| {
            let here = narrow(stride);
            stride *= step;
            here
        });
        Self { fine, coarse: Complex64::from_polar(radius, first), stride }
    }

    #[inline(always)]
    fn next_run(&mut self) -> Complex32 {
        let here = narrow(self.coarse);
        self.coarse *= self.stride;
        here
    }
}

#[inline(always)]
fn narrow(z: Complex64) -> Complex32 {
    Complex32::new(z.re as f32, z.im as f32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::signal::noise;

    #[test]
    fn the_bins_match_the_definition_and_lead_back_to_the_signal() {
        for size in [1, 2, 3, 4, 77, 128, 130, 441, 1000] {
            let (plan, samples, work) = (Transforms::new(size, size), noise(size), &mut Vec::new());
            let turn = |steps: usize| Complex64::cis(-TAU * steps as f64 / size as f64);
            let term = |k: usize, n: usize| turn(k * n) * f64::from(samples[n]);
            let mut bins = Vec::new();
            for count in [size / 5 + 1, size / 2 + 1] {
                bins.resize(count, Complex32::ZERO);
                plan.forward(&mut samples.clone(), &mut bins, work);
                for (k, bin) in bins.iter().enumerate() {
                    let expected = narrow((0..size).map(|n| term(k, n)).sum());
                    assert!((bin - expected).norm() < 2e-5, "bin {k} of {size}");
                }
            }
            let mut back = vec![0.0; size];
            plan.inverse(&bins, &mut back, work);
            assert!(back.iter().zip(&samples).all(|(y, x)| (y / size as f32 - x).abs() < 2e-6));
        }
    }
}
