//! The arithmetic of voxtrace, free of Python.
//!
//! `simd` and `parallel` sit below everything. `spectral` and `voice` build on `signal`, and
//! `periods` on those; `gmm`, `kernel` and `copies` stand alone. `matrices` builds on `kernel`, and
//! serves `hmm`, `clustering`, `network`, `nuisance` and `speech`.

pub mod clustering;
pub mod copies;
mod error;
pub mod flac;
pub mod gmm;
pub mod hmm;
pub mod kernel;
mod layout;
pub mod matrices;
pub mod network;
pub mod nuisance;
pub mod parallel;
pub mod periods;
pub mod signal;
pub mod simd;
pub mod spectral;
pub mod speech;
pub mod voice;

pub use error::{Error, Result};
