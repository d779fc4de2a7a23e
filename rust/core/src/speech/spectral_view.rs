//! What the network that tells voices apart within a recording sees of each speech frame.

use ndarray::ArrayView2;

use super::passage::{Passage, band_levels, or_zero};
use crate::Result;
use crate::matrices::{Matrix, both_sides, logs, mean, moving_means, row, rows_mut};

/// In nats.
pub const LEVEL_UNIT: f32 = 2.5;
/// In semitones.
const PITCH_UNIT: f32 = 6.0;

pub struct SpectralView<'a> {
    /// (bins, filters).
    pub bank: ArrayView2<'a, f32>,
    pub floor: f32,
    /// Levels are shares of the mean over so many frames on each side.
    pub level_reach: usize,
}

impl SpectralView<'_> {
    /// The band levels, F0 less `semitones`, whether there is one, and the periodicity.
    pub fn frames(&self, passage: &Passage, semitones: f32) -> Result<Matrix> {
        let mut bands = band_levels(passage.power, self.bank)?;
        let overall = rows_mut(&mut bands).map(|frame| f64::from(mean(frame)));
        let nearby = moving_means(overall, both_sides(self.level_reach));
        for (frame, nearby) in rows_mut(&mut bands).zip(nearby) {
            let gain = (nearby as f32).max(1e-30).recip();
            frame.iter_mut().for_each(|level| *level = *level * gain + self.floor);
        }
        let (levels, pitch) = (logs(bands), passage.pitch());
        let mut out = Matrix::zeros((levels.nrows(), levels.ncols() + 3));
        for (t, out) in rows_mut(&mut out).enumerate() {
            let (bands, source) = out.split_at_mut(levels.ncols());
            for (out, level) in bands.iter_mut().zip(row(levels.view(), t)) {
                *out = level / LEVEL_UNIT + 1.0;
            }
            source.copy_from_slice(&[
                2.0 * or_zero(pitch[t] - semitones) / PITCH_UNIT,
                f32::from(pitch[t].is_finite()),
                3.0 * passage.periodicity[t] - 2.0,
            ]);
        }
        Ok(out)
    }
}
