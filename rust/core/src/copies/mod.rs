//! Finds audio that occurs twice: in one recording, or in the two of a trial.
//!
//! Each frame gets a code of 64 bits that survives codecs, filters and noise. As in BLAST, frames
//! with equal keys are seeds, and a seed is extended both ways while the codes agree.

mod alignment;
mod code;
mod search;

pub use code::fingerprint;
pub use search::{repeated, shared};
