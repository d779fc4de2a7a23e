//! The place and height of a peak of a band-limited function, between its samples.

use std::f64::consts::PI;
use std::sync::OnceLock;

use crate::simd::*;

/// Up to this many samples on each side, each depth of interpolation has weights of its own.
const EXACT_DEPTH: usize = 70;
/// Beyond that, depths are rounded down in these steps, so that few tables are built.
const DEPTH_STEP: usize = 10;
pub const MAX_DEPTH: usize = 700;
/// The summit is sought among this many points, spread over a sample on each side of the peak.
const POINTS: usize = 16;

/// So many neighbouring points are evaluated at a time.
const TRIED: usize = 4;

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

/// For each point in turn, the weights of the samples from `depth + 1` before a peak's to `depth`
/// after it, and zeros up to whole vectors.
fn weights(depth: usize) -> &'static [f32] {
    static TABLES: [OnceLock<Aligned<f32>>; MAX_DEPTH + 1] =
        [const { OnceLock::new() }; MAX_DEPTH + 1];
    TABLES[depth].get_or_init(|| {
        let taps = 2 * (depth + 1);
        let mut table = Aligned::zeros(POINTS * taps.next_multiple_of(MAX_LANES));
        for (point, row) in table.chunks_mut(taps.next_multiple_of(MAX_LANES)).enumerate() {
            let offset = offset(point as f64);
            for sample in 0..taps {
                // A point before the peak's sample has that one after it too.
                let distance = sample as f64 - (depth + 1) as f64 - offset;
                row[sample] = weight(distance, depth + usize::from(offset < 0.0)) as f32;
            }
        }
        table
    })
}

/// The offset and height of the peak near `curve[at]`, from up to `depth` samples after it and one
/// more before. `curve` must go on for [`MAX_LANES`] finite values after those.
#[inline(always)]
pub fn summit<S: Simd>(simd: S, curve: &[f32], at: usize, depth: usize) -> (f32, f32) {
    let depth = depth - depth.saturating_sub(EXACT_DEPTH) % DEPTH_STEP;
    let weights = weights(depth);
    let samples = &curve[at - depth - 1..][..weights.len() / POINTS];
    // The parabola through the samples says where to begin, and the search climbs from there.
    let guess = vertex(curve[at - 1], curve[at], curve[at + 1]).0;
    let centre = ((guess + 1.0) * (POINTS / 2) as f32 + 0.5) as usize;
    let mut first = centre.saturating_sub(TRIED / 2).min(POINTS - TRIED);
    loop {
        let values = interpolate(simd, samples, &weights[first * samples.len()..]);
        let point = 1 + usize::from(values[2] > values[1]);
        let rises_before = values[0] > values[1].max(values[2]).max(values[3]);
        let rises_after = values[3] > values[0].max(values[1]).max(values[2]);
        if rises_before && first > 0 {
            first -= 1;
        } else if rises_after && first + TRIED < POINTS {
            first += 1;
        } else {
            let (shift, height) = vertex(values[point - 1], values[point], values[point + 1]);
            return (offset((first + point) as f64 + f64::from(shift)) as f32, height);
        }
    }
}

/// The products of `samples` with each of the first [`TRIED`] rows of `weights`.
#[inline(always)]
fn interpolate<S: Simd>(simd: S, samples: &[f32], weights: &[f32]) -> [f32; TRIED] {
    let (samples, weights) = (samples.as_chunks::<16>().0, weights.as_chunks::<16>().0);
    let rows: [_; TRIED] = std::array::from_fn(|i| &weights[i * samples.len()..][..samples.len()]);
    let mut sums = [f32x16::splat(simd, 0.0); TRIED];
    for n in 0..samples.len() {
        let x = f32x16::from_slice(simd, &samples[n]);
        for i in 0..TRIED {
            sums[i] = f32x16::from_slice(simd, &rows[i][n]).mul_add(x, sums[i]);
        }
    }
    [sums[0].reduce_sum(), sums[1].reduce_sum(), sums[2].reduce_sum(), sums[3].reduce_sum()]
}

/// The offset, at most 1, and the height of the top of the parabola through three values.
#[inline(always)]
pub fn vertex(before: f32, here: f32, after: f32) -> (f32, f32) {
    let (slope, fall) = ((after - before) / 2.0, (here - before) + (here - after));
    let shift = (slope / fall.max(f32::MIN_POSITIVE)).clamp(-1.0, 1.0);
    (shift, here + shift * (slope - fall * shift / 2.0))
}
