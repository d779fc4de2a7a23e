//! `voxtrace._native`: array conversion, GIL release and error mapping. No arithmetic.

mod convert;
mod copies;
mod flac;
mod gmm;
mod hmm;
mod kernel;
mod models;
mod periods;
mod posterior;
mod signal;
mod spectral;
mod speech;
mod voice;

use std::ffi::c_int;

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use voxtrace_core::{parallel, simd};

/// Values that one parallel task checks.
const TASK_VALUES: usize = 1 << 19;

/// threadpoolctl recognises our library by this symbol.
// SAFETY: the name is prefixed with the project's, so no other library defines it.
#[unsafe(no_mangle)]
pub extern "C" fn voxtrace_threads() -> c_int {
    c_int::try_from(parallel::threads()).unwrap_or(c_int::MAX)
}

fn all_bounded<T>(values: &[T], limit: T) -> PyResult<bool>
where
    T: simd::SimdFloatElement + Sync,
{
    let parts = parallel::map(values.chunks(TASK_VALUES), || (), |(), x| simd::bounded(x, limit));
    Ok(!parts.map_err(convert::to_python)?.contains(&false))
}

#[pymodule]
mod _native {
    use super::*;

    #[pymodule_export]
    use super::{
        copies::copies, flac::flac, gmm::gmm, hmm::hmm, kernel::kernel, models::models,
        periods::periods, posterior::posterior, signal::signal, spectral::spectral, speech::speech,
        voice::voice,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(_module: &Bound<'_, PyModule>) -> PyResult<()> {
        parallel::set_interrupt_hook(convert::signal_pending);
        Ok(())
    }

    #[pyfunction]
    fn threads() -> usize {
        parallel::threads()
    }

    #[pyfunction]
    fn set_threads(count: usize) {
        parallel::set_threads(count);
    }

    #[pyfunction]
    fn work_alone() {
        parallel::work_alone();
    }

    #[pyfunction]
    fn bounded(values: &Bound<'_, PyAny>, limit: f64) -> PyResult<bool> {
        if let Ok(floats) = values.extract::<PyReadonlyArray1<f32>>() {
            return all_bounded(convert::slice(&floats)?, limit as f32);
        }
        all_bounded(convert::slice(&values.extract::<PyReadonlyArray1<f64>>()?)?, limit)
    }

    #[pyfunction]
    fn simd_level() -> &'static str {
        simd::named_level().0
    }
}
