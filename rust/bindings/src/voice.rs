//! Bindings of `voxtrace_core::voice`.

use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod voice {
    use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
    use pyo3::prelude::*;
    use voxtrace_core::voice::{self, Frames, Method, Model, Selection};

    use crate::convert::{run, slice, view};

    #[derive(FromPyObject)]
    enum Rows<'py> {
        Single(PyReadonlyArray2<'py, f32>),
        Double(PyReadonlyArray2<'py, f64>),
    }

    #[derive(FromPyObject)]
    enum Order<'py> {
        Adaptive(PyReadonlyArray1<'py, f32>),
        Fixed(usize),
    }

    #[derive(FromPyObject)]
    struct Analysis<'py> {
        samples: PyReadonlyArray1<'py, f32>,
        sample_rate: usize,
        rate: usize,
        delay: f64,
        starts: PyReadonlyArray1<'py, i64>,
        window: PyReadonlyArray1<'py, f32>,
        preemphasis: f32,
        remove_mean: bool,
        order: Order<'py>,
        n_formants: usize,
        min_frequency: f32,
        max_bandwidth: f32,
        min_gap: f32,
    }

    #[pyfunction]
    fn lpc<'py>(
        py: Python<'py>,
        rows: Rows<'py>,
        order: usize,
        burg: bool,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let method = if burg { Method::Burg } else { Method::Autocorrelation };
        let coefficients = match &rows {
            Rows::Single(rows) => {
                view(rows).and_then(|rows| run(py, || voice::lpc(rows, order, method)))
            }
            Rows::Double(rows) => {
                view(rows).and_then(|rows| run(py, || voice::lpc(rows, order, method)))
            }
        };
        Ok(coefficients?.into_pyarray(py))
    }

    #[pyfunction]
    fn pitch<'py>(
        py: Python<'py>,
        samples: PyReadonlyArray1<'py, f32>,
        sample_rate: usize,
        floor: f32,
        ceiling: f32,
    ) -> PyResult<[Bound<'py, PyArray1<f32>>; 2]> {
        let samples = slice(&samples)?;
        let found = run(py, || voice::pitch(samples, sample_rate, floor, ceiling))?;
        Ok([found.frequencies, found.periodicity].map(|values| PyArray1::from_vec(py, values)))
    }

    #[pymodule_export]
    const MAX_PRAAT_SAMPLES: usize = voice::MAX_SAMPLES;

    #[pyfunction]
    fn resample_like_praat<'py>(
        py: Python<'py>,
        samples: PyReadonlyArray1<'py, f32>,
        step: f64,
        length: usize,
    ) -> PyResult<Bound<'py, PyArray1<f32>>> {
        let samples = slice(&samples)?;
        Ok(PyArray1::from_vec(py, run(py, || voice::resample_like_praat(samples, step, length))?))
    }

    #[pyfunction]
    fn formants<'py>(
        py: Python<'py>,
        analysis: Analysis<'py>,
    ) -> PyResult<Vec<Bound<'py, PyArray2<f32>>>> {
        let Analysis { sample_rate, rate, delay, preemphasis, remove_mean, .. } = analysis;
        let Analysis { n_formants: count, min_frequency, max_bandwidth, min_gap, .. } = analysis;
        let (starts, window) = (slice(&analysis.starts)?, slice(&analysis.window)?);
        let frames = Frames { rate, delay, starts, window, preemphasis, remove_mean };
        let selection = Selection { count, min_frequency, max_bandwidth, min_gap };
        let model = match &analysis.order {
            Order::Adaptive(f0) => Model::Adaptive(slice(f0)?),
            Order::Fixed(order) => Model::Fixed(*order),
        };
        let samples = slice(&analysis.samples)?;
        let found = run(py, || voice::formants(samples, sample_rate, &frames, model, &selection))?;
        let columns = [found.frequencies, found.bandwidths, found.intensities];
        Ok(columns.into_iter().map(|values| values.into_pyarray(py)).collect())
    }
}
