//! Matrix products whose bits depend on neither the thread count, the layout, nor the other rows.
//!
//! gemm's microkernels do the arithmetic. Each adds its terms one after another, and the sums are
//! cut into blocks by their length alone.

use std::ops::Range;

use ndarray::{ArrayView2, ArrayViewMut2, s};

use super::tiles::add_product;
use crate::layout::row_major;
use crate::simd::{Aligned, MAX_LANES, level, transpose};
use crate::{Result, parallel, require, vectorize};

/// The most rows, columns and terms of one task.
const TASK_ROWS: usize = 768;
const TASK_COLUMNS: usize = 256;
const TASK_TERMS: usize = 1024;
/// The most terms of one block.
const BLOCK_TERMS: usize = 256;
/// The most columns of one block: a whole number of gemm's tiles on any processor, and few enough
/// to follow the diagonal of a Gram matrix closely.
const BLOCK_COLUMNS: usize = 64;
/// Columns that are mirrored together: one cache line of each row.
const MIRRORED_COLUMNS: usize = 16;

/// Writes a times b to `out`. `b` may be in row or column order.
pub fn product(a: ArrayView2<f32>, b: ArrayView2<f32>, out: ArrayViewMut2<f32>) -> Result<()> {
    Product::new(a.view(), b.view(), false)?.run(out)
}

/// Writes a times its transpose to `out`, with half the arithmetic of [`product`].
pub fn gram(a: ArrayView2<f32>, mut out: ArrayViewMut2<f32>) -> Result<()> {
    Product::new(a.view(), a.t(), true)?.run(out.view_mut())?;
    for band in cut(0..a.nrows(), MIRRORED_COLUMNS, 1) {
        for r in band.start..a.nrows() {
            (band.start..band.end.min(r)).for_each(|c| out[[c, r]] = out[[r, c]]);
        }
        parallel::poll_interrupt()?;
    }
    Ok(())
}

struct Product<'a> {
    a: ArrayView2<'a, f32>,
    b: ArrayView2<'a, f32>,
    /// The values of `b` as they lie in memory.
    b_values: &'a [f32],
    /// Whether blocks above the diagonal may be left out.
    lower: bool,
}

/// A part of the result, and the terms of its sums that one thread adds up.
struct Task {
    rows: Range<usize>,
    columns: Range<usize>,
    terms: Range<usize>,
}

impl Task {
    fn padded_shape(&self) -> (usize, usize) {
        (self.rows.len(), self.columns.len().next_multiple_of(MAX_LANES))
    }
}

/// Cuts `whole` into near-equal ranges of at most `most`, at multiples of `unit`.
fn cut(whole: Range<usize>, most: usize, unit: usize) -> impl Iterator<Item = Range<usize>> {
    let parts = whole.len().div_ceil(most).max(1);
    let step = whole.len().div_ceil(parts).max(1).next_multiple_of(unit);
    whole.clone().step_by(step).map(move |start| start..whole.end.min(start + step))
}

impl<'a> Product<'a> {
    fn new(a: ArrayView2<'a, f32>, b: ArrayView2<'a, f32>, lower: bool) -> Result<Self> {
        require!(a.ncols() == b.nrows(), "cannot multiply shapes {:?} and {:?}", a.dim(), b.dim());
        let b_values = row_major(b).or_else(|_| row_major(b.reversed_axes()))?;
        Ok(Self { a, b, b_values, lower })
    }

    fn run(&self, mut out: ArrayViewMut2<f32>) -> Result<()> {
        let shape = (self.a.nrows(), self.b.ncols());
        require!(out.dim() == shape, "the result must have shape {shape:?}");
        if self.a.is_empty() {
            out.fill(0.0);
        }
        let work = |panel: &mut Aligned<f32>, task: Task| (self.multiply(&task, panel), task);
        let merge = |(sums, task): (Aligned<f32>, Task)| {
            let sums = ArrayView2::from_shape(task.padded_shape(), &sums).expect("its own shape");
            let sums = sums.slice(s![.., ..task.columns.len()]);
            let mut out = out.slice_mut(s![task.rows, task.columns]);
            match task.terms.start {
                0 => out.assign(&sums),
                _ => out += &sums,
            }
        };
        let panel = || Aligned::zeros(BLOCK_TERMS.min(self.b.nrows()) * BLOCK_COLUMNS);
        parallel::fold(self.tasks().into_iter(), panel, work, merge)
    }

    fn tasks(&self) -> Vec<Task> {
        let mut tasks = Vec::new();
        for rows in cut(0..self.a.nrows(), TASK_ROWS, 1) {
            for terms in cut(0..self.a.ncols(), TASK_TERMS, MAX_LANES) {
                for columns in cut(0..self.b.ncols(), TASK_COLUMNS, BLOCK_COLUMNS) {
                    if !self.lower || columns.start < rows.end {
                        tasks.push(Task { rows: rows.clone(), columns, terms: terms.clone() });
                    }
                }
            }
        }
        tasks
    }

