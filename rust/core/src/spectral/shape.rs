//! One number that describes the shape of a magnitude spectrum.

use ndarray::ArrayView2;

use super::features::raise;
use super::framing::mean;
use crate::layout::row_major;
use crate::simd::*;
use crate::{Result, parallel, require, vectorize};

const TASK_VALUES: usize = 1 << 19;

#[derive(Debug, Clone, Copy)]
pub enum Measure {
    /// The mean frequency.
    Centroid,
    /// The `order`-norm of the distances from the centroid, weighted by the magnitudes or, if
    /// `normalised`, by their shares.
    Bandwidth { order: f32, normalised: bool },
    /// The lowest frequency up to which this share of the magnitudes lies.
    Rolloff(f32),
    /// The geometric over the arithmetic mean of the magnitudes to a `power`, of at least `floor`.
    Flatness { power: f32, floor: f32 },
}

#[derive(Debug, Clone)]
pub struct Shape {
    pub measure: Measure,
    /// Of each bin.
    pub frequencies: Vec<f32>,
}

impl Shape {
    /// Measures each row of `spectra`.
    pub fn of_frames(&self, spectra: ArrayView2<f32>) -> Result<Vec<f32>> {
        let bins = self.frequencies.len();
        require!(bins > 0 && spectra.ncols() == bins, "there must be a frequency for each bin");
        let mut out = vec![0.0; spectra.nrows()];
        let frames = (TASK_VALUES / bins).max(1).next_multiple_of(MAX_LANES);
        let tasks = row_major(spectra)?.chunks(frames * bins).zip(out.chunks_mut(frames));
        let work = |(): &mut (), (spectra, out)| vectorize!(simd => self.run(simd, spectra, out));
        parallel::for_each(tasks, || (), work).map(|()| out)
    }

    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, spectra: &[f32], out: &mut [f32]) {
        let (lanes, bins) = (S::f32s::LEN, self.frequencies.len());
        let (mut rows, mut padded) = (zeros(simd, bins), vec![0.0; lanes * bins + MAX_LANES]);
        for (spectra, out) in spectra.chunks(lanes * bins).zip(out.chunks_mut(lanes)) {
            padded[..spectra.len()].copy_from_slice(spectra);
            gather(simd, &padded, &std::array::from_fn(|lane| lane * bins), &mut rows);
            out.copy_from_slice(&self.of_rows(simd, &mut rows).as_slice()[..out.len()]);
        }
    }

    /// Measures the spectrum in each lane. It uses the rows up.
    #[inline(always)]
    pub(super) fn of_rows<S: Simd>(&self, simd: S, rows: &mut [S::f32s]) -> S::f32s {
        let zero = S::f32s::splat(simd, 0.0);
        let (mut total, mut moment) = (zero, zero);
        for (&row, &hertz) in rows.iter().zip(&self.frequencies) {
            (total, moment) = (total + row, row.mul_add(hertz, moment));
        }
        let scale = total.simd_lt(f32::MIN_POSITIVE).select(zero + 1.0, total);
        match self.measure {
            Measure::Centroid => moment / scale,
            Measure::Bandwidth { order, normalised } => {
                let (centroid, mut spread) = (moment / scale, [zero]);
                for (&row, &hertz) in rows.iter().zip(&self.frequencies) {
                    let mut square = [(centroid - hertz) * (centroid - hertz)];
                    raise(simd, &mut square, order / 2.0);
                    spread[0] = row.mul_add(square[0], spread[0]);
                }
                spread[0] /= if normalised { scale } else { zero + 1.0 };
                raise(simd, &mut spread, order.recip());
                spread[0]
            }
            Measure::Rolloff(share) => {
                let (wanted, mut sum, mut lowest) = (total * share, zero, zero + f32::MAX);
                for (&row, &hertz) in rows.iter().zip(&self.frequencies) {
                    sum += row;
                    lowest = sum.simd_lt(wanted).select(lowest, lowest.min(hertz));
                }
                lowest
            }
            Measure::Flatness { power, floor } => {
                raise(simd, rows, power);
                for row in rows.iter_mut() {
                    *row = row.max(floor.max(f32::MIN_POSITIVE));
                }
                let inverse = mean(simd, rows).recip();
                for row in rows.iter_mut() {
                    *row = ln(simd, (*row * inverse).max(f32::MIN_POSITIVE));
                }
                exp(simd, mean(simd, rows))
            }
        }
    }
}
