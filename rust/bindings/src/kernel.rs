//! Bindings of `voxtrace_core::kernel`. Large results go into arrays that the caller made, because
//! NumPy's have huge pages and it reports a failed allocation.

use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod kernel {
    use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2};
    use pyo3::prelude::*;
    use voxtrace_core::kernel;

    use crate::convert::{run, slice, to_python, view, view_mut};

    #[pyfunction]
    fn product(
        a: PyReadonlyArray2<f32>,
        b: PyReadonlyArray2<f32>,
        mut out: PyReadwriteArray2<f32>,
    ) -> PyResult<()> {
        let (py, a, b, out) = (a.py(), view(&a)?, view(&b)?, view_mut(&mut out)?);
        run(py, || kernel::product(a, b, out))
    }

    #[pyfunction]
    fn gram(a: PyReadonlyArray2<f32>, mut out: PyReadwriteArray2<f32>) -> PyResult<()> {
        let (py, a, out) = (a.py(), view(&a)?, view_mut(&mut out)?);
        run(py, || kernel::gram(a, out))
    }

    #[pyfunction]
    fn code_products(
        a: PyReadonlyArray2<i8>,
        b: PyReadonlyArray2<i8>,
        mut out: PyReadwriteArray2<f32>,
    ) -> PyResult<()> {
        let (py, a, b, out) = (a.py(), view(&a)?, view(&b)?, view_mut(&mut out)?);
        run(py, || kernel::code_products(a, b, out))
    }

    #[pyfunction]
    fn supervector<'py>(
        counts: PyReadonlyArray1<'py, f64>,
        first: PyReadonlyArray2<f64>,
        scale: PyReadonlyArray2<f32>,
        relevance: f64,
    ) -> PyResult<Bound<'py, PyArray1<f32>>> {
        let offsets = kernel::supervector(slice(&counts)?, view(&first)?, view(&scale)?, relevance);
        Ok(offsets.map_err(to_python)?.into_pyarray(counts.py()))
    }

    #[pyfunction]
    fn subtract_group_means(
        rows: PyReadonlyArray2<f32>,
        groups: Vec<usize>,
        mut out: PyReadwriteArray2<f32>,
    ) -> PyResult<()> {
        let (py, rows, out) = (rows.py(), view(&rows)?, view_mut(&mut out)?);
        run(py, || kernel::subtract_group_means(rows, &groups, out))
    }
}