    /// One task's sums, in its padded shape.
    fn multiply(&self, task: &Task, panel: &mut [f32]) -> Aligned<f32> {
        let (height, width) = task.padded_shape();
        let mut values = Aligned::zeros(height * width);
        let mut sums = ArrayViewMut2::from_shape((height, width), &mut values).expect("its size");
        for terms in cut(task.terms.clone(), BLOCK_TERMS, MAX_LANES) {
            let left = self.a.slice(s![task.rows.clone(), terms.clone()]);
            for columns in cut(task.columns.clone(), BLOCK_COLUMNS, BLOCK_COLUMNS) {
                let diagonal = columns.start.saturating_sub(task.rows.start);
                let top = if self.lower { diagonal.min(height) } else { 0 };
                let first = columns.start - task.columns.start;
                let right = self.pack(terms.clone(), columns, panel);
                let block = sums.slice_mut(s![top.., first..first + right.ncols()]);
                add_product(level(), left.slice(s![top.., ..]), right, block);
            }
        }
        values
    }

    /// Copies a block of `b` into rows of whole vectors.
    fn pack<'p>(
        &self,
        terms: Range<usize>,
        columns: Range<usize>,
        panel: &'p mut [f32],
    ) -> ArrayView2<'p, f32> {
        let (shape, (all_terms, all_columns)) = ((columns.len(), terms.len()), self.b.dim());
        let width = columns.len().next_multiple_of(MAX_LANES);
        if self.b.is_standard_layout() {
            for (term, row) in terms.clone().zip(panel.chunks_mut(width)) {
                let source = &self.b_values[term * all_columns..][columns.clone()];
                row[..source.len()].copy_from_slice(source);
            }
        } else {
            let source = &self.b_values[columns.start * all_terms + terms.start..];
            vectorize!(simd => transpose(simd, (source, all_terms), shape, (panel, width)));
        }
        ArrayView2::from_shape((terms.len(), width), panel).expect("the panel holds any block")
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, ShapeBuilder, s};

    use super::*;
    use crate::signal::noise;

    fn multiply(a: ArrayView2<f32>, b: ArrayView2<f32>) -> Array2<f32> {
        let mut out = Array2::from_elem((a.nrows(), b.ncols()), f32::NAN);
        product(a, b, out.view_mut()).unwrap();
        out
    }

    /// The same noise in row order and in column order.
    fn layouts(rows: usize, columns: usize) -> [Array2<f32>; 2] {
        let by_row = Array2::from_shape_vec((rows, columns), noise(rows * columns)).unwrap();
        let by_column = Array2::from_shape_fn((rows, columns).f(), |at| by_row[at]);
        [by_row, by_column]
    }

    fn matches_f64(found: &Array2<f32>, a: ArrayView2<f32>, b: ArrayView2<f32>) -> bool {
        let errors = found.mapv(f64::from) - a.mapv(f64::from).dot(&b.mapv(f64::from));
        errors.iter().all(|error| error.abs() <= 1e-6 * a.ncols() as f64)
    }

    #[test]
    fn products_and_gram_matrices_match_f64() {
        let shapes = [(1, 1, 1), (3, 0, 2), (0, 3, 2), (7, 300, 1), (65, 2100, 41), (800, 19, 290)];
        for (m, k, n) in shapes {
            for a in layouts(m, k) {
                for b in layouts(k, n) {
                    let found = multiply(a.view(), b.view());
                    assert!(matches_f64(&found, a.view(), b.view()), "{m} x {k} x {n}");
                }
                let mut square = Array2::from_elem((m, m), f32::NAN);
                gram(a.view(), square.view_mut()).unwrap();
                assert!(matches_f64(&square, a.view(), a.t()), "Gram of {m} x {k}");
            }
        }
    }

    #[test]
    fn a_row_has_the_same_bits_alone_and_in_a_batch() {
        for terms in [2, 1100] {
            let ([a, _], [_, b]) = (layouts(800, terms), layouts(terms, 70));
            let batch = multiply(a.view(), b.view());
            for row in [0, 401, 799] {
                let alone = multiply(a.slice(s![row..=row, ..]), b.view());
                assert_eq!(alone.row(0), batch.row(row), "row {row} of {terms} terms");
            }
        }
    }

    #[test]
    fn gaps_in_the_right_factor_and_a_result_of_another_shape_are_refused() {
        let ([a, _], [b, _]) = (layouts(2, 4), layouts(4, 3));
        let with_gaps = b.slice(s![.., ..;2]);
        assert!(product(a.view(), with_gaps, Array2::zeros((2, 2)).view_mut()).is_err());
        assert!(product(a.view(), b.view(), Array2::zeros((3, 2)).view_mut()).is_err());
    }
}
