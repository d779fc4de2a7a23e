//! How the peaks of successive spectra stay or glide, which sets a voice apart from music.

use ndarray::{Array2, Array3, ArrayView2};

use crate::layout::row_major;
use crate::matrices::dot;
use crate::{Result, require};

/// Keeps the roots of digital silence away from subnormal numbers.
pub const TINY: f32 = 1e-12;
/// A peak is what a bin has above the mean of so many bins on each side, and itself.
const REACH: usize = 4;
/// The sums that come before those of the lags.
pub const PLAIN_SUMS: usize = 5;

/// The peaks of `count` bins from `first` on, as (frames, count), and sums over them.
///
/// Loudness is the fourth root of the power. The sums, (frames, 5 + lags, zones), are over equal
/// zones of those bins, of: loudness², peaks², change², slope², change × slope, and for each lag
/// the product of the peaks of two frames that far apart. The change is to the next frame, and the
/// slope is that of both frames' peaks by log frequency. The first and last frames repeat.
#[inline(always)]
pub fn peak_sums(
    power: ArrayView2<f32>,
    (first, count): (usize, usize),
    zones: usize,
    lags: &[usize],
) -> Result<(Array2<f32>, Array3<f32>)> {
    let (frames, bins) = power.dim();
    require!(count > 2 * REACH && first <= bins && count <= bins - first, "the bins must exist");
    require!(zones > 0 && count % zones == 0, "the zones must be equal");
    let mut peaks = vec![0.0; frames * count];
    let mut sums = Array3::zeros((frames, PLAIN_SUMS + lags.len(), zones));

    let shares: Vec<f32> =
        (0..count).map(|i| 1.0 / (1 + i.min(REACH) + (count - 1 - i).min(REACH)) as f32).collect();
    let mut padded = vec![0.0; count + 2 * REACH];
    let rows = row_major(power)?.chunks(bins).zip(peaks.chunks_mut(count));
    for (frame, (spectrum, out)) in rows.enumerate() {
        for (loudness, power) in padded[REACH..][..count].iter_mut().zip(&spectrum[first..]) {
            *loudness = (power + TINY).sqrt().sqrt();
        }
        for offset in 0..=2 * REACH {
            out.iter_mut().zip(&padded[offset..]).for_each(|(total, x)| *total += x);
        }
        let loudness = &padded[REACH..][..count];
        for ((peak, own), share) in out.iter_mut().zip(loudness).zip(&shares) {
            *peak = own - *peak * share;
        }
        by_zone(&mut sums, frame, 0, loudness, loudness);
        by_zone(&mut sums, frame, 1, out, out);
    }

    let row = |frame: usize| &peaks[frame.min(frames - 1) * count..][..count];
    let places: Vec<f32> = (first..first + count).map(|bin| bin as f32).collect();
    let (mut change, mut slope, mut both) = (vec![0.0; count], vec![0.0; count], padded);
    for frame in 0..frames {
        let pairs = row(frame).iter().zip(row(frame + 1));
        for ((change, both), (now, next)) in change.iter_mut().zip(&mut both[1..]).zip(pairs) {
            (*change, *both) = (next - now, next + now);
        }
        // Continuing the line past each end gives the one-sided difference there.
        both[0] = 2.0 * both[1] - both[2];
        both[count + 1] = 2.0 * both[count] - both[count - 1];
        let neighbours = both.iter().zip(&both[2..]);
        for ((slope, place), (below, above)) in slope.iter_mut().zip(&places).zip(neighbours) {
            *slope = 0.5 * (above - below) * place;
        }
        by_zone(&mut sums, frame, 2, &change, &change);
        by_zone(&mut sums, frame, 3, &slope, &slope);
        by_zone(&mut sums, frame, 4, &change, &slope);
        for (i, lag) in lags.iter().enumerate() {
            let (earlier, later) = (frame.saturating_sub(lag / 2), frame + lag - lag / 2);
            by_zone(&mut sums, frame, PLAIN_SUMS + i, row(earlier), row(later));
        }
    }
    Ok((Array2::from_shape_vec((frames, count), peaks).expect("a row for each frame"), sums))
}

#[inline(always)]
fn by_zone(sums: &mut Array3<f32>, frame: usize, sum: usize, a: &[f32], b: &[f32]) {
    let width = a.len() / sums.dim().2;
    for (zone, (a, b)) in a.chunks(width).zip(b.chunks(width)).enumerate() {
        sums[[frame, sum, zone]] = dot(a, b);
    }
}
