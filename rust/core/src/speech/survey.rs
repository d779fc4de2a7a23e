//! What a passage offers as evidence: the noise under it, and whether it sounds like a voice.

use ndarray::{Array1, ArrayView2, Axis};

use super::passage::{Passage, band_levels};
use crate::matrices::{dot, logs, mean, mean_row, median, places, quantile, row, sum};
use crate::{Result, require, vectorize};

const MOST_FRAMES: usize = 100;
/// The bins of two peaks.
const PEAK_BINS: usize = 12;

/// The mean of the quietest spectrum in every `one_in`, by its sum under `weights`.
///
/// One under the share `silence` of the loudest is digital silence, and does not count.
pub fn quietest_mean(
    power: ArrayView2<f32>,
    weights: &[f32],
    silence: f32,
    one_in: usize,
) -> Result<Array1<f32>> {
    let fits = power.is_standard_layout() && power.ncols() == weights.len();
    require!(fits && one_in > 0, "the spectra must be rows, with a weight for each bin");
    let mut levels = vec![0.0; power.nrows()];
    vectorize!(simd => for (t, level) in levels.iter_mut().enumerate() {
        *level = dot(row(power, t), weights);
    });
    let least = silence * levels.iter().copied().fold(0.0, f32::max);
    let mut audible = places(levels.iter().map(|&level| level >= least));
    require!(!audible.is_empty(), "a mean needs a spectrum");
    audible.sort_by(|&a, &b| levels[a].total_cmp(&levels[b]));
    audible.truncate(audible.len() / one_in + 1);
    Ok(mean_row(power, &audible))
}

/// Three things that a voice has and a tone lacks.
///
/// Its pitch glides (semitones a frame), its power lies outside two peaks (a share), and the shape
/// of its spectrum, in a `bank` of (bins, filters), varies (nats).
pub fn voice_likeness(passage: &Passage, bank: ArrayView2<f32>) -> Result<[f32; 3]> {
    let glide = median(passage.pitch().windows(2).map(|pair| (pair[1] - pair[0]).abs()));
    if glide.is_nan() {
        return Ok([0.0; 3]);
    }
    let voiced = passage.voiced();
    let chosen = Vec::from_iter(voiced.iter().copied().step_by(voiced.len() / MOST_FRAMES + 1));
    let richness = chosen.iter().map(|&t| {
        let mut spectrum = row(passage.power, t).to_vec();
        let (total, rest) = (sum(&spectrum), spectrum.len().saturating_sub(PEAK_BINS));
        sum(spectrum.select_nth_unstable_by(rest, f32::total_cmp).0) / total
    });
    let bands = band_levels(passage.power.select(Axis(0), &chosen).view(), bank)?;
    let shapes = logs(&bands / &bands.sum_axis(Axis(1)).insert_axis(Axis(1)) + 1e-4);
    Ok([glide, quantile(richness, 0.75), mean(&shapes.std_axis(Axis(0), 0.0).to_vec())])
}
