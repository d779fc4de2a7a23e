//! Linear prediction, formants, F0 and traces of processing.
//!
//! Frames are short and independent, so the kernels give each vector lane a frame of its own.

mod band;
pub(crate) mod correlation;
mod formants;
mod long_fft;
mod periodicity;
mod pitch;
mod poles;
mod prediction;
mod roots;
mod sinc;
mod spacing;
mod traces;

pub use formants::{Formants, Model, Selection, formants};
pub use pitch::{Pitch, pitch};
pub use poles::Frames;
pub use prediction::{Method, lpc};
pub use sinc::{MAX_SAMPLES, resample_like_praat};
pub use traces::{TRACES, traces};
