//! Correlation of frames side by side, one in each lane.

use crate::simd::*;

/// How many lags [`correlate`] sums at once: enough to hide the latency of a multiply-add.
pub const LAGS: usize = 8;

/// For each of [`LAGS`] lags, the sum of `a[n] * b[n + lag]` over `count` rows.
#[inline(always)]
pub fn correlate<S: Simd, V: SimdFloat<S>>(simd: S, a: &[V], b: &[V], count: usize) -> [V; LAGS] {
    let mut sums = [V::splat(simd, 0i8.into()); LAGS];
    for n in 0..count {
        let (x, later) = (a[n], &b[n..n + LAGS]);
        for lag in 0..LAGS {
            sums[lag] = x.mul_add(later[lag], sums[lag]);
        }
    }
    sums
}
