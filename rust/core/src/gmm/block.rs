//! Scores and posteriors of one block of frames.

use std::ops::Range;

use super::model::Mixture;
use super::real::Real;
use crate::simd::*;
use crate::vectorize;

/// Frames in a block.
pub const BLOCK: usize = 64;
/// Vectors of frames that are worked on together.
const GROUP: usize = 4;
/// A product of this many scales, each at least 1 / components, cannot underflow in f64.
const FRAMES_PER_LOGARITHM: usize = 16;

/// Scratch for one block. Lanes past the last frame hold stale, finite values.
pub struct Block<T> {
    pub frames: usize,
    /// The frames as given, in rows of the model's `width`.
    pub rows: Aligned<T>,
    /// The frames less the model's origin, one row for each dimension.
    columns: Aligned<T>,
    /// The components that are scored: at first all.
    pub chosen: Vec<u32>,
    /// One row for each chosen component. After `normalise`, these times `scale` are the posteriors.
    pub scores: Aligned<T>,
    pub scale: [T; BLOCK],
    /// The best score of each frame.
    pub top: [T; BLOCK],
}

impl<T: Real> Block<T> {
    pub fn new(model: &Mixture<T>) -> Self {
        Self {
            frames: 0,
            rows: Aligned::zeros(BLOCK * model.width),
            columns: Aligned::zeros(BLOCK * model.width),
            chosen: (0..model.components() as u32).collect(),
            scores: Aligned::zeros(BLOCK * model.components()),
            scale: [T::of(1.0); BLOCK],
            top: [T::LOWEST; BLOCK],
        }
    }

    /// Takes up to `BLOCK` frames and scores them against the chosen components.
    pub fn score(&mut self, model: &Mixture<T>, frames: &[T]) {
        let (dimensions, width) = (model.dimensions, model.width);
        self.frames = frames.len() / dimensions;
        vectorize!(model.level, simd => {
            for (row, frame) in self.rows.chunks_mut(width).zip(frames.chunks(dimensions)) {
                row[..dimensions].copy_from_slice(frame);
            }
            transpose(simd, (&self.rows, width), (BLOCK, width), (&mut self.columns, BLOCK));
            for (column, &origin) in self.columns.as_chunks_mut::<BLOCK>().0.iter_mut().zip(&model.origin) {
                column.iter_mut().for_each(|x| *x -= origin);
            }
        });
        self.top = score_columns(model, &self.chosen, &self.columns, self.frames, &mut self.scores);
    }

    /// Turns the scores into posteriors, up to `scale`.
    #[inline(always)]
    pub fn normalise<S: Simd>(&mut self, simd: S) {
        let (groups, singles) = vectors::<T, S>(self.frames);
        for first in groups.step_by(GROUP) {
            self.normalise_vectors::<S, GROUP>(simd, first);
        }
        for first in singles {
            self.normalise_vectors::<S, 1>(simd, first);
        }
    }

    #[inline(always)]
    fn normalise_vectors<S: Simd, const V: usize>(&mut self, simd: S, first: usize) {
        let mut total = [Vector::<T, S>::splat(simd, T::default()); V];
        let mut top = total;
        for v in 0..V {
            top[v] = get(simd, &self.top, first + v);
        }
        for row in &mut self.scores.as_chunks_mut::<BLOCK>().0[..self.chosen.len()] {
            for v in 0..V {
                let power = T::exp(simd, (get(simd, row, first + v) - top[v]).max(T::MIN_EXPONENT));
                total[v] += power;
                put(power, row, first + v);
            }
        }
        for v in 0..V {
            put(total[v].recip(), &mut self.scale, first + v);
        }
    }

    /// The best row of each frame, as a float.
    #[inline(always)]
    pub fn labels<S: Simd>(&self, simd: S) -> [T; BLOCK] {
        let mut labels = [T::default(); BLOCK];
        for (k, row) in
            self.scores.as_chunks::<BLOCK>().0[..self.chosen.len()].iter().enumerate().rev()
        {
            let k = Vector::<T, S>::splat(simd, T::of(k as f64));
            for v in 0..BLOCK / Vector::<T, S>::LEN {
                let best = get(simd, row, v).simd_eq(get(simd, &self.top, v));
                put(best.select(k, get(simd, &labels, v)), &mut labels, v);
            }
        }
        labels
    }

    pub fn log_likelihood(&self, frame: usize) -> f64 {
        self.top[frame].into() - self.scale[frame].into().ln()
    }

    /// The sum of `log_likelihood` over the frames, with fewer logarithms.
    pub fn total_log_likelihood(&self) -> f64 {
        let product = |scales: &[T]| scales.iter().map(|&x| x.into()).product::<f64>();
        let scales: f64 =
            self.scale[..self.frames].chunks(FRAMES_PER_LOGARITHM).map(|x| product(x).ln()).sum();
        self.top[..self.frames].iter().map(|&x| x.into()).sum::<f64>() - scales
    }

