//! Sufficient statistics, for EM, k-means and MAP adaptation.

use ndarray::{Array2, ArrayView2};

use super::block::{BLOCK, Block, ones};
use super::model::Mixture;
use super::real::Real;
use super::shortlists::{Shortlists, as_bits};
use crate::simd::*;
use crate::{Result, parallel, require, vectorize};

/// Sums over frames, weighted by each component's posterior.
///
/// The moments are about each component's own mean, so a variance is never the small difference
/// of two large sums.
#[derive(Debug, Clone, PartialEq)]
pub struct Statistics {
    pub log_likelihood: f64,
    pub counts: Vec<f64>,
    /// Of x - mean, by component and dimension.
    pub first: Array2<f64>,
    /// Of (x - mean)^2, or empty unless asked for.
    pub second: Array2<f64>,
}

/// The sums of one task, which has few enough frames for `T`.
struct Partial<T> {
    log_likelihood: f64,
    counts: Vec<f64>,
    first: Aligned<T>,
    second: Aligned<T>,
}

impl<T: Real> Mixture<T> {
    pub fn statistics(&self, frames: ArrayView2<T>, second_order: bool) -> Result<Statistics> {
        self.summed(frames, second_order, None)
    }

    /// The statistics from each block's shortlist and the components that are marked as `moved`.
    ///
    /// Those of them that prove near are the block's next list.
    pub fn pruned_statistics(
        &self,
        frames: ArrayView2<T>,
        second_order: bool,
        shortlists: &mut Shortlists,
        moved: &[bool],
    ) -> Result<Statistics> {
        require!(
            shortlists.shape == (frames.nrows(), self.components())
                && moved.len() == self.components(),
            "the shortlists are of other frames or components"
        );
        self.summed(frames, second_order, Some((shortlists, &as_bits(moved))))
    }

    fn summed(
        &self,
        frames: ArrayView2<T>,
        second_order: bool,
        pruning: Option<(&mut Shortlists, &[u64])>,
    ) -> Result<Statistics> {
        let (lists, reach, moved) = pruning
            .map(|(shortlists, moved)| (&mut shortlists.lists[..], shortlists.reach, moved))
            .unwrap_or_default();
        let words = moved.len().max(1);
        let (components, dimensions, width) = (self.components(), self.dimensions, self.width);
        let squares = if second_order { components } else { 0 };
        let mut total = Statistics {
            log_likelihood: 0.0,
            counts: vec![0.0; components],
            first: Array2::zeros((components, dimensions)),
            second: Array2::zeros((squares, dimensions)),
        };
        let work = |block: &mut Block<T>, (frames, lists): (&[T], &mut [u64])| {
            let mut sums = Partial {
                log_likelihood: 0.0,
                counts: vec![0.0; components],
                first: Aligned::zeros(components * width),
                second: Aligned::zeros(squares * width),
            };
            let mut lists = lists.chunks_mut(words);
            for frames in frames.chunks(BLOCK * dimensions) {
                let list = lists.next();
                if let Some(list) = &list {
                    block.choose(list, moved);
                }
                block.score(self, frames);
                if let Some(list) = list {
                    vectorize!(self.level, simd => block.shortlist(simd, self.hard, reach, list));
                }
                if !self.hard {
                    vectorize!(self.level, simd => block.normalise(simd));
                }
                sums.log_likelihood += block.total_log_likelihood();
                match second_order {
                    true => vectorize!(self.level, simd => sums.add::<_, true>(simd, self, block)),
                    false => {
                        vectorize!(self.level, simd => sums.add::<_, false>(simd, self, block))
                    }
                }
            }
            sums
        };
        let merge = |sums: Partial<T>| {
            total.log_likelihood += sums.log_likelihood;
            total.counts.iter_mut().zip(&sums.counts).for_each(|(sum, x)| *sum += x);
            for (whole, part) in [(&mut total.first, sums.first), (&mut total.second, sums.second)]
            {
                let whole = whole.as_slice_mut().expect("made in row order");
                vectorize!(self.level, simd => {
                    let rows = whole.chunks_mut(dimensions).zip(part.chunks(width));
                    for ((row, part), _) in rows.zip(&sums.counts).filter(|(_, n)| **n > 0.0) {
                        row.iter_mut().zip(part).for_each(|(sum, &x)| *sum += x.into());
                    }
                });
            }
        };
        let (tasks, size) = self.tasks(frames)?;
        let mut lists = lists.chunks_mut(size / BLOCK * words);
        let tasks = tasks.map(|frames| (frames, lists.next().unwrap_or_default()));
        parallel::fold(tasks, || Block::new(self), work, merge)?;
        Ok(total)
    }
}

