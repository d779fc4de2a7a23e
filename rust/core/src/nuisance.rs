//! Takes directions that are stored in 8 bits out of long vectors.
//!
//! A recording has only a few vectors, so the time goes into reading the directions. As floats they
//! would be four times as large, and fit in no cache.

use std::array;

use ndarray::{ArrayView2, ArrayViewMut2};

use crate::layout::{row_major, row_major_mut};
use crate::matrices::{Matrix, sum};
use crate::simd::{MAX_LANES, Simd, SimdBase, SimdFloat, load, store};
use crate::{Result, parallel, require, vectorize};

/// So many vectors meet so many directions in registers.
const ROWS: usize = 4;
const DIRECTIONS: usize = 4;
/// The squares of so many codes fit in 32 bits.
const SUMMED_SQUARES: usize = 1 << 16;

/// Subtracts from each row its part along each row of `codes`, and returns the sizes of those
/// parts as (rows, directions). A row gives the same bits whatever rows are beside it.
pub fn remove(rows: ArrayViewMut2<f32>, codes: ArrayView2<i8>) -> Result<Matrix> {
    let (count, width) = codes.dim();
    require!(width > 0 && rows.ncols() == width, "the directions do not fit the vectors");
    let mut sizes = Matrix::zeros((rows.nrows(), count));
    if count == 0 {
        return Ok(sizes);
    }
    let (rows, codes) = (row_major_mut(rows)?, row_major(codes)?);
    let scales: Vec<f32> = codes.chunks(width).map(inverse_length).collect();
    let by_task = row_major_mut(sizes.view_mut())?.chunks_mut(ROWS * count);
    parallel::for_each(
        rows.chunks_mut(ROWS * width).zip(by_task),
        || (),
        |(), (rows, sizes)| vectorize!(simd => remove_from_few(simd, rows, codes, &scales, sizes)),
    )?;
    Ok(sizes)
}

fn inverse_length(codes: &[i8]) -> f32 {
    let mut squares = 0.0;
    vectorize!(simd => for part in codes.chunks(SUMMED_SQUARES) {
        squares += f64::from(part.iter().map(|&x| i32::from(x) * i32::from(x)).sum::<i32>());
    });
    squares.max(1.0).sqrt().recip() as f32
}

#[inline(always)]
fn remove_from_few<S: Simd>(
    simd: S,
    rows: &mut [f32],
    codes: &[i8],
    scales: &[f32],
    sizes: &mut [f32],
) {
    let (count, width) = (scales.len(), codes.len() / scales.len());
    // A short group repeats its last member.
    let group =
        |first: usize| array::from_fn(|i| &codes[(first + i).min(count - 1) * width..][..width]);
    let vectors = array::from_fn(|i| &rows[(i * width).min(rows.len() - width)..][..width]);
    for first in (0..count).step_by(DIRECTIONS) {
        let products = dot_products(simd, vectors, group(first));
        for (sizes, products) in sizes.chunks_mut(count).zip(products) {
            for (direction, product) in (first..count).zip(products) {
                sizes[direction] = product * scales[direction];
            }
        }
    }
    for first in (0..count).step_by(DIRECTIONS) {
        let mut weights = [[0.0; DIRECTIONS]; ROWS];
        for (weights, sizes) in weights.iter_mut().zip(sizes.chunks(count)) {
            for (direction, weight) in (first..count).zip(weights) {
                *weight = -sizes[direction] * scales[direction];
            }
        }
        add_multiples(simd, rows, group(first), weights);
    }
}

#[inline(always)]
fn floats<S: Simd>(simd: S, codes: &[i8], at: usize) -> S::f32s {
    let mut values = [0.0; MAX_LANES];
    values.iter_mut().zip(&codes[at..at + S::f32s::LEN]).for_each(|(x, &code)| *x = code.into());
    load(simd, &values, 0)
}

#[inline(always)]
fn dot_products<S: Simd>(
    simd: S,
    rows: [&[f32]; ROWS],
    codes: [&[i8]; DIRECTIONS],
) -> [[f32; DIRECTIONS]; ROWS] {
    let (lanes, width) = (S::f32s::LEN, rows[0].len());
    let mut sums = [[S::f32s::splat(simd, 0.0); DIRECTIONS]; ROWS];
    for at in (0..width / lanes).map(|step| step * lanes) {
        for j in 0..DIRECTIONS {
            let direction = floats(simd, codes[j], at);
            for i in 0..ROWS {
                sums[i][j] = load(simd, rows[i], at).mul_add(direction, sums[i][j]);
            }
        }
    }
    let mut totals = [[0.0; DIRECTIONS]; ROWS];
    for i in 0..ROWS {
        for j in 0..DIRECTIONS {
            let rest =
                (width - width % lanes..width).map(|at| rows[i][at] * f32::from(codes[j][at]));
            totals[i][j] = sum(sums[i][j].as_slice()) + rest.sum::<f32>();
        }
    }
    totals
}

#[inline(always)]
fn add_multiples<S: Simd>(
    simd: S,
    rows: &mut [f32],
    codes: [&[i8]; DIRECTIONS],
    weights: [[f32; DIRECTIONS]; ROWS],
) {
    let (lanes, width) = (S::f32s::LEN, codes[0].len());
    let (height, mut directions) = (rows.len() / width, [S::f32s::splat(simd, 0.0); DIRECTIONS]);
    for at in (0..width / lanes).map(|step| step * lanes) {
        for j in 0..DIRECTIONS {
            directions[j] = floats(simd, codes[j], at);
        }
        for i in 0..height.min(ROWS) {
            let mut values = load(simd, rows, i * width + at);
            for j in 0..DIRECTIONS {
                values = directions[j].mul_add(weights[i][j], values);
            }
            store::<S>(values, rows, i * width + at);
        }
    }
    for (row, weights) in rows.chunks_mut(width).zip(weights) {
        for at in width - width % lanes..width {
            (0..DIRECTIONS).for_each(|j| row[at] += weights[j] * f32::from(codes[j][at]));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{signal::noise, simd::levels};

    #[test]
    fn every_level_matches_f64() {
        for (name, level) in levels() {
            for (height, count, width) in [(1, 1, 1), (3, 5, 37), (4, 6, 160)] {
                let given = Matrix::from_shape_vec((height, width), noise(height * width)).unwrap();
                let codes: Vec<i8> =
                    noise(count * width).iter().map(|x| (127.0 * x) as i8).collect();
                let mut units =
                    ArrayView2::from_shape((count, width), &codes).unwrap().mapv(f64::from);
                units.outer_iter_mut().for_each(|mut x| x /= x.dot(&x).sqrt().max(1.0));
                let parts = given.mapv(f64::from).dot(&units.t());
                let left = given.mapv(f64::from) - parts.dot(&units);

                let scales: Vec<f32> = codes.chunks(width).map(inverse_length).collect();
                let (mut rows, mut sizes) = (noise(height * width), vec![0.0; height * count]);
                vectorize!(level, simd => remove_from_few(simd, &mut rows, &codes, &scales, &mut sizes));
                let mut pairs = rows.iter().zip(&left).chain(sizes.iter().zip(&parts));
                assert!(pairs.all(|(&x, y)| (f64::from(x) - y).abs() < 1e-5), "{name}: {width}");
            }
        }
    }
}