    /// Writes one row of posteriors for each frame.
    #[inline(always)]
    pub fn write_posteriors<S: Simd>(&mut self, simd: S, out: &mut [T]) {
        let floor = T::of((T::MIN_EXPONENT.into() + 0.01).exp());
        for row in self.scores.as_chunks_mut::<BLOCK>().0 {
            for f in 0..BLOCK {
                row[f] = if row[f] > floor { row[f] * self.scale[f] } else { T::default() };
            }
        }
        let components = self.scores.len() / BLOCK;
        transpose(simd, (&self.scores, BLOCK), (components, self.frames), (out, components));
    }
}

/// The positions of the bits that are set, from the lowest.
#[inline(always)]
pub fn ones(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

/// The vectors that hold `frames` frames: those in whole groups, and the rest.
#[inline(always)]
fn vectors<T: Real, S: Simd>(frames: usize) -> (Range<usize>, Range<usize>) {
    let count = frames.min(BLOCK).div_ceil(Vector::<T, S>::LEN);
    (0..count - count % GROUP, count - count % GROUP..count)
}

/// Fills one row of `scores` for each chosen component, and returns the best score of each frame.
fn score_columns<T: Real>(
    model: &Mixture<T>,
    chosen: &[u32],
    columns: &[T],
    frames: usize,
    scores: &mut [T],
) -> [T; BLOCK] {
    let mut tiles = Tiles {
        model,
        chosen,
        columns: &columns.as_chunks().0[..model.dimensions],
        scores: scores.as_chunks_mut().0,
        best: [T::LOWEST; BLOCK],
    };
    match model.hard {
        true => vectorize!(model.level, simd => tiles.cover::<_, true>(simd, frames)),
        false => vectorize!(model.level, simd => tiles.cover::<_, false>(simd, frames)),
    }
    tiles.best
}

struct Tiles<'a, T> {
    model: &'a Mixture<T>,
    chosen: &'a [u32],
    columns: &'a [[T; BLOCK]],
    scores: &'a mut [[T; BLOCK]],
    best: [T; BLOCK],
}

impl<T: Real> Tiles<'_, T> {
    #[inline(always)]
    fn cover<S: Simd, const HARD: bool>(&mut self, simd: S, frames: usize) {
        let (groups, singles) = vectors::<T, S>(frames);
        for first in groups.step_by(GROUP) {
            match many_registers(simd) {
                true => self.score::<S, 4, GROUP, HARD>(simd, first),
                false => self.score::<S, 2, GROUP, HARD>(simd, first),
            }
        }
        for first in singles {
            self.score::<S, 6, 1, HARD>(simd, first);
        }
    }

    /// Scores `V` vectors of frames, keeping the sums of `N` components in registers.
    #[inline(always)]
    fn score<S: Simd, const N: usize, const V: usize, const HARD: bool>(
        &mut self,
        simd: S,
        first: usize,
    ) {
        let (model, columns) = (self.model, self.columns);
        let (components, dimensions) = (self.chosen.len(), columns.len());
        let lowest = Vector::<T, S>::splat(simd, T::LOWEST);
        assert!(first <= BLOCK / Vector::<T, S>::LEN - V);
        for start in (0..components).step_by(N) {
            // The last tile repeats the last component in place of those that it lacks.
            let (mut rows, mut ks, mut terms) = ([0; N], [0; N], [&model.terms[..dimensions]; N]);
            for i in 0..N {
                rows[i] = (start + i).min(components - 1);
                ks[i] = self.chosen[rows[i]] as usize;
                terms[i] = &model.terms[ks[i] * dimensions..][..dimensions];
            }
            let mut sums = [[Vector::<T, S>::splat(simd, T::default()); V]; N];
            for d in 0..dimensions {
                for i in 0..N {
                    let [a, b] = terms[i][d];
                    for v in 0..V {
                        let x = get(simd, &columns[d], first + v);
                        let z = if HARD { x + b } else { x.mul_add(a, b) };
                        sums[i][v] = z.mul_add(z, sums[i][v]);
                    }
                }
            }
            for v in 0..V {
                let mut top = get(simd, &self.best, first + v);
                for i in 0..N {
                    let constant = Vector::<T, S>::splat(simd, model.constants[ks[i]]);
                    let score = (constant - sums[i][v]).max(lowest);
                    top = top.max(score);
                    put(score, &mut self.scores[rows[i]], first + v);
                }
                put(top, &mut self.best, first + v);
            }
        }
    }
}
