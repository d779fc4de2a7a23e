//! The gemm crate's whole product, made safe by taking views.

use ndarray::{ArrayView2, ArrayViewMut2};

/// Writes a times b to `out` on this thread, summing in whatever order suits the shapes.
///
/// Panics unless the shapes fit.
pub fn gemm(a: ArrayView2<f32>, b: ArrayView2<f32>, mut out: ArrayViewMut2<f32>) {
    assert!(a.ncols() == b.nrows() && out.dim() == (a.nrows(), b.ncols()));
    let (weight, conjugate, add_to_result) = (1.0, false, false);
    // SAFETY: each pointer comes with the strides of its own view, and the shapes fit.
    unsafe {
        gemm::gemm(
            a.nrows(),
            b.ncols(),
            a.ncols(),
            out.as_mut_ptr(),
            out.strides()[1],
            out.strides()[0],
            add_to_result,
            a.as_ptr(),
            a.strides()[1],
            a.strides()[0],
            b.as_ptr(),
            b.strides()[1],
            b.strides()[0],
            weight,
            weight,
            conjugate,
            conjugate,
            conjugate,
            gemm::Parallelism::None,
        );
    }
}
