//! Cepstra with their differences: what a background model sees of a passage.

use ndarray::{ArrayView2, Axis};

use super::passage::{Passage, band_levels};
use crate::Result;
use crate::matrices::{Matrix, logs, mean, mean_row, near, places, row, rows_mut, times};
use crate::spectral::{filter_frames, normalize};

/// Keeps the surroundings out of a view.
#[derive(Debug, Clone, Copy)]
pub struct Denoising {
    /// The background is subtracted, down to this share of the power.
    pub kept: f32,
    /// Then this share of it goes back.
    pub restored: f32,
    /// Added to each filter's power, as a share of that frame's mean.
    pub frame_floor: f32,
    /// Only speech frames this near to a voiced one count.
    pub voice_reach: usize,
}

#[derive(Debug, Clone, Copy)]
pub enum Pauses {
    /// Then the cepstra are normalised, and differences taken.
    CutFirst,
    /// After the differences, and then all is normalised.
    CutLast,
    /// Nothing is normalised.
    Kept,
    /// They are cut last, and only the mean of the voiced frames is removed.
    Denoised(Denoising),
}

pub struct CepstralView<'a> {
    /// (bins, filters).
    pub bank: ArrayView2<'a, f32>,
    /// (filters, cepstra).
    pub basis: ArrayView2<'a, f32>,
    /// Added to each filter's power, as a share of the mean in speech.
    pub floor: f32,
    pub least_power: f32,
    pub delta_orders: usize,
    pub delta_taps: &'a [f32],
    pub pauses: Pauses,
}

impl CepstralView<'_> {
    /// The cepstra of each frame that counts, followed by their differences of each order.
    pub fn frames(&self, passage: &Passage) -> Result<Matrix> {
        let all = |rows: ArrayView2<f32>| Vec::from_iter(0..rows.nrows());
        let (speech, spectra) = (&passage.frames, passage.spectra);
        match self.pauses {
            // Scaling the variance too makes strangers who share a microphone look less alike.
            Pauses::CutFirst => {
                let rows = all(passage.power);
                let cepstra = self.cepstra(band_levels(passage.power, self.bank)?, &rows)?;
                self.with_deltas(normalised(cepstra)?, &rows)
            }
            Pauses::CutLast => {
                let cepstra = self.cepstra(band_levels(spectra, self.bank)?, speech)?;
                normalised(self.with_deltas(cepstra, speech)?)
            }
            Pauses::Kept => {
                let cepstra = self.cepstra(band_levels(spectra, self.bank)?, speech)?;
                self.with_deltas(cepstra, &all(spectra))
            }
            Pauses::Denoised(denoising) => {
                let numbers =
                    |places: Vec<usize>| Vec::from_iter(places.iter().map(|&i| speech[i]));
                let mut cepstra = self.cepstra(denoising.levels(passage, self.bank)?, speech)?;
                cepstra -= &mean_row(cepstra.view(), &numbers(passage.voiced()));
                let near_voice = places(near(passage.voicing(), denoising.voice_reach));
                self.with_deltas(cepstra, &numbers(near_voice))
            }
        }
    }

    fn cepstra(&self, mut levels: Matrix, speech: &[usize]) -> Result<Matrix> {
        let floor = self.floor * mean(&mean_row(levels.view(), speech).to_vec());
        levels.mapv_inplace(|level| (level + floor).max(self.least_power));
        times(logs(levels).view(), self.basis)
    }

    /// The `chosen` rows.
    fn with_deltas(&self, mut values: Matrix, chosen: &[usize]) -> Result<Matrix> {
        let width = values.ncols();
        let mut out = Matrix::zeros((chosen.len(), width * (1 + self.delta_orders)));
        for order in 0..=self.delta_orders {
            if order > 0 {
                let mut slopes = Matrix::zeros(values.dim());
                let source = values.view().insert_axis(Axis(0));
                filter_frames(source, self.delta_taps, slopes.view_mut().insert_axis(Axis(0)))?;
                values = slopes;
            }
            for (out, &frame) in rows_mut(&mut out).zip(chosen) {
                out[order * width..][..width].copy_from_slice(row(values.view(), frame));
            }
        }
        Ok(out)
    }
}

impl Denoising {
    /// The cleaned levels of every frame.
    fn levels(self, passage: &Passage, bank: ArrayView2<f32>) -> Result<Matrix> {
        let mut levels = band_levels(passage.spectra, bank)?;
        let background = band_levels(passage.background.insert_axis(Axis(0)), bank)?;
        let background = row(background.view(), 0);
        for frame in rows_mut(&mut levels) {
            for (level, noise) in frame.iter_mut().zip(background) {
                *level = (*level - noise).max(self.kept * *level) + self.restored * noise;
            }
            let floor = self.frame_floor * mean(frame);
            frame.iter_mut().for_each(|level| *level += floor);
        }
        Ok(levels)
    }
}

fn normalised(values: Matrix) -> Result<Matrix> {
    let mut out = Matrix::zeros(values.dim());
    normalize(values.view(), true, out.view_mut())?;
    Ok(out)
}
