//! Exact dot products of 8-bit vectors.

use fearless_simd::{SimdIntWiden, SimdWiden};
use ndarray::{ArrayView2, ArrayViewMut2};

use crate::layout::{row_major, row_major_mut};
use crate::simd::*;
use crate::{Result, parallel, require, vectorize};

/// Rows of each side whose products are summed in registers together.
const TILE: usize = 4;
/// With longer rows, a 32-bit lane could overflow.
const MAX_WIDTH: usize = 1 << 18;
/// Bytes of the right side that stay in the second-level cache while the left side passes by.
const CACHED_BYTES: usize = 1 << 18;
const TASK_ROWS: usize = 64;

/// Writes the dot product of each row of `a` with each row of `b` to `out`.
pub fn code_products(a: ArrayView2<i8>, b: ArrayView2<i8>, out: ArrayViewMut2<f32>) -> Result<()> {
    let (columns, width) = b.dim();
    require!(
        a.ncols() == width,
        "cannot multiply the rows of shapes {:?} and {:?}",
        a.dim(),
        b.dim()
    );
    require!((1..=MAX_WIDTH).contains(&width), "vectors may have 1 to {MAX_WIDTH} values");
    require!(out.dim() == (a.nrows(), columns), "the result does not fit the vectors");
    let (a, b, out) = (row_major(a)?, row_major(b)?, row_major_mut(out)?);
    parallel::for_each(
        a.chunks(TASK_ROWS * width).zip(out.chunks_mut((TASK_ROWS * columns).max(1))),
        || (),
        |(), (a, out)| vectorize!(simd => multiply(simd, a, b, width, out)),
    )
}

#[inline(always)]
fn multiply<S: Simd>(simd: S, a: &[i8], b: &[i8], width: usize, out: &mut [f32]) {
    let (columns, step) = (b.len() / width, (CACHED_BYTES / width).max(1).next_multiple_of(TILE));
    for (block, b) in b.chunks(step * width).enumerate() {
        for (a, out) in a.chunks(TILE * width).zip(out.chunks_mut(TILE * columns)) {
            for (group, b) in b.chunks(TILE * width).enumerate() {
                let sums = tile(simd, rows(a, width), rows(b, width));
                for (sums, out) in sums.iter().zip(out.chunks_mut(columns)) {
                    let count = b.len() / width;
                    out[block * step + group * TILE..][..count].copy_from_slice(&sums[..count]);
                }
            }
        }
    }
}

/// A short tile repeats its last row.
#[inline(always)]
fn rows(values: &[i8], width: usize) -> [&[i8]; TILE] {
    std::array::from_fn(|i| &values[(i * width).min(values.len() - width)..][..width])
}

#[inline(always)]
fn tile<S: Simd>(simd: S, a: [&[i8]; TILE], b: [&[i8]; TILE]) -> [[f32; TILE]; TILE] {
    let (lanes, width) = (S::i8s::LEN, a[0].len());
    let mut sums = [[S::i32s::splat(simd, 0); TILE]; TILE];
    let mut right = [(S::i16s::splat(simd, 0), S::i16s::splat(simd, 0)); TILE];
    for at in (0..width / lanes).map(|step| step * lanes) {
        for j in 0..TILE {
            right[j] = S::i8s::from_slice(simd, &b[j][at..at + lanes]).widen();
        }
        for i in 0..TILE {
            let (low, high) = S::i8s::from_slice(simd, &a[i][at..at + lanes]).widen();
            for j in 0..TILE {
                sums[i][j] += low.pairwise_dot_product(right[j].0);
                sums[i][j] += high.pairwise_dot_product(right[j].1);
            }
        }
    }
    let mut totals = [[0.0; TILE]; TILE];
    for i in 0..TILE {
        for j in 0..TILE {
            let tail = a[i].iter().zip(b[j]).skip(width - width % lanes);
            let body: i64 = sums[i][j].as_slice().iter().map(|&sum| i64::from(sum)).sum();
            totals[i][j] =
                tail.fold(body, |sum, (&x, &y)| sum + i64::from(x) * i64::from(y)) as f32;
        }
    }
    totals
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_are_exact_at_every_level() {
        let mut rng = fastrand::Rng::with_seed(0);
        for (m, n, width) in [(1, 1, 1), (5, 9, 131), (3, 21, 30_000), (1, 2, MAX_WIDTH)] {
            let mut draw = |_| if width == MAX_WIDTH { -128 } else { rng.i8(..) };
            let values: Vec<i8> = (0..(m + n) * width).map(&mut draw).collect();
            let (a, b) = values.split_at(m * width);
            let dot = |x: &[i8], y: &[i8]| -> f64 {
                x.iter().zip(y).map(|(&x, &y)| f64::from(x) * f64::from(y)).sum()
            };
            let products = a.chunks(width).flat_map(|x| b.chunks(width).map(move |y| dot(x, y)));
            let expected: Vec<_> = products.map(|sum| sum as f32).collect();
            for (name, level) in levels() {
                let mut out = vec![f32::NAN; m * n];
                vectorize!(level, simd => multiply(simd, a, b, width, &mut out));
                assert_eq!(out, expected, "{name}");
            }
        }
    }
}
