//! The arithmetic of voxtrace, free of Python.
//!
//! `simd` and `parallel` sit below everything. `spectral` and `voice` build on `signal`, and
//! `periods` on those; `gmm`, `hmm`, `kernel` and `copies` stand alone.

pub mod copies;
mod error;
pub mod gmm;
pub mod hmm;
pub mod kernel;
mod layout;
pub mod parallel;
pub mod periods;
pub mod signal;
pub mod simd;
pub mod spectral;
pub mod voice;

pub use error::{Error, Result};
