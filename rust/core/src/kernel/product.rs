//! Matrix products whose bits do not depend on the thread count.
//!
//! The right factor is copied into panels a few vectors wide, and the left is read where it lies.

use std::ops::Range;

use ndarray::{ArrayView2, ArrayViewMut2};

use crate::layout::{row_major, row_major_mut};
use crate::simd::{self, *};
use crate::{Result, parallel, require, vectorize};

/// Rows of the result that are summed in registers together.
const ROWS: usize = 6;
/// The most rows, columns and terms of one task.
const TASK_ROWS: usize = 768;
const TASK_COLUMNS: usize = 256;
const TASK_TERMS: usize = 1024;
/// The widest panel of any level. Tasks are cut at its multiples, so only the last panel is short.
const MAX_PANEL_WIDTH: usize = 4 * MAX_LANES;
/// Columns that are mirrored together: one cache line of each row.
const MIRRORED_COLUMNS: usize = 16;
/// Terms that are packed at once: a task's panels then stay in the second-level cache.
const DEPTH: usize = 256;

/// Writes a times b to `out`. The factors may be in row or column order.
///
/// Terms are summed in an order that depends on their number alone, so a row of the result has the
/// same bits whatever other rows `a` holds.
pub fn product(a: ArrayView2<f32>, b: ArrayView2<f32>, out: ArrayViewMut2<f32>) -> Result<()> {
    Product { level: simd::level(), a: Factor::new(a)?, b: Factor::new(b)?, lower: false }.run(out)
}

/// Writes a times its transpose to `out`, with half the arithmetic of [`product`].
pub fn gram(a: ArrayView2<f32>, out: ArrayViewMut2<f32>) -> Result<()> {
    let (a, b) = (Factor::new(a)?, Factor::new(a.t())?);
    Product { level: simd::level(), a, b, lower: true }.run(out)
}

/// A matrix as the kernel reads it: one slice, with no gaps.
struct Factor<'a> {
    values: &'a [f32],
    shape: (usize, usize),
    strides: [usize; 2],
}

impl<'a> Factor<'a> {
    fn new(matrix: ArrayView2<'a, f32>) -> Result<Self> {
        let (values, strides) = match matrix.to_slice() {
            Some(values) => (values, [matrix.ncols(), 1]),
            None => (row_major(matrix.reversed_axes())?, [1, matrix.nrows()]),
        };
        Ok(Self { values, shape: matrix.dim(), strides })
    }

    #[inline(always)]
    fn starting_at(&self, row: usize, column: usize) -> &'a [f32] {
        &self.values[row * self.strides[0] + column * self.strides[1]..]
    }
}

/// A block of the result, and the terms of its sums that one thread adds up.
struct Task {
    rows: Range<usize>,
    columns: Range<usize>,
    terms: Range<usize>,
}

struct Product<'a> {
    level: Level,
    a: Factor<'a>,
    b: Factor<'a>,
    /// Whether to compute the lower triangle alone, and mirror it.
    lower: bool,
}

/// Cuts `0..len` into near-equal ranges of at most `most`, at multiples of `unit`.
fn cut(len: usize, most: usize, unit: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    let step = len.div_ceil(len.div_ceil(most)).next_multiple_of(unit);
    (0..len).step_by(step).map(move |start| start..len.min(start + step))
}

