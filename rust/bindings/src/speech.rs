//! Bindings of `voxtrace_core::speech`. What takes only microseconds keeps the GIL, since getting
//! it back takes longer.

use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod speech {
    use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
    use pyo3::prelude::*;
    use voxtrace_core::matrices;
    use voxtrace_core::speech::{self, Pauses, Scene, SceneBanks, WhineFinder};

    use crate::convert::{
        InputError, channels, from_indices, indices, run, slice, to_python, view,
    };

    #[pymodule_export]
    const F0_UNIT: f32 = speech::F0_UNIT;
    #[pymodule_export]
    const LEVEL_UNIT: f32 = speech::LEVEL_UNIT;
    #[pymodule_export]
    const SHIFT_UNIT: f32 = speech::SHIFT_UNIT;
    #[pymodule_export]
    const LOG_WEIGHTS: (f32, f32) = speech::LOG_WEIGHTS;
    #[pymodule_export]
    const N_TRACES: usize = voxtrace_core::voice::TRACES;

    type Flags<'py> = Bound<'py, PyArray1<bool>>;
    type Floats<'py> = Bound<'py, PyArray1<f32>>;
    type Matrix<'py> = Bound<'py, PyArray2<f32>>;

    #[derive(FromPyObject)]
    struct Passage<'py> {
        spectra: PyReadonlyArray2<'py, f32>,
        background: PyReadonlyArray1<'py, f32>,
        frames: PyReadonlyArray1<'py, isize>,
        power: PyReadonlyArray2<'py, f32>,
        f0: PyReadonlyArray1<'py, f32>,
        periodicity: PyReadonlyArray1<'py, f32>,
    }

    impl<'py> Passage<'py> {
        /// Runs a stage with the GIL released.
        fn run<T: Send>(
            &self,
            stage: impl FnOnce(&speech::Passage) -> voxtrace_core::Result<T> + Send,
        ) -> PyResult<T> {
            let passage = speech::Passage {
                spectra: view(&self.spectra)?,
                background: view(&self.background)?,
                frames: indices(&self.frames)?,
                power: view(&self.power)?,
                f0: slice(&self.f0)?,
                periodicity: slice(&self.periodicity)?,
            };
            run(self.f0.py(), || passage.check().and_then(|()| stage(&passage)))
        }

        /// The same, for one that gives a row for each frame.
        fn rows(
            &self,
            stage: impl FnOnce(&speech::Passage) -> voxtrace_core::Result<matrices::Matrix> + Send,
        ) -> PyResult<Matrix<'py>> {
            Ok(self.run(stage)?.into_pyarray(self.f0.py()))
        }
    }

    #[derive(FromPyObject)]
    struct Denoising {
        kept: f32,
        restored: f32,
        frame_floor: f32,
        voice_reach: usize,
    }

    #[derive(FromPyObject)]
    struct CepstralView {
        floor: f32,
        least_power: f32,
        delta_orders: usize,
        pauses: String,
        denoising: Option<Denoising>,
    }

    #[derive(FromPyObject)]
    struct FrameFeatures {
        band_floor: f32,
        overall_floor: f32,
        movement_reach: usize,
    }

    #[pyfunction]
    fn cepstral_view<'py>(
        passage: Passage<'py>,
        settings: CepstralView,
        bank: PyReadonlyArray2<f32>,
        basis: PyReadonlyArray2<f32>,
        delta_taps: PyReadonlyArray1<f32>,
    ) -> PyResult<Matrix<'py>> {
        let CepstralView { floor, least_power, delta_orders, pauses, denoising } = settings;
        let pauses = match (denoising, pauses.as_str()) {
            (Some(Denoising { kept, restored, frame_floor, voice_reach }), _) => {
                Pauses::Denoised(speech::Denoising { kept, restored, frame_floor, voice_reach })
            }
            (None, "cut first") => Pauses::CutFirst,
            (None, "cut last") => Pauses::CutLast,
            (None, "kept") => Pauses::Kept,
            (None, other) => {
                return Err(InputError::new_err(format!("pauses cannot be {other:?}")));
            }
        };
        let (bank, basis, delta_taps) = (view(&bank)?, view(&basis)?, slice(&delta_taps)?);
        let stage = speech::CepstralView {
            bank,
            basis,
            floor,
            least_power,
            delta_orders,
            delta_taps,
            pauses,
        };
        passage.rows(|passage| stage.frames(passage))
    }

    #[pyfunction]
    fn spectral_view<'py>(
        passage: Passage<'py>,
        bank: PyReadonlyArray2<f32>,
        floor: f32,
        level_reach: usize,
        semitones: f32,
    ) -> PyResult<Matrix<'py>> {
        let stage = speech::SpectralView { bank: view(&bank)?, floor, level_reach };
        passage.rows(|passage| stage.frames(passage, semitones))
    }

    #[pyfunction]
    fn frame_features<'py>(
        passage: Passage<'py>,
        settings: FrameFeatures,
        bank: PyReadonlyArray2<f32>,
        shapes: PyReadonlyArray2<f32>,
        harmonics: PyReadonlyArray1<f32>,
    ) -> PyResult<Matrix<'py>> {
        let stage = speech::FrameFeatures {
            bank: view(&bank)?,
            band_floor: settings.band_floor,
            overall_floor: settings.overall_floor,
            shapes: view(&shapes)?,
            movement_reach: settings.movement_reach,
            harmonics: slice(&harmonics)?,
        };
        passage.rows(|passage| stage.frames(passage))
    }

    #[pyfunction]
    fn seam_features<'py>(
        passage: Passage<'py>,
        traces: PyReadonlyArray2<f32>,
        edges: Vec<usize>,
    ) -> PyResult<Matrix<'py>> {
        let traces = view(&traces)?;
        passage.rows(|passage| speech::seam_features(passage, traces, &edges))
    }

    #[pyfunction]
    fn frame_traces<'py>(
        passage: Passage<'py>,
        samples: PyReadonlyArray1<f32>,
        sample_rate: f64,
        frame_ms: f64,
        hop_ms: f64,
    ) -> PyResult<Matrix<'py>> {
        let framing = speech::Framing { sample_rate, frame_ms, hop_ms };
        let samples = slice(&samples)?;
        passage.rows(|passage| speech::frame_traces(passage, samples, &framing))
    }

    #[pyfunction]
    fn copy_shares(traces: PyReadonlyArray2<f32>) -> PyResult<[f64; 2]> {
        speech::copy_shares(view(&traces)?).map_err(to_python)
    }

    #[pyfunction]
    fn seam_tracks<'py>(
        outputs: PyReadonlyArray2<'py, f32>,
        prior: f32,
        frames: PyReadonlyArray1<isize>,
    ) -> PyResult<Matrix<'py>> {
        let tracks = speech::seam_tracks(view(&outputs)?, prior, &indices(&frames)?);
        Ok(tracks.map_err(to_python)?.into_pyarray(outputs.py()))
    }

    #[pyfunction]
    fn votes(outputs: PyReadonlyArray2<'_, f32>) -> PyResult<Matrix<'_>> {
        let votes = speech::votes(view(&outputs)?.to_owned());
        Ok(votes.map_err(to_python)?.into_pyarray(outputs.py()))
    }

    #[pyfunction]
    fn steps<'py>(
        frames: PyReadonlyArray1<'py, isize>,
        length: usize,
        pause: usize,
    ) -> PyResult<(Bound<'py, PyArray1<isize>>, Flags<'py>)> {
        let steps = speech::steps(&indices(&frames)?, length, pause).map_err(to_python)?;
        let edges = steps.iter().flat_map(|(step, _)| [step.start, step.end]).collect();
        let after_pause = steps.iter().map(|&(_, after_pause)| after_pause);
        Ok((from_indices(frames.py(), edges), PyArray1::from_iter(frames.py(), after_pause)))
    }

    /// -1 stands for none.
    #[pyfunction]
    fn nearest_speech<'py>(
        frames: PyReadonlyArray1<'py, isize>,
        length: usize,
        margin: usize,
        longest_pause: usize,
    ) -> PyResult<Bound<'py, PyArray1<isize>>> {
        let places = speech::nearest_speech(&indices(&frames)?, length, margin, longest_pause);
        let places = places.map_err(to_python)?.into_iter();
        Ok(PyArray1::from_iter(frames.py(), places.map(|place| place.map_or(-1, |x| x as isize))))
    }

    #[pyfunction]
    fn reach(speech: PyReadonlyArray1<f64>, pause: PyReadonlyArray1<f64>) -> PyResult<usize> {
        speech::reach(slice(&speech)?, slice(&pause)?).map_err(to_python)
    }

    #[pyfunction]
    fn cliff(speech: PyReadonlyArray1<f64>, bin_hz: f64) -> PyResult<Option<usize>> {
        Ok(speech::cliff(slice(&speech)?, bin_hz))
    }

    #[pyfunction]
    fn extremes(samples: PyReadonlyArray1<f32>) -> PyResult<[f32; 2]> {
        let (py, samples) = (samples.py(), slice(&samples)?);
        Ok(py.detach(|| speech::extremes(samples)))
    }

    #[pyfunction]
    fn peaks(
        block: PyReadonlyArray2<f32>,
        tolerance: f32,
    ) -> PyResult<Vec<([f32; 2], [usize; 2])>> {
        let (py, channels) = (block.py(), channels(&block)?);
        Ok(py.detach(|| channels.iter().map(|x| speech::peaks(x, tolerance)).collect()))
    }

    #[pyfunction]
    fn first_move(samples: PyReadonlyArray1<f32>) -> PyResult<Option<usize>> {
        let (py, samples) = (samples.py(), slice(&samples)?);
        Ok(py.detach(|| speech::first_move(samples)))
    }

    #[pyfunction]
    fn rhythm(track: PyReadonlyArray1<f32>, hop_ms: f64) -> PyResult<f32> {
        let (py, track) = (track.py(), slice(&track)?);
        run(py, || speech::rhythm(track, hop_ms))
    }

    #[pyfunction]
    fn scene<'py>(
        passage: Passage<'py>,
        band: (usize, usize),
        decay: PyReadonlyArray2<f32>,
        pattern: PyReadonlyArray2<f32>,
        shapes: PyReadonlyArray2<f32>,
    ) -> PyResult<([Floats<'py>; 5], f32)> {
        let (decay, pattern, shapes) = (view(&decay)?, view(&pattern)?, view(&shapes)?);
        let banks = SceneBanks { band: band.0..band.1, decay, pattern, shapes };
        let Scene { pauses, quiet, gaps, long_term, patterns, fall_db } =
            passage.run(|passage| Scene::of(passage, &banks))?;
        let arrays = [pauses, quiet, gaps, long_term, patterns];
        Ok((arrays.map(|values| values.into_pyarray(passage.f0.py())), fall_db))
    }

    #[pyfunction]
    fn voice_likeness(passage: Passage, bank: PyReadonlyArray2<f32>) -> PyResult<[f32; 3]> {
        let bank = view(&bank)?;
        passage.run(|passage| speech::voice_likeness(passage, bank))
    }

    #[pyfunction]
    fn quietest_mean<'py>(
        power: PyReadonlyArray2<'py, f32>,
        weights: PyReadonlyArray1<f32>,
        silence: f32,
        one_in: usize,
    ) -> PyResult<Floats<'py>> {
        let (py, power, weights) = (power.py(), view(&power)?, slice(&weights)?);
        Ok(run(py, || speech::quietest_mean(power, weights, silence, one_in))?.into_pyarray(py))
    }

    #[pyfunction]
    fn textures<'py>(
        power: PyReadonlyArray2<'py, f32>,
        cell_frames: usize,
    ) -> PyResult<(Matrix<'py>, Floats<'py>)> {
        let (py, power) = (power.py(), view(&power)?);
        let (measures, levels) = run(py, || speech::textures(power, cell_frames))?;
        Ok((measures.into_pyarray(py), levels.into_pyarray(py)))
    }

    #[pyfunction]
    fn whines<'py>(
        power: PyReadonlyArray2<'py, f32>,
        reach: usize,
        ratios: [f32; 3],
    ) -> PyResult<Bound<'py, PyArray1<isize>>> {
        let (py, power, [prominence, steadiness, faintest]) = (power.py(), view(&power)?, ratios);
        let finder = WhineFinder { prominence, reach, steadiness, faintest };
        Ok(from_indices(py, run(py, || finder.bins(power))?))
    }

    #[pyfunction]
    fn is_call(
        power: PyReadonlyArray2<f32>,
        bin_hz: f64,
        emptiness: f32,
        mirroring: f32,
    ) -> PyResult<bool> {
        let (py, power) = (power.py(), view(&power)?);
        run(py, || speech::is_call(power, bin_hz, emptiness, mirroring))
    }

    #[pyfunction]
    fn steady_tones<'py>(
        f0: PyReadonlyArray1<'py, f32>,
        kinds: Vec<(usize, f32)>,
    ) -> PyResult<Flags<'py>> {
        Ok(speech::steady_tones(slice(&f0)?, &kinds).map_err(to_python)?.into_pyarray(f0.py()))
    }

    #[pyfunction]
    fn near<'py>(flags: PyReadonlyArray1<'py, bool>, reach: usize) -> PyResult<Flags<'py>> {
        Ok(matrices::near(slice(&flags)?.iter().copied(), reach).into_pyarray(flags.py()))
    }

    #[pyfunction]
    fn quantile(values: PyReadonlyArray1<f32>, share: f64) -> PyResult<f32> {
        Ok(matrices::quantile(slice(&values)?.iter().copied(), share))
    }
}
