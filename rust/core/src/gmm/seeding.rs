//! Greedy k-means++ (Arthur and Vassilvitskii, 2007).

use ndarray::{ArrayView2, Axis};

use super::block::{BLOCK, score_columns};
use super::model::Mixture;
use super::real::Real;
use crate::layout::row_major;
use crate::simd::*;
use crate::{Result, parallel, require, vectorize};

/// A parallel task has about this many blocks times candidates times dimensions.
const TASK_TERMS: usize = 1 << 18;

/// Chooses frames as centres: frame `first`, then one more for each row of `draws`.
///
/// A row holds uniform numbers. Each picks a candidate with a probability in proportion to its
/// squared distance from the centres so far, and the one that lowers their sum most is kept.
pub fn seed_centres<T: Real>(
    frames: ArrayView2<T>,
    first: usize,
    draws: ArrayView2<f64>,
) -> Result<Vec<usize>> {
    let ((count, dimensions), trials) = (frames.dim(), draws.ncols());
    require!(
        first < count && dimensions > 0 && trials > 0,
        "k-means needs at least one frame and one trial"
    );
    let (blocks, size) = (count.div_ceil(BLOCK), BLOCK * dimensions);
    let mut columns = Aligned::zeros(blocks * size);
    for (rows, columns) in row_major(frames)?.chunks(size).zip(columns.chunks_mut(size)) {
        let shape = (rows.len() / dimensions, dimensions);
        vectorize!(simd => transpose(simd, (rows, dimensions), shape, (columns, BLOCK)));
    }
    // Lanes past the last frame are at distance zero, so they are never drawn.
    let mut nearest = vec![T::default(); blocks * BLOCK];
    nearest[..count].fill(-T::LOWEST);
    // By block and candidate: the distances if that candidate were kept, and their sum.
    let mut outcomes = Aligned::zeros(blocks * trials * BLOCK);
    let mut sums = vec![0.0; blocks * trials];
    let (mut chosen, mut candidates) = (Vec::new(), vec![first; trials]);
    let (mut draws, step) = (draws.outer_iter(), TASK_TERMS / (trials * dimensions) + 1);
    let every: Vec<u32> = (0..trials as u32).collect();
    loop {
        let model = Mixture::centres(frames.select(Axis(0), &candidates).view())?;
        let inputs = columns.chunks(step * size).zip(nearest.chunks(step * BLOCK));
        let outputs =
            outcomes.chunks_mut(step * trials * BLOCK).zip(sums.chunks_mut(step * trials));
        parallel::for_each(
            inputs.zip(outputs),
            || (),
            |(), ((columns, nearest), (outcomes, sums))| {
                for (b, outcomes) in outcomes.chunks_mut(trials * BLOCK).enumerate() {
                    score_columns(&model, &every, &columns[b * size..], BLOCK, outcomes);
                    for (t, outcome) in outcomes.chunks_mut(BLOCK).enumerate() {
                        sums[b * trials + t] =
                            vectorize!(simd => keep_nearer(simd, outcome, &nearest[b * BLOCK..]));
                    }
                }
            },
        )?;
        let totals: Vec<f64> =
            (0..trials).map(|t| sums[t..].iter().step_by(trials).sum()).collect();
        let best = (0..trials).min_by(|&a, &b| totals[a].total_cmp(&totals[b])).unwrap_or(0);
        chosen.push(candidates[best]);
        let Some(row) = draws.next() else { return Ok(chosen) };
        for (b, nearest) in nearest.chunks_mut(BLOCK).enumerate() {
            nearest.copy_from_slice(&outcomes[(b * trials + best) * BLOCK..][..BLOCK]);
        }
        for (candidate, draw) in candidates.iter_mut().zip(row) {
            let mut left = draw * totals[best];
            let b = locate(sums[best..].iter().step_by(trials).copied(), &mut left);
            let f = locate(nearest[b * BLOCK..][..BLOCK].iter().map(|&x| x.into()), &mut left);
            *candidate = (b * BLOCK + f).min(count - 1);
        }
    }
}

/// Turns a block of scores into distances no greater than `nearest`, and returns their sum.
#[inline(always)]
fn keep_nearer<T: Real, S: Simd>(simd: S, scores: &mut [T], nearest: &[T]) -> f64 {
    let mut sum = Vector::<T, S>::splat(simd, T::default());
    for v in 0..BLOCK / Vector::<T, S>::LEN {
        let distance = (-get(simd, scores, v)).min(get(simd, nearest, v));
        sum += distance;
        put(distance, scores, v);
    }
    sum.reduce_sum().into()
}

/// The position at which the running sum reaches `left`, which loses all that came before.
fn locate(mut amounts: impl ExactSizeIterator<Item = f64>, left: &mut f64) -> usize {
    let last = amounts.len() - 1;
    let reached = |amount| {
        let reached = amount >= *left;
        *left -= if reached { 0.0 } else { amount };
        reached
    };
    amounts.position(reached).unwrap_or(last)
}
