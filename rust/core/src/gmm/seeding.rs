//! Greedy k-means++ (Arthur and Vassilvitskii, 2007).

use std::ops::Range;

use ndarray::ArrayView2;

use super::block::{BLOCK, ones};
use super::model::padded_rows;
use super::real::Real;
use super::screen::{CENTRES, Screen};
use crate::layout::row_major;
use crate::simd::*;
use crate::{Result, parallel, require, vectorize};

/// A parallel task has about this many blocks times candidates times dimensions.
const TASK_TERMS: usize = 1 << 15;

/// Chooses frames as centres: frame `first`, then one more for each row of `draws`.
///
/// A row holds uniform numbers. Each picks a candidate with a probability in proportion to its
/// squared distance from the centres so far, and the one that lowers their sum most is kept.
pub fn seed_centres<T: Real>(
    frames: ArrayView2<T>,
    first: usize,
    draws: ArrayView2<f64>,
) -> Result<Vec<usize>> {
    seed_at(level(), frames, first, draws)
}

pub(super) fn seed_at<T: Real>(
    level: Level,
    frames: ArrayView2<T>,
    first: usize,
    draws: ArrayView2<f64>,
) -> Result<Vec<usize>> {
    let ((count, dimensions), trials) = (frames.dim(), draws.ncols());
    require!(
        first < count && dimensions > 0 && trials > 0,
        "k-means needs at least one frame and one trial"
    );
    let mut seeding = Seeding::new(level, row_major(frames)?, dimensions, first);
    let (blocks, step) = (count.div_ceil(BLOCK), TASK_TERMS / (trials * dimensions) + 1);
    let mut chosen = vec![first];
    for row in draws.outer_iter() {
        let total: f64 = seeding.sums.iter().sum();
        let candidates: Vec<usize> =
            row.iter().map(|draw| seeding.frame_at(draw * total)).collect();
        let tasks = (0..blocks).step_by(step).map(|start| start..blocks.min(start + step));
        let found = parallel::map(tasks, || (), |(), task| seeding.captures(&candidates, task))?;
        let mut gains = vec![0.0; trials];
        for capture in found.iter().flatten() {
            gains[capture.trial] += seeding.nearest[capture.frame] - capture.distance;
        }
        let best = (0..trials).min_by(|&a, &b| gains[b].total_cmp(&gains[a])).unwrap_or(0);
        chosen.push(candidates[best]);
        let kept = found.iter().flatten().filter(|capture| capture.trial == best);
        seeding.bring_nearer(kept.map(|capture| (capture.frame, capture.distance)));
    }
    Ok(chosen)
}

struct Seeding<T> {
    level: Level,
    /// The frames, in rows of `width`, which is a whole number of vectors.
    rows: Aligned<T>,
    width: usize,
    screen: Screen,
    /// Each frame's squared distance from the centres so far, and the sum of each block's.
    nearest: Vec<f64>,
    sums: Vec<f64>,
}

/// A frame that is nearer to the candidate of one trial than to any centre.
struct Capture {
    trial: usize,
    frame: usize,
    distance: f64,
}

impl<T: Real> Seeding<T> {
    fn new(level: Level, frames: &[T], dimensions: usize, first: usize) -> Self {
        let count = frames.len() / dimensions;
        let mut seeding = Self {
            level,
            rows: padded_rows(frames, dimensions),
            width: dimensions.next_multiple_of(MAX_LANES),
            screen: Screen::new(frames, dimensions),
            nearest: vec![0.0; count],
            sums: vec![0.0; count.div_ceil(BLOCK)],
        };
        let mut distances = vec![0.0; count];
        vectorize!(level, simd => for frame in 0..count {
            distances[frame] = seeding.distance(simd, frame, first);
        });
        seeding.bring_nearer(distances.into_iter().enumerate());
        seeding
    }

    /// The squared distance between two frames.
    #[inline(always)]
    fn distance<S: Simd>(&self, simd: S, a: usize, b: usize) -> f64 {
        let (a, b) = (&self.rows[a * self.width..], &self.rows[b * self.width..]);
        let mut sum = Vector::<T, S>::splat(simd, T::default());
        for v in 0..self.width / Vector::<T, S>::LEN {
            let difference = get(simd, a, v) - get(simd, b, v);
            sum = difference.mul_add(difference, sum);
        }
        sum.reduce_sum().into()
    }

    /// The captures in these blocks; for each trial, in the order of the frames.
    fn captures(&self, candidates: &[usize], blocks: Range<usize>) -> Vec<Capture> {
        let groups: Vec<_> = candidates.chunks(CENTRES).map(|x| self.screen.centres(x)).collect();
        let mut found = Vec::new();
        vectorize!(self.level, simd => {
            for block in blocks {
                for (group, centres) in groups.iter().enumerate() {
                    let masks = self.screen.passing(simd, block, centres);
                    for (trial, mask) in (group * CENTRES..candidates.len()).zip(masks) {
                        for frame in ones(mask).map(|lane| block * BLOCK + lane) {
                            found.push(Capture { trial, frame, distance: 0.0 });
                        }
                    }
                }
            }
            // In a loop of their own, the loads of these scattered rows overlap.
            for capture in &mut found {
                capture.distance = self.distance(simd, capture.frame, candidates[capture.trial]);
            }
        });
        found.retain(|capture| capture.distance < self.nearest[capture.frame]);
        found
    }

    /// Takes the new squared distances of some frames.
    fn bring_nearer(&mut self, distances: impl Iterator<Item = (usize, f64)>) {
        let mut blocks = Vec::new();
        for (frame, distance) in distances {
            self.nearest[frame] = distance;
            self.screen.set_radius(frame, distance);
            blocks.push(frame / BLOCK);
        }
        blocks.dedup();
        for block in blocks {
            self.sums[block] = self.block(block).iter().sum();
        }
    }

    fn block(&self, block: usize) -> &[f64] {
        &self.nearest[block * BLOCK..self.nearest.len().min((block + 1) * BLOCK)]
    }

    /// The frame at which the running sum of the squared distances reaches `amount`.
    fn frame_at(&self, mut amount: f64) -> usize {
        let block = locate(&self.sums, &mut amount);
        block * BLOCK + locate(self.block(block), &mut amount)
    }
}

/// The position at which the running sum reaches `left`, which loses all that came before.
fn locate(amounts: &[f64], left: &mut f64) -> usize {
    let reached = |&amount: &f64| {
        let reached = amount >= *left;
        *left -= if reached { 0.0 } else { amount };
        reached
    };
    amounts.iter().position(reached).unwrap_or(amounts.len() - 1)
}
