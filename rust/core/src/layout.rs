//! From the array views that callers pass to the slices that kernels read.

use ndarray::{ArrayView, ArrayViewMut, Dimension};

use crate::{Error, Result};

fn not_row_major() -> Error {
    Error::Input("the array must be in C order".into())
}

/// The values in row order, without a copy.
pub fn row_major<'a, T, D: Dimension>(array: ArrayView<'a, T, D>) -> Result<&'a [T]> {
    array.to_slice().ok_or_else(not_row_major)
}

/// Like [`row_major`], for a result.
pub fn row_major_mut<'a, T, D: Dimension>(array: ArrayViewMut<'a, T, D>) -> Result<&'a mut [T]> {
    array.into_slice().ok_or_else(not_row_major)
}
