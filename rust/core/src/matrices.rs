//! Arithmetic on matrices with one frame in each row, and on tracks with one value for each frame.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2};

use crate::simd::{MAX_LANES, Simd, SimdBase, ln, load, store};
use crate::{Result, kernel, require, vectorize};

pub type Matrix = Array2<f32>;

/// Separate running sums let the compiler use vectors, with the same bits on every processor.
const RUNNING_SUMS: usize = 8;

/// a times b, by [`kernel::product`].
pub fn times(a: ArrayView2<f32>, b: ArrayView2<f32>) -> Result<Matrix> {
    let mut out = Matrix::zeros((a.nrows(), b.ncols()));
    kernel::product(a, b, out.view_mut())?;
    Ok(out)
}

/// One row. Panics unless its values lie side by side.
#[inline(always)]
pub fn row(matrix: ArrayView2<'_, f32>, index: usize) -> &[f32] {
    matrix.index_axis_move(ndarray::Axis(0), index).to_slice().expect("rows are contiguous")
}

/// The rows of a matrix in row order, to write to.
pub fn rows_mut(matrix: &mut Matrix) -> impl Iterator<Item = &mut [f32]> {
    let width = matrix.ncols().max(1);
    matrix.as_slice_mut().expect("it is in row order").chunks_exact_mut(width)
}

/// The place that lies `offset` from `index`, or else the nearest of `count` that exist.
#[inline(always)]
pub fn nearest(index: usize, offset: isize, count: usize) -> usize {
    index.saturating_add_signed(offset).min(count - 1)
}

#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<RUNNING_SUMS>(), b.as_chunks::<RUNNING_SUMS>());
    let mut totals = [0.0; RUNNING_SUMS];
    for (a, b) in a.iter().zip(b) {
        totals.iter_mut().zip(a.iter().zip(b)).for_each(|(total, (x, y))| *total += x * y);
    }
    totals.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(x, y)| x * y).sum::<f32>()
}

#[inline(always)]
pub fn sum(values: &[f32]) -> f32 {
    let (chunks, rest) = values.as_chunks::<RUNNING_SUMS>();
    let mut totals = [0.0; RUNNING_SUMS];
    for chunk in chunks {
        totals.iter_mut().zip(chunk).for_each(|(total, x)| *total += x);
    }
    totals.iter().sum::<f32>() + rest.iter().sum::<f32>()
}

#[inline(always)]
pub fn mean(values: &[f32]) -> f32 {
    sum(values) / values.len() as f32
}

/// The mean of a whole matrix, whose rows may lie apart.
pub fn overall_mean(matrix: ArrayView2<f32>) -> f32 {
    let total: f64 = (0..matrix.nrows()).map(|index| f64::from(sum(row(matrix, index)))).sum();
    (total / matrix.len() as f64) as f32
}

/// The mean of the `chosen` rows.
pub fn mean_row(matrix: ArrayView2<f32>, chosen: &[usize]) -> Array1<f32> {
    let mut totals = vec![0.0; matrix.ncols()];
    vectorize!(simd => for &index in chosen {
        totals.iter_mut().zip(row(matrix, index)).for_each(|(total, x)| *total += x);
    });
    Array1::from(totals) / chosen.len() as f32
}

/// The sum of the rows in each window.
pub fn window_sums(matrix: ArrayView2<f32>, windows: &[Range<usize>]) -> Result<Matrix> {
    let exist = windows.iter().all(|window| window.end <= matrix.nrows());
    require!(exist && matrix.is_standard_layout(), "the windows must lie within rows in C order");
    let mut sums = Matrix::zeros((windows.len(), matrix.ncols()));
    for (totals, window) in rows_mut(&mut sums).zip(windows) {
        for index in window.clone() {
            totals.iter_mut().zip(row(matrix, index)).for_each(|(total, x)| *total += x);
        }
    }
    Ok(sums)
}

/// The natural logarithm of each value. Zero is taken for the least normal number.
pub fn logs(mut matrix: Matrix) -> Matrix {
    let values = matrix.as_slice_memory_order_mut().expect("it has no gaps");
    vectorize!(simd => take_logs(simd, values));
    matrix
}

#[inline(always)]
fn take_logs<S: Simd>(simd: S, values: &mut [f32]) {
    let (whole, rest) = values.split_at_mut(values.len() / MAX_LANES * MAX_LANES);
    let mut last = [1.0; MAX_LANES];
    last[..rest.len()].copy_from_slice(rest);
    for part in [whole, &mut last] {
        for vector in part.chunks_exact_mut(S::f32s::LEN) {
            store::<S>(ln(simd, load(simd, vector, 0).max(f32::MIN_POSITIVE)), vector, 0);
        }
    }
    rest.copy_from_slice(&last[..rest.len()]);
}