impl Product<'_> {
    fn run(&self, out: ArrayViewMut2<f32>) -> Result<()> {
        let ((m, k), (inner, n)) = (self.a.shape, self.b.shape);
        require!(k == inner, "cannot multiply shapes ({m}, {k}) and ({inner}, {n})");
        require!(out.dim() == (m, n), "the result must have shape ({m}, {n})");
        let out = row_major_mut(out)?;
        if k == 0 || out.is_empty() {
            out.fill(0.0);
            return Ok(());
        }
        let mut tasks = Vec::new();
        for rows in cut(m, TASK_ROWS, ROWS) {
            for terms in cut(k, TASK_TERMS, MAX_LANES) {
                for columns in cut(n, TASK_COLUMNS, MAX_PANEL_WIDTH) {
                    if !self.lower || columns.start < rows.end {
                        tasks.push(Task { rows: rows.clone(), columns, terms: terms.clone() });
                    }
                }
            }
        }
        let packed_columns = TASK_COLUMNS.min(n.next_multiple_of(MAX_PANEL_WIDTH));
        let panels = || Aligned::zeros(DEPTH.min(k) * packed_columns);
        if let [task] = &tasks[..] {
            self.task(task, &mut panels(), out);
        } else {
            let work = |panels: &mut Aligned<f32>, task: Task| {
                let mut part = Aligned::zeros(task.rows.len() * task.columns.len());
                self.task(&task, panels, &mut part);
                (task, part)
            };
            let merge = |(Task { rows, columns, terms }, part): (Task, Aligned<f32>)| {
                for (r, part) in rows.zip(part.chunks(columns.len())) {
                    let row = &mut out[r * n..][columns.clone()];
                    match terms.start {
                        0 => row.copy_from_slice(part),
                        _ => row.iter_mut().zip(part).for_each(|(sum, x)| *sum += x),
                    }
                }
            };
            parallel::fold(tasks.into_iter(), panels, work, merge)?;
        }
        if self.lower {
            for band in cut(n, MIRRORED_COLUMNS, 1) {
                for r in band.start..n {
                    (band.start..band.end.min(r)).for_each(|c| out[c * n + r] = out[r * n + c]);
                }
                parallel::poll_interrupt()?;
            }
        }
        Ok(())
    }

    fn task(&self, task: &Task, panels: &mut [f32], out: &mut [f32]) {
        vectorize!(self.level, simd => self.multiply(simd, task, panels, out));
    }

    /// Writes one task's share of the product to `out`, which has its rows and columns alone.
    #[inline(always)]
    fn multiply<S: Simd>(
        &self,
        simd: S,
        Task { rows, columns, terms }: &Task,
        panels: &mut [f32],
        out: &mut [f32],
    ) {
        let (lanes, width) = (S::f32s::LEN, panel_width(simd));
        for slab in cut(terms.len(), DEPTH, MAX_LANES) {
            let (term, size) = (terms.start + slab.start, slab.len() * width);
            for (c, panel) in columns.clone().step_by(width).zip(panels.chunks_mut(size)) {
                self.pack(simd, (term, c), (slab.len(), width.min(columns.end - c)), panel);
            }
            for r in rows.clone().step_by(ROWS) {
                let height = ROWS.min(rows.end - r);
                let end = if self.lower { columns.end.min(r + height) } else { columns.end };
                // A short tile repeats its last row, and drops the result.
                let left = std::array::from_fn(|i| self.a.starting_at(r + i.min(height - 1), term));
                for (c, panel) in (columns.start..end).step_by(width).zip(panels.chunks(size)) {
                    let tile = Tile {
                        left,
                        step: self.a.strides[1],
                        panel,
                        out: &mut out[(r - rows.start) * columns.len() + c - columns.start..],
                        stride: columns.len(),
                        shape: [height, columns.end - c],
                        add: slab.start > 0,
                    };
                    match width.min(end - c).div_ceil(lanes) {
                        1 => tile.run::<S, 1>(simd),
                        3 if many_registers(simd) => tile.run::<S, 3>(simd),
                        4 if many_registers(simd) => tile.run::<S, 4>(simd),
                        _ => tile.run::<S, 2>(simd),
                    }
                }
            }
        }
    }

    /// Copies part of the right factor into rows of the panel width.
    #[inline(always)]
    fn pack<S: Simd>(&self, simd: S, at: (usize, usize), shape: (usize, usize), panel: &mut [f32]) {
        let (source, [down, across]) = (self.b.starting_at(at.0, at.1), self.b.strides);
        let ((terms, columns), width) = (shape, panel_width(simd));
        if across != 1 {
            return transpose(simd, (source, across), (columns, terms), (panel, width));
        }
        for (t, row) in panel.chunks_exact_mut(width).take(terms).enumerate() {
            if columns == width {
                row.copy_from_slice(&source[t * down..][..width]); // a known length needs no call
            } else {
                row[..columns].copy_from_slice(&source[t * down..][..columns]);
            }
        }
    }
}

#[inline(always)]
fn panel_width<S: Simd>(simd: S) -> usize {
    S::f32s::LEN * if many_registers(simd) { 4 } else { 2 }
}

/// `ROWS` rows of the left factor times one panel.
struct Tile<'a> {
    left: [&'a [f32]; ROWS],
    /// The distance between terms in a row of `left`.
    step: usize,
    panel: &'a [f32],
    out: &'a mut [f32],
    stride: usize,
    /// The rows and columns that `out` has room for.
    shape: [usize; 2],
    add: bool,
}

