//! Bindings of `voxtrace_core::signal`.

use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod signal {
    use numpy::{PyReadonlyArray2, PyReadwriteArray2};
    use pyo3::prelude::*;
    use voxtrace_core::signal::{self, Splicing};

    use crate::convert::{channels, run, to_python};

    #[pyfunction]
    fn resample(
        py: Python<'_>,
        samples: PyReadonlyArray2<f32>,
        step: f64,
        mut out: PyReadwriteArray2<f32>,
    ) -> PyResult<()> {
        let (channels, out) = (channels(&samples)?, out.as_slice_mut()?);
        run(py, || {
            signal::each_channel(&channels, 1, out, |row, out| signal::resample(row, step, out))
        })
    }

    #[pyfunction]
    fn disguise(
        py: Python<'_>,
        samples: PyReadonlyArray2<f32>,
        sizes: [usize; 4],
        stretched: usize,
        step: f64,
        mut out: PyReadwriteArray2<f32>,
    ) -> PyResult<()> {
        let (channels, out) = (channels(&samples)?, out.as_slice_mut()?);
        run(py, || signal::disguise(&channels, splicing(sizes), stretched, step, out))
    }

    #[pyfunction]
    fn move_envelope(
        py: Python<'_>,
        samples: PyReadonlyArray2<f32>,
        sample_rate: usize,
        size: usize,
        ratio: f64,
        mut out: PyReadwriteArray2<f32>,
    ) -> PyResult<()> {
        let (channels, out) = (channels(&samples)?, out.as_slice_mut()?);
        let work = |row: &[f32], out: &mut [f32]| {
            signal::move_envelope(row, sample_rate, size, ratio, out)
        };
        run(py, || signal::each_channel(&channels, 1, out, work))
    }

    #[pyfunction]
    fn reshape_envelope(
        py: Python<'_>,
        samples: PyReadonlyArray2<f32>,
        sample_rate: usize,
        size: usize,
        analysis: PyReadonlyArray2<f32>,
        synthesis: PyReadonlyArray2<f32>,
        mut out: PyReadwriteArray2<f32>,
    ) -> PyResult<()> {
        let (channels, out) = (channels(&samples)?, out.as_slice_mut()?);
        let map = [analysis.as_slice()?, synthesis.as_slice()?];
        let work = |row: &[f32], out: &mut [f32]| {
            signal::reshape_envelope(row, sample_rate, size, map, out)
        };
        run(py, || signal::each_channel(&channels, 1, out, work))
    }

    #[pyclass]
    struct Stretcher(signal::Stretcher);

    #[pymethods]
    impl Stretcher {
        #[new]
        fn new(
            shape: [usize; 2],
            sizes: [usize; 4],
            stretched: usize,
            step: f64,
            total: usize,
        ) -> PyResult<Self> {
            let stretcher = signal::Stretcher::new(shape, splicing(sizes), stretched, step, total);
            stretcher.map(Self).map_err(to_python)
        }

        fn needs(&self, count: usize) -> (usize, usize) {
            let input = self.0.needs(count);
            (input.start, input.end)
        }

        fn next(
            &mut self,
            py: Python<'_>,
            excerpt: PyReadonlyArray2<f32>,
            offset: usize,
            mut out: PyReadwriteArray2<f32>,
        ) -> PyResult<()> {
            let (channels, out) = (channels(&excerpt)?, out.as_slice_mut()?);
            run(py, || self.0.next(&channels, offset, out))
        }
    }

    fn splicing([sequence, seek, overlap, edge]: [usize; 4]) -> Splicing {
        Splicing { sequence, seek, overlap, edge }
    }
}
