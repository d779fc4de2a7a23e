//! Published estimators of the period, for the drop-ins: YIN, pYIN, and Boersma's with its pulses.
//!
//! They have their authors' settings. The tracker that the models use is [`crate::voice::pitch`].

mod autocorrelation;
mod boersma;
mod candidates;
mod pulses;
mod pyin;
mod summit;
mod yin;

pub use boersma::{Correlation, Periodicity};
pub use candidates::{Candidates, Costs};
pub use pulses::{Contour, between_frames, pulse_amplitudes, pulses};
pub use pyin::{PitchStates, Priors, Track};
pub use yin::Yin;

#[cfg(test)]
mod tests;
