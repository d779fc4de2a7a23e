//! gemm's microkernels, which multiply one tile of a product in registers.
//!
//! The crate's own driver is left out. It sizes its blocks from a table of the processor's caches,
//! and panics while reading one that has a fourth level.

use gemm_common::microkernel::MicroKernelFn;
use gemm_f32::microkernel;
use ndarray::{ArrayView2, ArrayViewMut2};

use crate::simd::{Level, MAX_LANES};

/// gemm's code for adding to the result, where 0 would replace it.
const ADD: u8 = 1;

/// Adds a times the first `out.ncols()` columns of `panel` to `out`, one term after another.
///
/// Panics unless the shapes fit, and the rows of `panel` are whole vectors in row order.
pub fn add_product(
    level: Level,
    a: ArrayView2<f32>,
    panel: ArrayView2<f32>,
    out: ArrayViewMut2<f32>,
) {
    assert!(a.dim() == (out.nrows(), panel.nrows()) && out.ncols() <= panel.ncols());
    assert!(panel.is_standard_layout() && panel.ncols().is_multiple_of(MAX_LANES));
    // SAFETY: a level vouches for its instructions, and the shapes were just checked.
    unsafe {
        match level {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512(_) => by_tiles(&microkernel::avx512f::f32::UKR, 16, a, panel, out),
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(_) => by_tiles(&microkernel::fma::f32::UKR, 8, a, panel, out),
            #[cfg(target_arch = "x86_64")]
            _ => by_tiles(&microkernel::scalar::f32::UKR, 1, a, panel, out),
            #[cfg(target_arch = "aarch64")]
            _ => by_tiles(&microkernel::neon::f32::UKR, 4, a, panel, out),
        }
    }
}

/// `kernels[v][r]` multiplies a tile of `r + 1` rows and `v + 1` vectors of `lanes` columns.
///
/// # Safety
///
/// The processor must have the kernels' instructions, and the shapes be as [`add_product`] asks.
unsafe fn by_tiles<const ROWS: usize>(
    kernels: &[[MicroKernelFn<f32>; ROWS]],
    lanes: usize,
    a: ArrayView2<f32>,
    panel: ArrayView2<f32>,
    mut out: ArrayViewMut2<f32>,
) {
    let (tile_columns, weight, conjugate) = (kernels.len() * lanes, 1.0, false);
    let (row_stride, column_stride) = (out.strides()[0], out.strides()[1]);
    let (height, width, results) = (out.nrows(), out.ncols(), out.as_mut_ptr());
    for column in (0..width).step_by(tile_columns) {
        let columns = tile_columns.min(width - column);
        for row in (0..height).step_by(ROWS) {
            let rows = ROWS.min(height - row);
            // SAFETY: the tile lies within `a` and `out`, and its last vector within a row of
            // `panel`. gemm thinks in columns, so it is given the transposed product.
            unsafe {
                let right = panel.as_ptr().add(column);
                kernels[columns.div_ceil(lanes) - 1][rows - 1](
                    columns,
                    rows,
                    a.ncols(),
                    results.offset(row as isize * row_stride + column as isize * column_stride),
                    right,
                    a.as_ptr().offset(row as isize * a.strides()[0]),
                    row_stride,
                    column_stride,
                    panel.ncols() as isize,
                    a.strides()[1],
                    a.strides()[0],
                    weight,
                    weight,
                    ADD,
                    conjugate,
                    conjugate,
                    conjugate,
                    right,
                );
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, s};

    use super::*;
    use crate::{signal::noise, simd::levels};

    /// The promise of `product` rests on this order, which gemm does not document.
    #[test]
    fn every_level_adds_the_terms_one_after_another_at_any_shape() {
        let matrix = |m, n| Array2::from_shape_vec((m, n), noise(m * n)).unwrap();
        let sides = [1, 2, 3, 16, 17, 65, 131];
        for (name, level) in levels() {
            let add = |sum: f32, (x, y): (&f32, &f32)| match name {
                "sse2" => x * y + sum,
                _ => x.mul_add(*y, sum),
            };
            for (m, n) in sides.into_iter().flat_map(|m| sides.map(|n: usize| (m, n))) {
                for k in [1, 2, 3, 31, 256] {
                    let (by_row, by_column) = (matrix(m, k), matrix(k, m));
                    let panel = matrix(k, n.next_multiple_of(MAX_LANES));
                    for a in [by_row.view(), by_column.t()] {
                        let sum = |(r, c)| match r < m && c < n {
                            true => 1.0 + a.row(r).iter().zip(panel.column(c)).fold(0.0, add),
                            false => 1.0,
                        };
                        let mut found = Array2::ones((m + 1, n + 1));
                        add_product(level, a, panel.view(), found.slice_mut(s![..m, ..n]));
                        let expected = Array2::from_shape_fn(found.dim(), sum);
                        assert!(found == expected, "{name}: {m} x {k} x {n}");
                    }
                }
            }
        }
    }
}
