//! Bindings of `voxtrace_core::spectral`.

use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod spectral {
    use std::ops::{AddAssign, Mul};

    use numpy::{
        Element, IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2,
        PyReadonlyArray3, PyReadwriteArray1, PyReadwriteArray2, PyReadwriteArray3,
    };
    use pyo3::prelude::*;
    use voxtrace_core::spectral::{
        self, Analysis, Conditioning, Energy, FilterBank, Grid, Logarithm, Measure,
    };

    use crate::convert::{channels, run, slice, to_python, view, view_mut};

    #[pyclass(frozen)]
    struct Features(spectral::Features);

    fn filter_bank(weights: Option<PyReadonlyArray2<f32>>) -> PyResult<Option<FilterBank>> {
        weights.map(|weights| Ok(FilterBank::new(view(&weights)?))).transpose()
    }

    #[pymethods]
    impl Features {
        #[new]
        #[pyo3(signature = (
            window, hop, size, *, first=0, signal_preemphasis=0.0, remove_mean=false,
            frame_preemphasis=0.0, exponent=2.0, bank=None, raw_energy=None, floor=None,
            silence=0.0, projection=None, shape=None,
        ))]
        #[expect(clippy::too_many_arguments, reason = "they are keywords in Python")]
        fn new(
            window: PyReadonlyArray1<f32>,
            hop: usize,
            size: usize,
            first: isize,
            signal_preemphasis: f64,
            remove_mean: bool,
            frame_preemphasis: f32,
            exponent: f32,
            bank: Option<PyReadonlyArray2<f32>>,
            raw_energy: Option<bool>,
            floor: Option<f32>,
            silence: f32,
            projection: Option<PyReadonlyArray2<f32>>,
            shape: Option<PyRef<Shape>>,
        ) -> PyResult<Self> {
            let conditioning = Conditioning { signal_preemphasis, remove_mean, frame_preemphasis };
            let analysis = Analysis::new(slice(&window)?.to_vec(), hop, first, size, conditioning);
            Ok(Self(spectral::Features {
                analysis: analysis.map_err(to_python)?,
                exponent,
                bank: filter_bank(bank)?,
                energy: raw_energy.map(|raw| if raw { Energy::Raw } else { Energy::Windowed }),
                logarithm: floor.map(|floor| Logarithm { floor, silence }),
                projection: filter_bank(projection)?,
                shape: shape.map(|shape| shape.0.clone()),
            }))
        }

        #[getter]
        fn width(&self) -> usize {
            self.0.width()
        }

        fn compute(
            &self,
            py: Python<'_>,
            samples: PyReadonlyArray2<f32>,
            mut out: PyReadwriteArray3<f32>,
        ) -> PyResult<()> {
            let (channels, out) = (channels(&samples)?, out.as_slice_mut()?);
            run(py, || self.0.compute_channels(&channels, out))
        }

        fn transform(
            &self,
            py: Python<'_>,
            samples: PyReadonlyArray2<f32>,
            mut out: PyReadwriteArray3<f32>,
        ) -> PyResult<()> {
            let (channels, out) = (channels(&samples)?, out.as_slice_mut()?);
            run(py, || spectral::stft(&self.0.analysis, &channels, out))
        }
    }

    #[pyclass(frozen)]
    struct Shape(spectral::Shape);

    #[pymethods]
    impl Shape {
        #[staticmethod]
        fn centroid(frequencies: Vec<f32>) -> Self {
            Self(spectral::Shape { measure: Measure::Centroid, frequencies })
        }

        #[staticmethod]
        fn bandwidth(frequencies: Vec<f32>, order: f32, normalised: bool) -> Self {
            Self(spectral::Shape { measure: Measure::Bandwidth { order, normalised }, frequencies })
        }

        #[staticmethod]
        fn rolloff(frequencies: Vec<f32>, share: f32) -> Self {
            Self(spectral::Shape { measure: Measure::Rolloff(share), frequencies })
        }

        #[staticmethod]
        fn flatness(frequencies: Vec<f32>, power: f32, floor: f32) -> Self {
            Self(spectral::Shape { measure: Measure::Flatness { power, floor }, frequencies })
        }

        fn of_frames<'py>(
            &self,
            spectra: PyReadonlyArray2<'py, f32>,
        ) -> PyResult<Bound<'py, PyArray1<f32>>> {
            let (py, spectra) = (spectra.py(), view(&spectra)?);
            Ok(run(py, || self.0.of_frames(spectra))?.into_pyarray(py))
        }
    }

    #[pyfunction]
    fn istft(
        spectra: PyReadonlyArray2<f32>,
        window: PyReadonlyArray1<f32>,
        hop: usize,
        skip: usize,
        mut out: PyReadwriteArray1<f32>,
    ) -> PyResult<()> {
        let (py, spectra, window) = (spectra.py(), view(&spectra)?, slice(&window)?);
        let out = out.as_slice_mut()?;
        run(py, || spectral::istft(spectra, window, hop, skip, out))
    }

    #[pyfunction]
    fn floored_cepstra(
        powers: PyReadonlyArray2<f32>,
        floor: f32,
        basis: PyReadonlyArray2<f32>,
        mut out: PyReadwriteArray2<f32>,
    ) -> PyResult<()> {
        let (py, powers, basis) = (powers.py(), view(&powers)?, view(&basis)?);
        let out = view_mut(&mut out)?;
        run(py, || spectral::floored_cepstra(powers, floor, basis, out))
    }

    #[pyfunction]
    fn frame_powers<'py>(
        samples: PyReadonlyArray1<'py, f32>,
        starts: PyReadonlyArray1<i64>,
        window: PyReadonlyArray1<f32>,
        remove_mean: bool,
    ) -> PyResult<Bound<'py, PyArray1<f32>>> {
        let (py, samples) = (samples.py(), slice(&samples)?);
        let (starts, window) = (slice(&starts)?, slice(&window)?);
        Ok(run(py, || spectral::frame_powers(samples, starts, window, remove_mean))?
            .into_pyarray(py))
    }

    #[pyfunction]
    fn triangles<'py>(
        py: Python<'py>,
        edges: PyReadonlyArray1<f64>,
        bins: PyReadonlyArray1<f64>,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        Ok(spectral::triangles(slice(&edges)?, slice(&bins)?).into_pyarray(py))
    }

    #[pyfunction]
    fn detect_speech<'py>(
        py: Python<'py>,
        samples: PyReadonlyArray1<f32>,
        length: usize,
        hop: usize,
        count: usize,
        margin_db: f32,
        range_db: f32,
    ) -> PyResult<Bound<'py, PyArray1<bool>>> {
        let (samples, grid) = (slice(&samples)?, Grid { length, hop, first: 0 });
        let speech = run(py, || spectral::detect_speech(samples, grid, count, margin_db, range_db));
        Ok(PyArray1::from_vec(py, speech?))
    }

    fn filter_typed<T>(
        values: PyReadonlyArray3<T>,
        taps: &Bound<'_, PyAny>,
        out: &Bound<'_, PyAny>,
    ) -> PyResult<()>
    where
        T: Element + Copy + Default + AddAssign + Mul<Output = T>,
    {
        let py = values.py();
        let (taps, mut out): (PyReadonlyArray1<T>, PyReadwriteArray3<T>) =
            (taps.extract()?, out.extract()?);
        let (values, taps, out) = (view(&values)?, slice(&taps)?, view_mut(&mut out)?);
        run(py, || spectral::filter_frames(values, taps, out))
    }

    #[pyfunction]
    fn filter_frames(
        values: &Bound<'_, PyAny>,
        taps: &Bound<'_, PyAny>,
        out: &Bound<'_, PyAny>,
    ) -> PyResult<()> {
        match values.extract() {
            Ok(floats) => filter_typed::<f32>(floats, taps, out),
            Err(_) => filter_typed::<f64>(values.extract()?, taps, out),
        }
    }

    #[pyfunction]
    fn normalize(
        py: Python<'_>,
        values: PyReadonlyArray2<f32>,
        scale: bool,
        mut out: PyReadwriteArray2<f32>,
    ) -> PyResult<()> {
        let (values, out) = (view(&values)?, view_mut(&mut out)?);
        run(py, || spectral::normalize(values, scale, out))
    }
}