/// Sorts every column at once, by Batcher's merge exchange, which compares the same rows whatever
/// they hold.
pub fn sort_columns(matrix: &mut Matrix) {
    let (count, width) = matrix.dim();
    let values = matrix.as_slice_mut().expect("it is in row order");
    let halvings = |from: usize| std::iter::successors(Some(from), |x| Some(x / 2));
    let top = count.next_power_of_two() / 2;
    for bit in halvings(top).take_while(|&bit| bit > 0) {
        let merges = halvings(top).take_while(|&span| span > bit).map(|span| (span - bit, bit));
        for (distance, wanted) in std::iter::once((bit, 0)).chain(merges) {
            vectorize!(simd => for first in 0..count - distance {
                if first & bit == wanted {
                    let (low, high) = values[first * width..].split_at_mut(distance * width);
                    for (a, b) in low[..width].iter_mut().zip(high) {
                        (*a, *b) = (if *a < *b { *a } else { *b }, if *a > *b { *a } else { *b });
                    }
                }
            });
        }
    }
}

/// The quantile of the values that are not NaN, on a straight line between the two nearest.
pub fn quantile(values: impl IntoIterator<Item = f32>, share: f64) -> f32 {
    let mut values: Vec<f32> = values.into_iter().filter(|x| !x.is_nan()).collect();
    let Some(last) = values.len().checked_sub(1) else { return f32::NAN };
    let place = share.clamp(0.0, 1.0) * last as f64;
    let (_, &mut below, higher) = values.select_nth_unstable_by(place as usize, f32::total_cmp);
    let above = higher.iter().copied().reduce(f32::min).unwrap_or(below);
    below + (above - below) * place.fract() as f32
}

pub fn median(values: impl IntoIterator<Item = f32>) -> f32 {
    quantile(values, 0.5)
}

/// For each value, the mean of those that lie a `span` of places on, or else of the nearest one.
pub fn moving_means(values: impl IntoIterator<Item = f64>, span: Range<isize>) -> Vec<f64> {
    let (mut totals, mut total) = (vec![0.0], 0.0);
    totals.extend(values.into_iter().map(|value| {
        total += value;
        total
    }));
    let count = totals.len() - 1;
    let mean = |index: usize| {
        let (first, last) =
            (nearest(index, span.start, count), nearest(index, span.end - 1, count));
        (totals[last + 1] - totals[first]) / (last + 1 - first) as f64
    };
    (0..count).map(mean).collect()
}

/// The span of `reach` places on each side.
pub fn both_sides(reach: usize) -> Range<isize> {
    -(reach as isize)..reach as isize + 1
}

/// Which places lie within `reach` of one that is true.
pub fn near(flags: impl IntoIterator<Item = bool>, reach: usize) -> Vec<bool> {
    let shares = moving_means(flags.into_iter().map(f64::from), both_sides(reach));
    shares.into_iter().map(|share| share > 0.0).collect()
}

/// The places that are true.
pub fn places(flags: impl IntoIterator<Item = bool>) -> Vec<usize> {
    flags.into_iter().enumerate().filter_map(|(place, flag)| flag.then_some(place)).collect()
}

/// The first place of the largest value.
pub fn argmax<T: PartialOrd>(values: &[T]) -> usize {
    (1..values.len()).fold(0, |best, place| if values[place] > values[best] { place } else { best })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{signal::noise, simd::levels};

    #[test]
    fn columns_of_any_length_are_sorted() {
        for count in (0..70).chain([600]) {
            let mut matrix = Matrix::from_shape_vec((count, 19), noise(count * 19)).unwrap();
            let mut columns: Vec<_> = matrix.columns().into_iter().map(|x| x.to_vec()).collect();
            sort_columns(&mut matrix);
            for (found, column) in matrix.columns().into_iter().zip(&mut columns) {
                column.sort_by(f32::total_cmp);
                assert_eq!(&found.to_vec(), column, "{count} rows");
            }
        }
    }

    #[test]
    fn logarithms_match_f64_at_every_level_and_length() {
        for (name, level) in levels() {
            for length in [0, 1, 16, 37] {
                let wanted = noise(length);
                let mut values: Vec<_> =
                    wanted.iter().map(|&x| f64::from(x).exp() as f32).collect();
                vectorize!(level, simd => take_logs(simd, &mut values));
                assert!(values.iter().zip(wanted).all(|(x, y)| (x - y).abs() < 3e-7), "{name}");
            }
        }
    }
}