impl<T: Real> Partial<T> {
    /// Adds a block. Few of its frames matter to any one component, and only those are visited.
    #[inline(always)]
    fn add<S: Simd, const SECOND: bool>(&mut self, simd: S, model: &Mixture<T>, block: &Block<T>) {
        let (lanes, present) = (Vector::<T, S>::LEN, u64::MAX >> (BLOCK - block.frames));
        if model.hard {
            return self.add_to_nearest::<S, SECOND>(simd, model, block, present);
        }
        let mut posteriors = [T::default(); BLOCK];
        for (&k, scores) in block.chosen.iter().zip(block.scores.as_chunks::<BLOCK>().0) {
            let (k, mut mask) = (k as usize, 0);
            for v in 0..BLOCK / lanes {
                let posterior = get(simd, scores, v) * get(simd, &block.scale, v);
                mask |= posterior.simd_gt(T::MIN_POSTERIOR).to_bitmask() << (v * lanes);
                put(posterior, &mut posteriors, v);
            }
            if mask & present != 0 {
                let frames =
                    Frames { rows: &block.rows, posteriors: &posteriors, mask: mask & present };
                self.add_component::<S, SECOND>(simd, model, frames, k);
            }
        }
    }

    /// Gives each frame in the mask `left` wholly to its best component.
    #[inline(always)]
    fn add_to_nearest<S: Simd, const SECOND: bool>(
        &mut self,
        simd: S,
        model: &Mixture<T>,
        block: &Block<T>,
        mut left: u64,
    ) {
        let (lanes, labels) = (Vector::<T, S>::LEN, block.labels(simd));
        let posteriors = &[T::of(1.0); BLOCK];
        while left != 0 {
            let (label, mut mask) = (labels[left.trailing_zeros() as usize], 0);
            for v in 0..BLOCK / lanes {
                mask |= get(simd, &labels, v).simd_eq(label).to_bitmask() << (v * lanes);
            }
            let frames = Frames { rows: &block.rows, posteriors, mask: mask & left };
            let k = block.chosen[label.into() as usize] as usize;
            self.add_component::<S, SECOND>(simd, model, frames, k);
            left &= !mask;
        }
    }

    #[inline(always)]
    fn add_component<S: Simd, const SECOND: bool>(
        &mut self,
        simd: S,
        model: &Mixture<T>,
        frames: Frames<'_, T>,
        k: usize,
    ) {
        let lanes = Vector::<T, S>::LEN;
        let (vectors, mut count) = (model.dimensions.div_ceil(lanes), T::default());
        for v in (0..vectors).step_by(4) {
            count = match vectors - v {
                1 => self.add_strip::<S, 1, SECOND>(simd, model, frames, k, v * lanes),
                2 => self.add_strip::<S, 2, SECOND>(simd, model, frames, k, v * lanes),
                3 => self.add_strip::<S, 3, SECOND>(simd, model, frames, k, v * lanes),
                _ => self.add_strip::<S, 4, SECOND>(simd, model, frames, k, v * lanes),
            };
        }
        self.counts[k] += count.into();
    }

    /// Sums `N` vectors of component `k`, from `column` on, in registers. Returns the count.
    #[inline(always)]
    fn add_strip<S: Simd, const N: usize, const SECOND: bool>(
        &mut self,
        simd: S,
        model: &Mixture<T>,
        Frames { rows, posteriors, mask }: Frames<'_, T>,
        k: usize,
        column: usize,
    ) -> T {
        let (at, span) = (k * model.width + column, N * Vector::<T, S>::LEN);
        let zeros = [Vector::<T, S>::splat(simd, T::default()); N];
        let (mut mean, mut first, mut second, mut count) = (zeros, zeros, zeros, T::default());
        let means = &model.means[at..at + span];
        for v in 0..N {
            mean[v] = get(simd, means, v);
        }
        for f in ones(mask) {
            let start = f * model.width + column;
            let (row, posterior) = (&rows[start..start + span], posteriors[f]);
            count += posterior;
            for v in 0..N {
                let deviation = get(simd, row, v) - mean[v];
                first[v] = deviation.mul_add(posterior, first[v]);
                if SECOND {
                    second[v] = (deviation * posterior).mul_add(deviation, second[v]);
                }
            }
        }
        let sums = &mut self.first[at..at + span];
        for v in 0..N {
            put(get(simd, sums, v) + first[v], sums, v);
        }
        if SECOND {
            let sums = &mut self.second[at..at + span];
            for v in 0..N {
                put(get(simd, sums, v) + second[v], sums, v);
            }
        }
        count
    }
}

/// The frames of a block that matter to one component: one bit of `mask` for each.
#[derive(Clone, Copy)]
struct Frames<'a, T> {
    rows: &'a [T],
    posteriors: &'a [T; BLOCK],
    mask: u64,
}
