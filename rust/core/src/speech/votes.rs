//! The votes of the voice model's networks on each frame.
//!
//! Their outputs are the shift if male, the shift if female, the log weight of each, and others.

use crate::matrices::{Matrix, rows_mut};
use crate::{Result, require};

/// In semitones.
pub const SHIFT_UNIT: f32 = 5.0;
/// The least and the most that count.
pub const LOG_WEIGHTS: (f32, f32) = (-6.0, 3.0);

/// Each frame's outputs in a form that adds up: weighted shifts, their weights, and the rest.
pub fn votes(mut outputs: Matrix) -> Result<Matrix> {
    let fits = outputs.ncols() >= 4 && outputs.is_standard_layout();
    require!(fits, "a vote is a row with a shift and a weight for each sex");
    for vote in rows_mut(&mut outputs) {
        for sex in 0..2 {
            let weight = vote[2 + sex].clamp(LOG_WEIGHTS.0, LOG_WEIGHTS.1).exp();
            (vote[sex], vote[2 + sex]) = (SHIFT_UNIT * weight * vote[sex], weight);
        }
    }
    Ok(outputs)
}