impl Tile<'_> {
    #[inline(always)]
    fn run<S: Simd, const N: usize>(self, simd: S) {
        let (lanes, terms) = (S::f32s::LEN, self.panel.chunks_exact(panel_width(simd)));
        assert!(self.left.iter().all(|row| row.len() > (terms.len() - 1) * self.step));
        let mut sums = [[S::f32s::splat(simd, 0.0); N]; ROWS];
        for (t, right) in terms.enumerate() {
            for i in 0..ROWS {
                // SAFETY: the assertion above covers the last term of every row.
                let x = unsafe { *self.left[i].get_unchecked(t * self.step) };
                for v in 0..N {
                    sums[i][v] = get(simd, right, v).mul_add(x, sums[i][v]);
                }
            }
        }
        if self.shape[0] == ROWS && self.shape[1] >= N * lanes {
            for i in 0..ROWS {
                let row = &mut self.out[i * self.stride..][..N * lanes];
                for v in 0..N {
                    put(if self.add { sums[i][v] + get(simd, row, v) } else { sums[i][v] }, row, v);
                }
            }
            return;
        }
        let mut spill = [[0.0; MAX_PANEL_WIDTH]; ROWS];
        for i in 0..ROWS {
            for v in 0..N {
                put(sums[i][v], &mut spill[i], v);
            }
        }
        for i in 0..self.shape[0] {
            let row = &mut self.out[i * self.stride..][..self.shape[1].min(N * lanes)];
            for (out, x) in row.iter_mut().zip(&spill[i]) {
                *out = if self.add { *out + x } else { *x };
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, ShapeBuilder, s};

    use super::*;

    fn multiply(level: Level, a: ArrayView2<f32>, b: ArrayView2<f32>, lower: bool) -> Array2<f32> {
        let mut out = Array2::from_elem((a.nrows(), b.ncols()), f32::NAN);
        let (a, b) = (Factor::new(a).unwrap(), Factor::new(b).unwrap());
        Product { level, a, b, lower }.run(out.view_mut()).unwrap();
        out
    }

    /// Noise in row order, and in column order.
    fn layouts(rows: usize, columns: usize) -> [Array2<f32>; 2] {
        let values = crate::signal::noise(rows * columns);
        [false, true].map(|by_column| {
            Array2::from_shape_vec((rows, columns).set_f(by_column), values.clone()).unwrap()
        })
    }

    #[test]
    fn products_match_f64_at_every_level() {
        for (m, k, n) in [(1, 1, 1), (3, 0, 2), (7, 300, 1), (35, 2100, 41), (800, 19, 290)] {
            let [by_row, by_column] = layouts(k, n);
            for a in layouts(m, k) {
                for (b, lower) in [(by_row.view(), false), (by_column.view(), false), (a.t(), true)]
                {
                    let expected = a.mapv(f64::from).dot(&b.mapv(f64::from));
                    for (name, level) in levels() {
                        let errors =
                            multiply(level, a.view(), b, lower).mapv(f64::from) - &expected;
                        let close = errors.iter().all(|error| error.abs() <= 1e-6 * k as f64);
                        assert!(close, "{name}: {m} x {k} x {n}");
                    }
                }
            }
        }
    }

    #[test]
    fn a_row_has_the_same_bits_alone_and_in_a_batch_at_every_level() {
        let ([a, _], [_, b]) = (layouts(800, 1100), layouts(1100, 70));
        for (name, level) in levels() {
            let batch = multiply(level, a.view(), b.view(), false);
            for row in [0, 401, 799] {
                let alone = multiply(level, a.slice(s![row..=row, ..]), b.view(), false);
                assert_eq!(alone.row(0), batch.row(row), "{name}: row {row}");
            }
        }
    }

    #[test]
    fn a_factor_with_gaps_and_a_transposed_result_are_refused() {
        let ([a, _], [b, _]) = (layouts(2, 4), layouts(4, 3));
        assert!(gram(a.slice(s![.., ..;2]), Array2::zeros((2, 2)).view_mut()).is_err());
        assert!(product(a.view(), b.view(), Array2::zeros((3, 2)).view_mut()).is_err());
        assert!(product(a.view(), b.view(), Array2::zeros((2, 3).f()).view_mut()).is_err());
    }
}
