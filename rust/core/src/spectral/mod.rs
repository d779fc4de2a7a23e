//! Short-time spectra and what is made of them: filter banks, cepstra, deltas, speech detection.
//!
//! The stages work on rows, vectors with one frame in each lane. An [`Analysis`] gives power
//! spectra, a [`FilterBank`] sums them into bands, [`Logarithm`] compresses those, and a second
//! [`FilterBank`] that holds the DCT gives cepstra. [`Features`] chains them.

mod activity;
mod bank;
mod cepstra;
mod features;
mod fourier;
mod framing;
mod levels;
mod shape;
mod spectra;
mod trajectories;

pub use activity::detect_speech;
pub use bank::{FilterBank, Logarithm, triangles};
pub use cepstra::floored_cepstra;
pub use features::{Energy, Features};
pub use fourier::{istft, stft};
pub use framing::Grid;
pub(crate) use framing::mean;
pub use levels::frame_powers;
pub use shape::{Measure, Shape};
pub use spectra::{Analysis, Conditioning};
pub use trajectories::{filter_frames, normalize};
