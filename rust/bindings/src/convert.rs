//! What every binding needs: views and slices of arrays, and a run without the GIL.

use std::cell::Cell;

use numpy::ndarray::{ArrayView, ArrayViewMut, Dimension};
use numpy::{
    Element, PyArray1, PyReadonlyArray, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray,
    PyUntypedArrayMethods,
};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use voxtrace_core::Error;

pyo3::import_exception!(voxtrace.errors, InputError);

const NO_VIEW: &str = "the array must be aligned and in C order, or the transpose of such a one";

thread_local! {
    /// What a signal handler raised while a kernel ran.
    static RAISED: Cell<Option<PyErr>> = const { Cell::new(None) };
}

pub fn signal_pending() -> bool {
    let raised = Python::try_attach(|py| py.check_signals().err()).flatten();
    let pending = raised.is_some();
    RAISED.set(raised);
    pending
}

pub fn to_python(error: Error) -> PyErr {
    match error {
        Error::Input(message) => InputError::new_err(message),
        Error::Interrupted => RAISED.take().unwrap_or_else(|| PyKeyboardInterrupt::new_err(())),
    }
}

/// Runs a kernel with the GIL released.
pub fn run<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> voxtrace_core::Result<T> + Send,
) -> PyResult<T> {
    py.detach(work).map_err(to_python)
}

/// The array with its shape. `as_array` alone would also accept one that is not aligned.
pub fn view<'a, T: Element, D: Dimension>(
    array: &'a PyReadonlyArray<'_, T, D>,
) -> PyResult<ArrayView<'a, T, D>> {
    array.as_slice().map_err(|_| InputError::new_err(NO_VIEW))?;
    Ok(array.as_array())
}

/// Like [`view`], for a result.
pub fn view_mut<'a, T: Element, D: Dimension>(
    array: &'a mut PyReadwriteArray<'_, T, D>,
) -> PyResult<ArrayViewMut<'a, T, D>> {
    array.as_slice().map_err(|_| InputError::new_err(NO_VIEW))?;
    Ok(array.as_array_mut())
}

/// The values in row order. `as_slice` alone would also accept Fortran order, and scramble it.
pub fn slice<'a, T: Element, D: Dimension>(
    array: &'a PyReadonlyArray<'_, T, D>,
) -> PyResult<&'a [T]> {
    match array.as_slice() {
        Ok(values) if array.is_c_contiguous() => Ok(values),
        _ => Err(InputError::new_err("the array must be aligned and in C order")),
    }
}

/// NumPy's indices. A negative one comes out beyond the end of anything.
pub fn indices(array: &PyReadonlyArray1<isize>) -> PyResult<Vec<usize>> {
    Ok(slice(array)?.iter().map(|&index| index as usize).collect())
}

pub fn from_indices(py: Python<'_>, indices: Vec<usize>) -> Bound<'_, PyArray1<isize>> {
    PyArray1::from_iter(py, indices.into_iter().map(|index| index as isize))
}

/// The channels of audio of shape (channels, samples).
pub fn channels<'a>(array: &'a PyReadonlyArray2<f32>) -> PyResult<Vec<&'a [f32]>> {
    let (values, length) = (slice(array)?, array.shape()[1]);
    Ok((0..array.shape()[0]).map(|row| &values[row * length..][..length]).collect())
}
