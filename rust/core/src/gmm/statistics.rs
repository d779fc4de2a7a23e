//! Sufficient statistics, for EM, k-means and MAP adaptation.

use ndarray::{Array2, ArrayView2};

use super::block::{BLOCK, Block};
use super::model::Mixture;
use super::real::Real;
use super::shortlists::Shortlists;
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
        self.summed(frames, second_order, None, false)
    }

    /// The statistics from each block's shortlist or, to `renew` the lists, from every component.
    pub fn pruned_statistics(
        &self,
        frames: ArrayView2<T>,
        second_order: bool,
        Shortlists(lists): &mut Shortlists,
        renew: bool,
    ) -> Result<Statistics> {
        let blocks = frames.nrows().div_ceil(BLOCK);
        let fits = |list: &Vec<u32>| list.last().is_some_and(|&k| (k as usize) < self.components());
        require!(
            renew || (lists.len() == blocks && lists.iter().all(fits)),
            "the shortlists are of other frames or components"
        );
        lists.resize(blocks, Vec::new());
        self.summed(frames, second_order, Some(lists), renew)
    }

    fn summed(
        &self,
        frames: ArrayView2<T>,
        second_order: bool,
        lists: Option<&mut [Vec<u32>]>,
        renew: bool,
    ) -> Result<Statistics> {
        let (components, dimensions, width) = (self.components(), self.dimensions, self.width);
        let squares = if second_order { components } else { 0 };
        let mut total = Statistics {
            log_likelihood: 0.0,
            counts: vec![0.0; components],
            first: Array2::zeros((components, dimensions)),
            second: Array2::zeros((squares, dimensions)),
        };
        let work = |block: &mut Block<T>, (frames, lists): (&[T], &mut [Vec<u32>])| {
            let mut sums = Partial {
                log_likelihood: 0.0,
                counts: vec![0.0; components],
                first: Aligned::zeros(components * width),
                second: Aligned::zeros(squares * width),
            };
            for (number, frames) in frames.chunks(BLOCK * dimensions).enumerate() {
                if let Some(list) = lists.get(number).filter(|_| !renew) {
                    block.chosen.clone_from(list);
                }
                block.score(self, frames);
                if let Some(list) = lists.get_mut(number).filter(|_| renew) {
                    vectorize!(self.level, simd => block.shortlist(simd, self.hard, list));
                }
                match self.hard {
                    true => vectorize!(self.level, simd => block.harden(simd)),
                    false => vectorize!(self.level, simd => block.normalise(simd)),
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
                    for (row, part) in whole.chunks_mut(dimensions).zip(part.chunks(width)) {
                        row.iter_mut().zip(part).for_each(|(sum, &x)| *sum += x.into());
                    }
                });
            }
        };
        let (tasks, size) = self.tasks(frames)?;
        let mut lists = lists.unwrap_or_default().chunks_mut(size / BLOCK);
        let tasks = tasks.map(|frames| (frames, lists.next().unwrap_or_default()));
        parallel::fold(tasks, || Block::new(self), work, merge)?;
        Ok(total)
    }
}

impl<T: Real> Partial<T> {
    /// Adds a block. Few of its frames matter to any one component, and only those are visited.
    #[inline(always)]
    fn add<S: Simd, const SECOND: bool>(&mut self, simd: S, model: &Mixture<T>, block: &Block<T>) {
        let lanes = Vector::<T, S>::LEN;
        let vectors = model.dimensions.div_ceil(lanes);
        let present = u64::MAX >> (BLOCK - block.frames);
        let mut posteriors = [T::default(); BLOCK];
        for (&k, scores) in block.chosen.iter().zip(block.scores.as_chunks::<BLOCK>().0) {
            let (k, mut mask) = (k as usize, 0);
            for v in 0..BLOCK / lanes {
                let posterior = get(simd, scores, v) * get(simd, &block.scale, v);
                mask |= posterior.simd_gt(T::MIN_POSTERIOR).to_bitmask() << (v * lanes);
                put(posterior, &mut posteriors, v);
            }
            if mask & present == 0 {
                continue;
            }
            let frames =
                Frames { rows: &block.rows, posteriors: &posteriors, mask: mask & present };
            let mut count = T::default();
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
    }

    /// Sums `N` vectors of component `k`, from `column` on, in registers. Returns the count.
    #[inline(always)]
    fn add_strip<S: Simd, const N: usize, const SECOND: bool>(
        &mut self,
        simd: S,
        model: &Mixture<T>,
        Frames { rows, posteriors, mut mask }: Frames<'_, T>,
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
        while mask != 0 {
            let f = mask.trailing_zeros() as usize;
            mask &= mask - 1;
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
