//! Bindings of `voxtrace_core::flac`.

use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod flac {
    use std::path::PathBuf;

    use numpy::PyReadwriteArray2;
    use pyo3::prelude::*;
    use voxtrace_core::flac::{self, Header};

    #[pyclass]
    struct Reader(flac::Reader);

    #[pymethods]
    impl Reader {
        #[staticmethod]
        fn open(py: Python<'_>, path: PathBuf) -> Option<Self> {
            py.detach(|| flac::Reader::open(&path).map(Self))
        }

        fn header(&self) -> (u32, usize, u32, u64) {
            let Header { sample_rate, channels, bits, frames } = self.0.header;
            (sample_rate, channels, bits, frames)
        }

        fn gap(&self) -> Option<u64> {
            self.0.gap
        }

        fn fill(&mut self, py: Python<'_>, mut out: PyReadwriteArray2<f32>) -> PyResult<bool> {
            let out = out.as_slice_mut()?;
            Ok(py.detach(|| self.0.fill(out)))
        }
    }
}
