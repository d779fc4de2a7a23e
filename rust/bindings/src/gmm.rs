//! Bindings of `voxtrace_core::gmm`.

use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod gmm {
    use numpy::ndarray::ArrayView2;
    use numpy::{Element, IntoPyArray, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArrayDyn};
    use pyo3::IntoPyObjectExt;
    use pyo3::prelude::*;
    use voxtrace_core::gmm::{self, Mixture, Real};

    use crate::convert::{run, slice, to_python, view};

    type Any<'py> = Bound<'py, PyAny>;

    enum Model {
        Single(Mixture<f32>),
        Double(Mixture<f64>),
    }

    /// Runs `$body` on the model, with `$frames` as a view of the model's float type.
    macro_rules! with_frames {
        ($packed:expr, $model:ident, $frames:ident => $body:expr) => {
            match &$packed.0 {
                Model::Single($model) => with_frames!(f32, $frames, $body),
                Model::Double($model) => with_frames!(f64, $frames, $body),
            }
        };
        ($float:ty, $frames:ident, $body:expr) => {{
            let array: PyReadonlyArray2<$float> = $frames.extract()?;
            let $frames = view(&array)?;
            $body
        }};
    }

    fn mixture<T: Real + Element>(
        weights: PyReadonlyArray1<T>,
        means: &Any,
        variances: &Any,
    ) -> PyResult<Mixture<T>> {
        let (means, variances) = (means.extract()?, variances.extract()?);
        let [means, variances]: [PyReadonlyArray2<T>; 2] = [means, variances];
        Mixture::new(slice(&weights)?, view(&means)?, view(&variances)?).map_err(to_python)
    }

    fn centres<T: Real + Element>(means: PyReadonlyArray2<T>) -> PyResult<Mixture<T>> {
        Mixture::centres(view(&means)?).map_err(to_python)
    }

    #[pyclass]
    struct Shortlists(gmm::Shortlists);

    #[pymethods]
    impl Shortlists {
        #[new]
        fn new(frames: usize, components: usize, reach: f64) -> PyResult<Self> {
            gmm::Shortlists::new(frames, components, reach).map(Self).map_err(to_python)
        }
    }

    /// A mixture laid out for scoring.
    #[pyclass(frozen)]
    struct Packed(Model);

    #[pymethods]
    impl Packed {
        #[new]
        fn new(weights: &Any, means: &Any, variances: &Any) -> PyResult<Self> {
            Ok(Self(match weights.extract() {
                Ok(weights) => Model::Single(mixture(weights, means, variances)?),
                _ => Model::Double(mixture(weights.extract()?, means, variances)?),
            }))
        }

        #[staticmethod]
        fn centres(means: &Any) -> PyResult<Self> {
            Ok(Self(match means.extract() {
                Ok(means) => Model::Single(centres(means)?),
                _ => Model::Double(centres(means.extract()?)?),
            }))
        }

        #[pyo3(signature = (frames, second_order, pruning=None))]
        fn statistics<'py>(
            &self,
            frames: &Any<'py>,
            second_order: bool,
            mut pruning: Option<(PyRefMut<Shortlists>, PyReadonlyArray1<bool>)>,
        ) -> PyResult<Any<'py>> {
            let pruning = match &mut pruning {
                Some((lists, moved)) => Some((&mut lists.0, slice(moved)?)),
                None => None,
            };
            let py = frames.py();
            let sums = with_frames!(self, model, frames => run(py, || match pruning {
                Some((lists, moved)) => model.pruned_statistics(frames, second_order, lists, moved),
                None => model.statistics(frames, second_order),
            })?);
            let second = second_order.then(|| sums.second.into_pyarray(py));
            let (counts, first) = (sums.counts.into_pyarray(py), sums.first.into_pyarray(py));
            (counts, first, second, sums.log_likelihood).into_bound_py_any(py)
        }

        fn log_likelihoods(&self, frames: &Any, out: &Any) -> PyResult<()> {
            with_frames!(self, model, frames => fill(out, |out| model.log_likelihoods(frames, out)))
        }

        fn posteriors(&self, frames: &Any, out: &Any) -> PyResult<()> {
            with_frames!(self, model, frames => fill(out, |out| model.posteriors(frames, out)))
        }

        fn labels(&self, frames: &Any, out: &Any) -> PyResult<()> {
            with_frames!(self, model, frames => fill(out, |out| model.labels(frames, out)))
        }
    }

    fn fill<R: Element>(
        out: &Any,
        work: impl FnOnce(&mut [R]) -> voxtrace_core::Result<()> + Send,
    ) -> PyResult<()> {
        let mut array: PyReadwriteArrayDyn<R> = out.extract()?;
        let values = array.as_slice_mut()?;
        run(out.py(), || work(values))
    }

    fn seed<T: Real + Element>(
        frames: PyReadonlyArray2<T>,
        first: usize,
        draws: ArrayView2<f64>,
    ) -> PyResult<Vec<usize>> {
        let (py, frames) = (frames.py(), view(&frames)?);
        run(py, || gmm::seed_centres(frames, first, draws))
    }

    #[pyfunction]
    fn seed_centres(
        frames: &Any,
        first: usize,
        draws: PyReadonlyArray2<f64>,
    ) -> PyResult<Vec<usize>> {
        let draws = view(&draws)?;
        match frames.extract() {
            Ok(frames) => seed::<f32>(frames, first, draws),
            _ => seed::<f64>(frames.extract()?, first, draws),
        }
    }
}
