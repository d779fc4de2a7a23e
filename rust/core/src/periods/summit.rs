//! The place and height of a peak of a band-limited function, between its samples.

use std::f64::consts::PI;
use std::sync::OnceLock;

use crate::simd::*;

/// Up to this many samples on each side, each depth of interpolation has weights of its own.
const EXACT_DEPTH: usize = 70;
/// Beyond that, depths are rounded down in these steps, so that few tables are built.
const DEPTH_STEP: usize = 10;
pub const MAX_DEPTH: usize = 700;
/// The function is evaluated at this many points, spread over a sample on each side of the peak.
const POINTS: usize = 16;

/// The offset of a point from the peak's sample.
fn offset(point: f64) -> f64 {
    (point + 0.5) * 2.0 / POINTS as f64 - 1.0
}

/// The weight of a sample at `distance` from a point, if `depth` on each side take part.
fn weight(distance: f64, depth: usize) -> f64 {
    let x = distance.abs();
    match depth {
        _ if x > depth as f64 => 0.0,
        1 => 1.0 - x,
        2 if x < 1.0 => (1.5 * x - 2.5) * x * x + 1.0,
        2 => ((2.5 - 0.5 * x) * x - 4.0) * x + 2.0,
        // A sinc under a raised cosine that ends at the first sample left out (Boersma 1993, eq. 22).
        _ => (PI * x).sin() / (PI * x) * (0.5 + 0.5 * (PI * x / (x.fract() + depth as f64)).cos()),
    }
}

/// The weights of the samples from `depth + 1` before a peak's to `depth` after it.
fn weights(depth: usize) -> &'static [[f32; POINTS]] {
    static TABLES: [OnceLock<Vec<[f32; POINTS]>>; MAX_DEPTH + 1] =
        [const { OnceLock::new() }; MAX_DEPTH + 1];
    TABLES[depth].get_or_init(|| {
        let of_sample = |sample: usize| {
            std::array::from_fn(|point| {
                let offset = offset(point as f64);
                // A point before the peak's sample has that one after it too.
                let distance = sample as f64 - (depth + 1) as f64 - offset;
                weight(distance, depth + usize::from(offset < 0.0)) as f32
            })
        };
        (0..2 * (depth + 1)).map(of_sample).collect()
    })
}

/// The offset and height of the peak near `rows[at]` in one lane, from up to `depth` rows after it
/// and one more before.
#[inline(always)]
pub fn summit<S: Simd>(
    simd: S,
    rows: &[S::f32s],
    at: usize,
    lane: usize,
    depth: usize,
) -> (f32, f32) {
    assert!(lane < S::f32s::LEN);
    let depth = depth - depth.saturating_sub(EXACT_DEPTH) % DEPTH_STEP;
    let (rows, last_rows) = rows[at - depth - 1..=at + depth].as_chunks::<4>();
    let (weights, last_weights) = weights(depth).as_chunks::<4>();
    let mut sums = [f32x16::splat(simd, 0.0); 4];
    for (rows, weights) in rows.iter().zip(weights) {
        for i in 0..4 {
            sums[i] = f32x16::from_slice(simd, &weights[i]).mul_add(rows[i][lane], sums[i]);
        }
    }
    for (row, weights) in last_rows.iter().zip(last_weights) {
        sums[0] = f32x16::from_slice(simd, weights).mul_add(row[lane], sums[0]);
    }
    let values = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    let highest = values.simd_eq(values.reduce_max()).to_bitmask().trailing_zeros() as usize;
    let point = highest.clamp(1, POINTS - 2);
    let (shift, height) = vertex(values[point - 1], values[point], values[point + 1]);
    (offset(point as f64 + f64::from(shift)) as f32, height)
}

/// The offset, at most 1, and the height of the top of the parabola through three values.
#[inline(always)]
pub fn vertex(before: f32, here: f32, after: f32) -> (f32, f32) {
    let (slope, fall) = ((after - before) / 2.0, (here - before) + (here - after));
    let shift = (slope / fall.max(f32::MIN_POSITIVE)).clamp(-1.0, 1.0);
    (shift, here + shift * (slope - fall * shift / 2.0))
}
