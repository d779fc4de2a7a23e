//! Bindings of `voxtrace_core::speech::posterior`. Most take a microsecond, and so keep the GIL.

use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod posterior {
    use numpy::{
        IntoPyArray, PyArray1, PyArray2, PyArray3, PyReadonlyArray1, PyReadonlyArray2,
        PyReadonlyArray3,
    };
    use pyo3::prelude::*;
    use voxtrace_core::speech::posterior::{self, OneSlider};

    use crate::convert::{to_python, view};

    #[pymodule_export]
    const NATURAL: usize = posterior::NATURAL;
    #[pymodule_export]
    const STEPS_PER_SEMITONE: usize = posterior::STEPS_PER_SEMITONE;

    type Masses<'py> = Bound<'py, PyArray2<f64>>;

    #[derive(FromPyObject)]
    struct Posterior<'py> {
        natural: PyReadonlyArray1<'py, f64>,
        disguised: PyReadonlyArray2<'py, f64>,
        evidence: PyReadonlyArray2<'py, f64>,
        apart: PyReadonlyArray3<'py, f64>,
    }

    impl Posterior<'_> {
        fn borrowed(&self) -> PyResult<posterior::Posterior<'_>> {
            Ok(posterior::Posterior {
                natural: view(&self.natural)?,
                disguised: view(&self.disguised)?,
                evidence: view(&self.evidence)?,
                apart: view(&self.apart)?,
            })
        }
    }

    #[pyfunction]
    fn student(
        py: Python<'_>,
        centres: [f64; 2],
        scales: [f64; 2],
        freedom: f64,
        shares: [f64; 2],
    ) -> Masses<'_> {
        py.detach(|| posterior::student(centres, scales, freedom, shares)).into_pyarray(py)
    }

    #[pyfunction]
    fn by_sex(masses: PyReadonlyArray2<f64>) -> PyResult<Vec<f64>> {
        Ok(posterior::by_sex(view(&masses)?).to_vec())
    }

    #[pyfunction]
    fn quantiles(masses: PyReadonlyArray2<f64>, shares: Vec<f64>) -> PyResult<Vec<f64>> {
        posterior::quantiles(view(&masses)?, &shares).map_err(to_python)
    }

    #[pyfunction]
    fn one_slider<'py>(
        voice: PyReadonlyArray2<'py, f64>,
        weights: PyReadonlyArray1<f64>,
        natural_odds: f64,
        traces: [f64; 2],
        fit: Option<PyReadonlyArray1<f64>>,
    ) -> PyResult<(Bound<'py, PyArray1<f64>>, Masses<'py>, Masses<'py>)> {
        let (py, weights, fit) = (voice.py(), view(&weights)?, fit.as_ref().map(view).transpose()?);
        let slider = OneSlider { weights, natural_odds, traces, fit };
        let (natural, disguised, evidence) = slider.posterior(view(&voice)?).map_err(to_python)?;
        Ok((natural.into_pyarray(py), disguised.into_pyarray(py), evidence.into_pyarray(py)))
    }

    #[pyfunction]
    fn two_sliders<'py>(
        formants: PyReadonlyArray2<'py, f64>,
        f0: PyReadonlyArray2<'py, f64>,
        sexes: [f64; 2],
    ) -> PyResult<Bound<'py, PyArray3<f64>>> {
        let both = posterior::two_sliders([view(&formants)?, view(&f0)?], sexes);
        Ok(both.map_err(to_python)?.into_pyarray(f0.py()))
    }

    #[pyfunction]
    fn joint(of: Posterior<'_>, natural_odds: f64, slider: Option<usize>) -> PyResult<Masses<'_>> {
        let masses = of.borrowed()?.joint(natural_odds, slider).map_err(to_python)?;
        Ok(masses.into_pyarray(of.natural.py()))
    }

    #[pyfunction]
    fn evidence_for(of: Posterior<'_>, slider: usize) -> PyResult<Masses<'_>> {
        Ok(of.borrowed()?.evidence_for(slider).map_err(to_python)?.into_pyarray(of.natural.py()))
    }
}
