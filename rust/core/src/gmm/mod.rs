//! Diagonal Gaussian mixtures.
//!
//! Frames are scored 64 at a time, one to a lane. The maximum and the sum over components then
//! need no shuffles, and the frames that matter to a component fit in one 64-bit mask.

mod block;
mod model;
mod real;
mod screen;
mod seeding;
mod shortlists;
mod statistics;
#[cfg(test)]
mod tests;

pub use model::Mixture;
pub use real::Real;
pub use seeding::seed_centres;
pub use shortlists::Shortlists;
pub use statistics::Statistics;
