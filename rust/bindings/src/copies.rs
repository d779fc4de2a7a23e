//! Bindings of `voxtrace_core::copies`.

use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod copies {
    use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2};
    use pyo3::prelude::*;
    use voxtrace_core::copies;

    use crate::convert::{run, slice, view};

    #[pyfunction]
    fn fingerprint<'py>(
        power: PyReadonlyArray2<'py, f32>,
        bin_hz: f32,
        speech: PyReadonlyArray1<usize>,
        f0: PyReadonlyArray1<f32>,
        levels: PyReadonlyArray1<f32>,
    ) -> PyResult<Bound<'py, PyArray1<u64>>> {
        let (py, power) = (power.py(), view(&power)?);
        let (speech, f0, levels) = (slice(&speech)?, slice(&f0)?, slice(&levels)?);
        Ok(run(py, || copies::fingerprint(power, bin_hz, speech, f0, levels))?.into_pyarray(py))
    }

    #[pyfunction]
    fn repeated<'py>(codes: PyReadonlyArray1<'py, u64>) -> PyResult<Bound<'py, PyArray1<bool>>> {
        let (py, codes) = (codes.py(), slice(&codes)?);
        Ok(run(py, || Ok(copies::repeated(codes)))?.into_pyarray(py))
    }

    #[pyfunction]
    fn shared<'py>(
        recordings: Vec<PyReadonlyArray1<u64>>,
        known: PyReadonlyArray1<'py, usize>,
        questioned: PyReadonlyArray1<usize>,
    ) -> PyResult<Bound<'py, PyArray1<bool>>> {
        let recordings = recordings.iter().map(slice).collect::<PyResult<Vec<_>>>()?;
        let (py, known, questioned) = (known.py(), slice(&known)?, slice(&questioned)?);
        Ok(run(py, || copies::shared(&recordings, known, questioned))?.into_pyarray(py))
    }
}
