//! Cepstra whose floor follows the loudest band of the whole recording, as librosa's do.
//!
//! That band is known only after the last frame, so this is a pass of its own.

use ndarray::{ArrayView2, ArrayViewMut2, Axis};

use super::Grid;
use crate::layout::row_major;
use crate::simd::*;
use crate::{Result, parallel, require, vectorize};

/// A tile of the product is this many cepstra of this many vectors of frames.
const CEPSTRA: usize = 4;
const VECTORS: usize = 2;

/// `basis` times the natural logarithms of `powers`, each raised to `floor` first.
///
/// `powers` has a row for each frame, and the result has a column for each.
pub fn floored_cepstra(
    powers: ArrayView2<f32>,
    floor: f32,
    basis: ArrayView2<f32>,
    out: ArrayViewMut2<f32>,
) -> Result<()> {
    cepstra_at(level(), powers, floor, basis, out)
}

fn cepstra_at(
    level: Level,
    powers: ArrayView2<f32>,
    floor: f32,
    basis: ArrayView2<f32>,
    mut out: ArrayViewMut2<f32>,
) -> Result<()> {
    let ((frames, bands), count) = (powers.dim(), basis.nrows());
    require!(bands > 0 && basis.ncols() == bands, "the basis does not fit the bands");
    require!(
        out.dim() == (count, frames) && out.is_standard_layout(),
        "there must be a place for each cepstrum"
    );
    let (basis, size) = (row_major(basis)?, Grid::task_frames(bands));
    let tasks =
        row_major(powers)?.chunks(size * bands).zip(out.axis_chunks_iter_mut(Axis(1), size));
    parallel::for_each(
        tasks,
        || (),
        |(), (powers, out)| vectorize!(level, simd => run(simd, powers, floor, basis, out)),
    )
}

#[inline(always)]
fn run<S: Simd>(simd: S, powers: &[f32], floor: f32, basis: &[f32], mut out: ArrayViewMut2<f32>) {
    let (lanes, frames) = (S::f32s::LEN, out.ncols());
    let (bands, width) = (powers.len() / frames, VECTORS * lanes);
    let mut levels = Aligned::<f32>::zeros(bands * width);
    let mut outs: Vec<_> = out.outer_iter_mut().filter_map(|row| row.into_slice()).collect();
    for (batch, powers) in powers.chunks(width * bands).enumerate() {
        let (first, present) = (batch * width, powers.len() / bands);
        transpose(simd, (powers, bands), (present, bands), (&mut levels, width));
        for values in levels.chunks_exact_mut(lanes) {
            store::<S>(ln(simd, load(simd, values, 0).max(floor)), values, 0);
        }
        for (rows, outs) in basis.chunks(CEPSTRA * bands).zip(outs.chunks_mut(CEPSTRA)) {
            // A short tile repeats its last row.
            let weights: [_; CEPSTRA] =
                std::array::from_fn(|i| &rows[i.min(outs.len() - 1) * bands..][..bands]);
            let mut sums = [[S::f32s::splat(simd, 0.0); VECTORS]; CEPSTRA];
            for (band, levels) in (0..bands).zip(levels.chunks_exact(width)) {
                for v in 0..VECTORS {
                    let level = load(simd, levels, v * lanes);
                    for i in 0..CEPSTRA {
                        sums[i][v] = level.mul_add(weights[i][band], sums[i][v]);
                    }
                }
            }
            for (out, sums) in outs.iter_mut().zip(sums) {
                for (out, sum) in out[first..first + present].chunks_mut(lanes).zip(sums) {
                    match out.len() == lanes {
                        true => sum.store_slice(out),
                        false => out.copy_from_slice(&sum.as_slice()[..out.len()]),
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::signal::noise;

    #[test]
    fn the_product_matches_f64_at_every_level() {
        let (frames, bands, count, floor) = (75, 19, 6, 0.05);
        let powers = Array2::from_shape_vec((frames, bands), noise(frames * bands)).unwrap().abs();
        let basis = Array2::from_shape_vec((count, bands), noise(count * bands)).unwrap();
        let logarithms = powers.mapv(|power| f64::from(power.max(floor)).ln());
        let expected = basis.mapv(f64::from).dot(&logarithms.t());
        for (name, level) in levels() {
            let mut found = Array2::from_elem((count, frames), f32::NAN);
            cepstra_at(level, powers.view(), floor, basis.view(), found.view_mut()).unwrap();
            let errors = (found.mapv(f64::from) - &expected).abs();
            assert!(errors.iter().all(|&error| error < 1e-5), "{name}");
        }
    }
}
