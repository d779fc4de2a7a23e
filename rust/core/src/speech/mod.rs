//! What is measured in a passage of speech, once its spectra and its F0 are known.
//!
//! Each function is a whole stage, so that a batch's threads seldom need Python. Model files depend
//! on these formulas, so they never change.

mod cepstral_view;
mod frame_features;
mod interference;
mod passage;
mod peaks;
mod scene;
mod seams;
mod spectral_view;
mod survey;
mod texture;

pub use cepstral_view::{CepstralView, Denoising, Pauses};
pub use frame_features::{F0_UNIT, FrameFeatures};
pub use interference::{WhineFinder, is_call, steady_tones};
pub use passage::Passage;
pub use scene::{Scene, SceneBanks};
pub use seams::{rhythm, seam_features};
pub use spectral_view::{LEVEL_UNIT, SpectralView};
pub use survey::{quietest_mean, voice_likeness};
pub use texture::textures;
