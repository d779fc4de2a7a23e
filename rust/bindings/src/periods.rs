//! Bindings of `voxtrace_core::periods`.

use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod periods {
    use numpy::ndarray::Array3;
    use numpy::{
        IntoPyArray, PyArray1, PyArray3, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2,
    };
    use pyo3::prelude::*;
    use voxtrace_core::periods::{self, Contour, Correlation, PitchStates, Priors};

    use crate::convert::{InputError, channels, run, slice, to_python};

    type Values<'py, T> = Bound<'py, PyArray1<T>>;

    #[pyclass(frozen)]
    struct Yin(periods::Yin);

    #[derive(FromPyObject)]
    struct PitchModel<'py> {
        thresholds: PyReadonlyArray1<'py, f64>,
        decay: f64,
        no_trough: f64,
        longest_period: f64,
        bins_per_octave: f64,
        bins: usize,
        steps: PyReadonlyArray1<'py, f64>,
        switch: f64,
    }

    #[pymethods]
    impl Yin {
        #[new]
        fn new(length: usize, shortest: usize, longest: usize) -> PyResult<Self> {
            periods::Yin::new(length, shortest, longest).map(Self).map_err(to_python)
        }

        fn periods<'py>(
            &self,
            samples: PyReadonlyArray1<'py, f32>,
            starts: PyReadonlyArray1<i64>,
            threshold: f32,
        ) -> PyResult<Values<'py, f64>> {
            let (py, samples, starts) = (samples.py(), slice(&samples)?, slice(&starts)?);
            Ok(run(py, || self.0.periods(samples, starts, threshold))?.into_pyarray(py))
        }

        fn track<'py>(
            &self,
            samples: PyReadonlyArray1<'py, f32>,
            starts: PyReadonlyArray1<i64>,
            model: PitchModel,
        ) -> PyResult<(Values<'py, usize>, Values<'py, f64>)> {
            let (py, samples, starts) = (samples.py(), slice(&samples)?, slice(&starts)?);
            let PitchModel {
                decay, no_trough, longest_period, bins_per_octave, bins, switch, ..
            } = model;
            let priors = Priors { thresholds: slice(&model.thresholds)?, decay, no_trough };
            let steps = slice(&model.steps)?;
            let states = PitchStates { longest_period, bins_per_octave, bins, steps, switch };
            let track = run(py, || self.0.track(samples, starts, &priors, &states))?;
            Ok((track.states.into_pyarray(py), track.voiced_probabilities.into_pyarray(py)))
        }
    }

    #[derive(FromPyObject)]
    enum Frame {
        Length(usize),
        Windowed(Vec<f32>, Vec<f32>),
    }

    #[derive(FromPyObject)]
    struct Costs {
        ceiling: f32,
        time_step: f32,
        silence_threshold: f32,
        voicing_threshold: f32,
        octave_cost: f32,
        octave_jump_cost: f32,
        voiced_unvoiced_cost: f32,
    }

    #[pyclass(frozen)]
    struct Periodicity(periods::Periodicity);

    #[pymethods]
    impl Periodicity {
        #[new]
        fn new(
            frame: Frame,
            sample_rate: f32,
            period: usize,
            last_lag: usize,
            depth: usize,
        ) -> PyResult<Self> {
            let correlation = match frame {
                Frame::Length(length) => Correlation::Cross { length },
                Frame::Windowed(window, own) => Correlation::Auto { window, own },
            };
            let plan = periods::Periodicity::new(correlation, sample_rate, period, last_lag, depth);
            plan.map(Self).map_err(to_python)
        }

        fn track<'py>(
            &self,
            samples: PyReadonlyArray2<'py, f32>,
            centres: PyReadonlyArray1<i64>,
            starts: PyReadonlyArray1<i64>,
            count: usize,
            costs: Costs,
        ) -> PyResult<(Bound<'py, PyArray3<f32>>, Values<'py, f32>)> {
            let costs = periods::Costs {
                ceiling: costs.ceiling,
                time_step: costs.time_step,
                silence_threshold: costs.silence_threshold,
                voicing_threshold: costs.voicing_threshold,
                octave_cost: costs.octave_cost,
                octave_jump_cost: costs.octave_jump_cost,
                voiced_unvoiced_cost: costs.voiced_unvoiced_cost,
            };
            let (py, samples) = (samples.py(), channels(&samples)?);
            let places = [slice(&centres)?, slice(&starts)?];
            let found = run(py, || self.0.track(&samples, places, count, &costs))?;
            let pairs = found.table.into_raw_vec_and_offset().0.into_flattened();
            let table = Array3::from_shape_vec((places[0].len(), count, 2), pairs);
            let table = table.expect("a pair for each frame and candidate");
            Ok((table.into_pyarray(py), found.intensities.into_pyarray(py)))
        }
    }

    /// A view of one value for each frame, from `start` to `end` seconds. It reads them in place.
    #[pyclass(frozen)]
    struct Frames {
        values: Py<PyArray1<f64>>,
        start: f64,
        end: f64,
        step: f64,
        first: f64,
    }

    #[pymethods]
    impl Frames {
        #[new]
        fn new(values: Py<PyArray1<f64>>, start: f64, end: f64, step: f64, first: f64) -> Self {
            Self { values, start, end, step, first }
        }

        fn at(&self, py: Python<'_>, time: &Bound<'_, PyAny>) -> PyResult<f64> {
            let wrong = |_| InputError::new_err(format!("time must be a number, not {time:?}"));
            let time: f64 = time.extract().map_err(wrong)?;
            let frame =
                |number: usize| self.values.bind(py).get_owned(number).filter(|x| !x.is_nan());
            let found = periods::between_frames((time - self.first) / self.step, frame);
            Ok(found.filter(|_| (self.start..=self.end).contains(&time)).unwrap_or(f64::NAN))
        }
    }

    #[pyfunction]
    fn pulses<'py>(
        samples: PyReadonlyArray2<'py, f32>,
        frequencies: PyReadonlyArray1<f64>,
        first: f64,
        step: f64,
    ) -> PyResult<Values<'py, f64>> {
        let (py, samples) = (samples.py(), channels(&samples)?);
        let contour = Contour { frequencies: slice(&frequencies)?, first, step };
        Ok(run(py, || periods::pulses(&samples, &contour))?.into_pyarray(py))
    }

    #[pyfunction]
    fn pulse_amplitudes<'py>(
        samples: PyReadonlyArray1<'py, f32>,
        places: PyReadonlyArray1<f64>,
    ) -> PyResult<Values<'py, f64>> {
        let (py, samples, places) = (samples.py(), slice(&samples)?, slice(&places)?);
        Ok(run(py, || Ok(periods::pulse_amplitudes(samples, places)))?.into_pyarray(py))
    }
}
