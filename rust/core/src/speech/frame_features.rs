//! What the voice model sees of each speech frame: spectral shape, its movement, harmonics and F0.

use ndarray::ArrayView2;

use super::passage::{Passage, band_levels, or_zero};
use crate::matrices::{Matrix, logs, mean, mean_row, median, nearest, row, rows_mut, times};
use crate::{Result, require};

/// The last feature is F0 in units of this many semitones, or 0 where there is none.
pub const F0_UNIT: f32 = 6.0;

pub struct FrameFeatures<'a> {
    /// (bins, filters).
    pub bank: ArrayView2<'a, f32>,
    /// Shares of each band's mean power, and of all bands', that hide what noise would hide.
    pub band_floor: f32,
    pub overall_floor: f32,
    /// (filters, movements): the smooth shapes that are followed.
    pub shapes: ArrayView2<'a, f32>,
    pub movement_reach: usize,
    /// The bin, for an F0 of 1 Hz, of each of the first harmonics and of the gap above it.
    pub harmonics: &'a [f32],
}

impl FrameFeatures<'_> {
    /// A row for each speech frame. The factors give each value about unit spread.
    pub fn frames(&self, passage: &Passage) -> Result<Matrix> {
        let (voiced, pitch) = (passage.voiced(), passage.pitch());
        require!(!voiced.is_empty(), "the voice model needs a voiced frame");
        let levels = self.levels(passage, &voiced)?;
        let (shapes, harmonics) = (times(levels.view(), self.shapes)?, self.harmonics(passage));
        let ((count, filters), movements) = (levels.dim(), shapes.ncols());
        let (usual_pitch, reach) = (median(pitch.iter().copied()), self.movement_reach as isize);
        let mut out = Matrix::zeros((count, filters + 1 + 2 * movements + harmonics.ncols() + 3));
        for (t, out) in rows_mut(&mut out).enumerate() {
            let (spectrum, rest) = out.split_at_mut(filters + 1);
            spectrum[filters] = 0.5 * write_centred(row(levels.view(), t), 0.6, spectrum);

            let (movement, rest) = rest.split_at_mut(2 * movements);
            let (slopes, bends) = movement.split_at_mut(movements);
            let [before, now, after] =
                [-reach, 0, reach].map(|offset| row(shapes.view(), nearest(t, offset, count)));
            for i in 0..movements {
                slopes[i] = 0.25 * (after[i] - before[i]);
                bends[i] = 0.2 * (after[i] + before[i] - 2.0 * now[i]);
            }

            if pitch[t].is_finite() {
                write_centred(row(harmonics.view(), t), 0.5, rest);
            }
            rest[harmonics.ncols()..].copy_from_slice(&[
                or_zero(pitch[t] - usual_pitch).clamp(-8.0, 8.0) / 3.0,
                4.0 * passage.periodicity[t] - 3.0,
                or_zero(pitch[t]) / F0_UNIT,
            ]);
        }
        Ok(out)
    }

    fn levels(&self, passage: &Passage, voiced: &[usize]) -> Result<Matrix> {
        let bands = band_levels(passage.power, self.bank)?;
        let typical = mean_row(bands.view(), voiced);
        let floors = &typical * self.band_floor + self.overall_floor * mean(&typical.to_vec());
        let levels = logs(bands + floors);
        let microphone = mean_row(levels.view(), voiced);
        Ok(levels - microphone)
    }

    /// The levels at and between the first harmonics, which a shift keeps.
    fn harmonics(&self, passage: &Passage) -> Matrix {
        let mut shares = Matrix::ones((passage.f0.len(), self.harmonics.len()));
        let frames = rows_mut(&mut shares).zip(passage.f0).enumerate();
        for (t, (shares, hertz)) in frames.filter(|(_, (_, hertz))| hertz.is_finite()) {
            let power = row(passage.power, t);
            for (share, multiple) in shares.iter_mut().zip(self.harmonics) {
                let bin = (hertz * multiple).round_ties_even() as usize;
                *share = power[bin.min(power.len() - 1)];
            }
            let most = shares.iter().copied().fold(1e-30, f32::max);
            shares.iter_mut().for_each(|share| *share = *share / most + 1e-4);
        }
        logs(shares)
    }
}

/// Writes `gain` times how far each value lies from their mean, and returns that mean.
fn write_centred(values: &[f32], gain: f32, out: &mut [f32]) -> f32 {
    let centre = mean(values);
    out.iter_mut().zip(values).for_each(|(out, value)| *out = gain * (value - centre));
    centre
}
