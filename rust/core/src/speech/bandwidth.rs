//! Where the long-term spectrum of speech ends. Results are in bins.

use crate::{Result, require};

/// Spectra are summed over so many bins on each side.
const SMOOTHING_BINS: usize = 4;
const CLIFF_DB: f64 = 22.0;
/// A cliff lies where the spectrum has fallen so far.
const BRINK_DB: f64 = 7.0;
const LOWEST_CLIFF_HZ: f64 = 1000.0;

/// The highest bin where speech is 3 dB over the pauses and within 50 dB of its peak.
pub fn reach(speech: &[f64], pause: &[f64]) -> Result<usize> {
    require!(speech.len() == pause.len(), "the two spectra must have the same bins");
    let bins = speech.len();
    let around = |at: usize| at.saturating_sub(SMOOTHING_BINS)..bins.min(at + SMOOTHING_BINS + 1);
    let [speech, pause]: [Vec<f64>; 2] =
        [speech, pause].map(|power| (0..bins).map(|at| power[around(at)].iter().sum()).collect());
    let least = 1e-5 * speech.iter().copied().fold(0.0, f64::max);
    let clear = (0..bins).filter(|&bin| speech[bin] > 2.0 * pause[bin] && speech[bin] > least);
    // Counting bins, and not taking the last, discounts an isolated whistle.
    let ends = clear.zip(1..).filter(|&(bin, count)| f64::from(count) > 0.7 * bin as f64 - 10.0);
    Ok(ends.last().map_or(0, |(bin, _)| bin))
}

/// The bin where the spectrum falls, for good, by [`CLIFF_DB`] within two semitones.
pub fn cliff(speech: &[f64], bin_hz: f64) -> Option<usize> {
    let (last, semitone) = (speech.len().checked_sub(1)?, 2f64.powf(1.0 / 12.0));
    let mut ceiling: Vec<f64> = speech.iter().map(|x| 10.0 * (x + 1e-30).log10()).collect();
    (0..last).rev().for_each(|bin| ceiling[bin] = ceiling[bin].max(ceiling[bin + 1]));
    let at = |place: f64| {
        let [below, above] = [0, 1].map(|step| ceiling[last.min(place as usize + step)]);
        below + (above - below) * place.fract()
    };
    let before = |bin: usize| at(bin as f64 / semitone);
    let fall = |bin: usize| before(bin) - at(bin as f64 * semitone);
    let mut bins = (0..=last).filter(|&bin| bin as f64 * bin_hz > LOWEST_CLIFF_HZ);
    let deepest = bins.clone().map(fall).reduce(f64::max).filter(|&fall| fall >= CLIFF_DB)?;
    let brink = before(bins.find(|&bin| fall(bin) > 0.9 * deepest)?) - BRINK_DB;
    ceiling.iter().position(|&level| level < brink)
}
