//! What is measured in a passage of speech, once its spectra and its F0 are known.
//!
//! Each function is a whole stage, so that a batch's threads seldom need Python. Model files depend
//! on these formulas, so they never change.

mod bandwidth;
mod cepstral_view;
mod excitation;
mod extremes;
mod frame_features;
mod interference;
mod passage;
mod peaks;
pub mod posterior;
mod scene;
mod seams;
mod spectral_view;
mod survey;
mod texture;
mod turns;
mod votes;

pub use bandwidth::{cliff, reach};
pub use cepstral_view::{CepstralView, Denoising, Pauses};
pub use excitation::{Framing, copy_shares, frame_traces};
pub use extremes::{extremes, first_move, peaks};
pub use frame_features::{F0_UNIT, FrameFeatures};
pub use interference::{WhineFinder, is_call, steady_tones};
pub use passage::Passage;
pub use scene::{Scene, SceneBanks};
pub use seams::{rhythm, seam_features, seam_tracks};
pub use spectral_view::{LEVEL_UNIT, SpectralView};
pub use survey::{quietest_mean, voice_likeness};
pub use texture::textures;
pub use turns::{nearest_speech, steps};
pub use votes::{LOG_WEIGHTS, SHIFT_UNIT, votes};
