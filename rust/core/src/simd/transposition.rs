//! Transposition of a square of vectors, and of a matrix in memory.

use fearless_simd::prelude::*;

use super::{MAX_LANES, Vector, get, put};

const AVX2_BYTES: usize = 32;

/// Transposes the square held by as many vectors as there are lanes.
#[inline(always)]
pub(super) fn transpose_square<S: Simd, V: SimdBase<S>>(square: &mut [V; MAX_LANES]) {
    let half = V::LEN / 2;
    // Each perfect shuffle moves one bit of the row number into the column number. AVX2 shuffles
    // cheaply only within the halves of a vector, so there the halves move once, and then stay.
    let by_halves = size_of::<V>() == AVX2_BYTES;
    let group = if by_halves { half } else { V::LEN };
    if by_halves {
        for i in 0..half {
            (square[i], square[i + half]) = transpose_halves(square[i], square[i + half]);
        }
    }
    for _ in 0..group.ilog2() {
        let old = *square;
        for i in 0..half {
            let first = 2 * i / group * group + i % (group / 2);
            let (low, high) = old[first].interleave(old[first + group / 2]);
            // This undoes the last step of `interleave`, and the compiler drops both.
            (square[2 * i], square[2 * i + 1]) =
                if by_halves { transpose_halves(low, high) } else { (low, high) };
        }
    }
}

/// Both lower halves, and both upper halves.
#[inline(always)]
fn transpose_halves<S: Simd, V: SimdBase<S>>(a: V, b: V) -> (V, V) {
    let (mut lower, mut upper, half) = (a, b, V::LEN / 2);
    lower.as_mut_slice()[half..].copy_from_slice(&b.as_slice()[..half]);
    upper.as_mut_slice()[..half].copy_from_slice(&a.as_slice()[half..]);
    (lower, upper)
}

/// Sets `target[c * width + r]` to `source[r * stride + c]`.
#[inline(always)]
pub fn transpose<T: SimdFloatElement, S: Simd>(
    simd: S,
    (source, stride): (&[T], usize),
    (rows, columns): (usize, usize),
    (target, width): (&mut [T], usize),
) {
    let lanes = Vector::<T, S>::LEN;
    let (whole_rows, whole_columns) = (rows - rows % lanes, columns - columns % lanes);
    for r in (0..whole_rows).step_by(lanes) {
        for c in (0..whole_columns).step_by(lanes) {
            let mut square = [Vector::<T, S>::splat(simd, T::default()); MAX_LANES];
            for i in 0..lanes {
                square[i] = get(simd, &source[(r + i) * stride + c..], 0);
            }
            transpose_square(&mut square);
            for i in 0..lanes {
                put(square[i], &mut target[(c + i) * width + r..], 0);
            }
        }
    }
    for r in 0..rows {
        for c in if r < whole_rows { whole_columns } else { 0 }..columns {
            target[c * width + r] = source[r * stride + c];
        }
    }
}
