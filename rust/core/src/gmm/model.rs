//! A mixture laid out for scoring, and the results that it gives frame by frame.

use ndarray::ArrayView2;

use super::block::{BLOCK, Block};
use super::real::Real;
use crate::layout::row_major;
use crate::simd::{self, Aligned, Level, MAX_LANES};
use crate::{Result, parallel, require, vectorize};

/// A parallel task has about this many blocks times components times dimensions.
const TASK_TERMS: usize = 1 << 17;
/// Enough blocks to repay clearing and merging a task's sums, and few enough to sum in f32.
const MIN_TASK_BLOCKS: usize = 16;
const MAX_TASK_BLOCKS: usize = 64;

/// Component k scores a frame x as `constants[k]` minus the sum of (a (x - origin) + b)^2.
///
/// That costs the same two multiply-adds as the usual expansion in x and x^2, and does not lose
/// narrow components that lie far from the origin to cancellation.
pub struct Mixture<T> {
    pub(super) level: Level,
    pub(super) dimensions: usize,
    /// `dimensions`, rounded up to whole vectors.
    pub(super) width: usize,
    pub(super) origin: Vec<T>,
    pub(super) constants: Vec<T>,
    /// `[a, b]` by component and dimension.
    pub(super) terms: Vec<[T; 2]>,
    /// Rows of `width`.
    pub(super) means: Aligned<T>,
    /// Whether every a is 1, and a frame belongs to its nearest mean alone.
    pub(super) hard: bool,
}

/// A copy whose rows are filled up with zeros to whole vectors.
pub(super) fn padded_rows<T: Real>(values: &[T], dimensions: usize) -> Aligned<T> {
    let width = dimensions.next_multiple_of(MAX_LANES);
    let mut padded = Aligned::zeros(values.len() / dimensions * width);
    for (row, values) in padded.chunks_mut(width).zip(values.chunks(dimensions)) {
        row[..dimensions].copy_from_slice(values);
    }
    padded
}

impl<T: Real> Mixture<T> {
    /// Takes means and variances as one row for each weight.
    pub fn new(weights: &[T], means: ArrayView2<T>, variances: ArrayView2<T>) -> Result<Self> {
        require!(means.dim() == variances.dim(), "means and variances must have the same shape");
        let mut model = Self::centres(means)?;
        let (dimensions, means, variances) =
            (means.ncols(), row_major(means)?, row_major(variances)?);
        require!(model.components() == weights.len(), "there must be one weight for each mean");
        model.hard = false;
        for (d, origin) in model.origin.iter_mut().enumerate() {
            let column = means[d..].iter().step_by(dimensions).zip(weights);
            *origin = T::of(column.map(|(&mean, &weight)| mean.into() * weight.into()).sum());
        }
        for (k, &weight) in weights.iter().enumerate() {
            let mut constant = weight.into().ln();
            for (d, i) in (k * dimensions..(k + 1) * dimensions).enumerate() {
                let a = T::of((0.5 / variances[i].into()).sqrt());
                let b = (model.origin[d].into() - means[i].into()) * a.into();
                model.terms[i] = [a, T::of(b)];
                constant += (a.into() * (0.5 * std::f64::consts::FRAC_2_SQRT_PI)).ln();
            }
            model.constants[k] = T::of(constant);
        }
        Ok(model)
    }

    /// The model of k-means, whose scores are minus the squared distances.
    pub fn centres(means: ArrayView2<T>) -> Result<Self> {
        require!(!means.is_empty(), "a mixture needs at least one component and one dimension");
        let ((components, dimensions), means) = (means.dim(), row_major(means)?);
        Ok(Self {
            level: simd::level(),
            dimensions,
            width: dimensions.next_multiple_of(MAX_LANES),
            origin: vec![T::default(); dimensions],
            constants: vec![T::default(); components],
            terms: means.iter().map(|&mean| [T::of(1.0), -mean]).collect(),
            means: padded_rows(means, dimensions),
            hard: true,
        })
    }

    pub fn components(&self) -> usize {
        self.constants.len()
    }

    /// Writes the log-likelihood of each frame.
    pub fn log_likelihoods(&self, frames: ArrayView2<T>, out: &mut [T]) -> Result<()> {
        self.per_frame(frames, out, 1, |block, out| {
            vectorize!(self.level, simd => block.normalise(simd));
            out.iter_mut().enumerate().for_each(|(f, x)| *x = T::of(block.log_likelihood(f)));
        })
    }

    /// Writes the posterior of each component, one row for each frame.
    pub fn posteriors(&self, frames: ArrayView2<T>, out: &mut [T]) -> Result<()> {
        self.per_frame(frames, out, self.components(), |block, out| {
            vectorize!(self.level, simd => block.normalise(simd));
            vectorize!(self.level, simd => block.write_posteriors(simd, out));
        })
    }

    /// Writes the likeliest component of each frame; the first of equals.
    pub fn labels(&self, frames: ArrayView2<T>, out: &mut [i64]) -> Result<()> {
        self.per_frame(frames, out, 1, |block, out| {
            let labels = vectorize!(self.level, simd => block.labels(simd));
            out.iter_mut().zip(labels).for_each(|(x, label)| *x = label.into() as i64);
        })
    }

    /// Cuts `frames` into tasks, and says how many frames a whole task has.
    pub(super) fn tasks<'a>(
        &self,
        frames: ArrayView2<'a, T>,
    ) -> Result<(std::slice::Chunks<'a, T>, usize)> {
        let dimensions = self.dimensions;
        require!(frames.ncols() == dimensions, "frames must have {dimensions} columns");
        let size = BLOCK * (TASK_TERMS / self.terms.len()).clamp(MIN_TASK_BLOCKS, MAX_TASK_BLOCKS);
        Ok((row_major(frames)?.chunks(size * dimensions), size))
    }

    fn per_frame<R: Send>(
        &self,
        frames: ArrayView2<T>,
        results: &mut [R],
        columns: usize,
        write: impl Fn(&mut Block<T>, &mut [R]) + Sync,
    ) -> Result<()> {
        let (tasks, size) = self.tasks(frames)?;
        let wanted = frames.nrows() * columns;
        require!(results.len() == wanted, "the result must have room for {wanted} values");
        let work = |block: &mut Block<T>, (frames, out): (&[T], &mut [R])| {
            let blocks = frames.chunks(BLOCK * self.dimensions);
            for (frames, out) in blocks.zip(out.chunks_mut(BLOCK * columns)) {
                block.score(self, frames);
                write(block, out);
            }
        };
        let tasks = tasks.zip(results.chunks_mut(size * columns));
        parallel::for_each(tasks, || Block::new(self), work)
    }
}
