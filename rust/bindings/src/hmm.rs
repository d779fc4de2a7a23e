//! Bindings of `voxtrace_core::hmm`.

use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod hmm {
    use numpy::{IntoPyArray, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
    use pyo3::prelude::*;
    use voxtrace_core::hmm;

    use crate::convert::{run, slice, view};

    #[pyfunction]
    fn posteriors<'py>(
        log_likelihoods: PyReadonlyArray2<'py, f64>,
        changes: PyReadonlyArray1<f64>,
        priors: PyReadonlyArray1<f64>,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (py, logs) = (log_likelihoods.py(), view(&log_likelihoods)?);
        let (changes, priors) = (slice(&changes)?, slice(&priors)?);
        Ok(run(py, || hmm::posteriors(logs, changes, priors))?.into_pyarray(py))
    }

    #[pyfunction]
    fn likeliest_changes(logs: PyReadonlyArray2<f64>, penalty: f64) -> PyResult<Vec<usize>> {
        let (py, logs) = (logs.py(), view(&logs)?);
        run(py, || hmm::likeliest_changes(logs, penalty))
    }
}
