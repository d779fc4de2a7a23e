//! Finds what the front end removes: beeps, whines, and what fills the empty top of a call.

use std::ops::Range;

use ndarray::{ArrayView2, Axis, s};

use crate::matrices::{Matrix, logs, mean, mean_row, median, overall_mean, places};
use crate::matrices::{row, sort_columns, sum};
use crate::{Result, require};

const TONE_EDGE_FRAMES: usize = 5;

const LEAST_WHINE_FRAMES: usize = 8;
const SKIRT_RATIO: f32 = 1000.0;

const PASSBAND_HZ: [f64; 2] = [1500.0, 3400.0];
const ABOVE_HZ: [f64; 2] = [4500.0, 5500.0];
/// Mirror images lie around half the sample rate of a call.
const FOLD_HZ: f64 = 4000.0;
const MIRROR_OFFSETS_HZ: [f64; 2] = [600.0, 3100.0];

/// Which frames lie in a tone that stays for so many frames within so many semitones, or at its
/// edges. `f0` is NaN where there is none.
pub fn steady_tones(f0: &[f32], kinds: &[(usize, f32)]) -> Result<Vec<bool>> {
    require!(kinds.iter().all(|kind| kind.0 > 0), "a steady tone lasts a frame or more");
    let pitch: Vec<f32> = f0.iter().map(|hertz| 12.0 * hertz.log2()).collect();
    let mut in_tone = vec![false; pitch.len()];
    for &(frames, semitones) in kinds {
        for (start, window) in pitch.windows(frames).enumerate() {
            let (mut low, mut high) = (window[0], window[0]);
            let stays = |&x: &f32| {
                (low, high) = (low.min(x), high.max(x));
                x.is_finite() && high - low < semitones
            };
            if window.iter().all(stays) {
                let end = pitch.len().min(start + frames + TONE_EDGE_FRAMES);
                in_tone[start.saturating_sub(TONE_EDGE_FRAMES)..end].fill(true);
            }
        }
    }
    Ok(in_tone)
}

/// Finds narrow peaks in what each frequency holds at its quieter moments. All ratios are of power.
pub struct WhineFinder {
    /// A whine stands so far over the median of the bins within `reach`.
    pub prominence: f32,
    pub reach: usize,
    /// Its usual level is less than so many times its quiet one.
    pub steadiness: f32,
    /// One this far under the recording's power is left.
    pub faintest: f32,
}

impl WhineFinder {
    /// The bins of (frames, bins) spectra that hold one.
    pub fn bins(&self, power: ArrayView2<f32>) -> Result<Vec<usize>> {
        let ((frames, bins), reach) = (power.dim(), self.reach);
        require!(power.is_standard_layout() && reach < bins, "whines need rows of more bins");
        let totals: Vec<f32> = (0..frames).map(|t| sum(row(power, t))).collect();
        let silence = 1e-8 * totals.iter().copied().fold(0.0, f32::max);
        let audible = places(totals.iter().map(|&total| total > silence));
        if audible.len() < LEAST_WHINE_FRAMES {
            return Ok(Vec::new());
        }
        let (count, mut ranked) = (audible.len(), power.select(Axis(0), &audible));
        sort_columns(&mut ranked);
        let [quiet, usual, often] =
            [count / 8, count / 3, 2 * count / 3].map(|rank| row(ranked.view(), rank));
        let (below, above) =
            (quiet[1..=reach].iter().rev(), quiet.iter().rev().skip(1).take(reach));
        let mirrored = below.chain(quiet).chain(above);
        let towering: Vec<f32> = mirrored.map(|level| level * self.prominence).collect();
        let least = mean(&totals) / self.faintest;
        let is_whine = |&bin: &usize| {
            let level = quiet[bin];
            let nearby = bin.saturating_sub(reach)..bins.min(bin + reach + 1);
            level > least
                // A level voice piles up at its harmonics too, but comes and goes.
                && level > usual[bin] / self.steadiness
                && towering[bin..=bin + 2 * reach].iter().filter(|&&x| level > x).count() > reach
                // The skirt of a loud tone that comes and goes can look steady.
                && often[nearby].iter().all(|&x| x < SKIRT_RATIO * level)
        };
        Ok((0..bins).filter(is_whine).collect())
    }
}

/// Whether the speech in pre-emphasised (frames, bins) spectra ends at 4 kHz.
///
/// It does if the power above that is under the share `emptiness` of the passband's, or if its
/// detail has a correlation over `mirroring` with that at the same distance below.
pub fn is_call(
    power: ArrayView2<f32>,
    bin_hz: f64,
    emptiness: f32,
    mirroring: f32,
) -> Result<bool> {
    let bin = |hertz: f64| (hertz / bin_hz).round_ties_even() as usize;
    let [passband, above, offsets] =
        [PASSBAND_HZ, ABOVE_HZ, MIRROR_OFFSETS_HZ].map(|[low, high]| bin(low)..bin(high));
    let fits = offsets.len() > 1 && bin(FOLD_HZ).saturating_add(offsets.end) <= power.ncols();
    require!(fits && power.is_standard_layout(), "the spectra must be rows that reach 7,100 Hz");
    let levels = Vec::from_iter((0..power.nrows()).map(|t| mean(&row(power, t)[passband.clone()])));
    let (loudest, middle) = (levels.iter().copied().fold(0.0, f32::max), median(levels.clone()));
    if loudest == 0.0 {
        return Ok(false);
    }
    let loud =
        power.select(Axis(0), &places(levels.iter().map(|&level| level >= middle))) / loudest;
    let level = |band: Range<usize>| overall_mean(loud.slice(s![.., band]));
    if level(above) < level(passband) * emptiness {
        return Ok(true);
    }
    let [upper, lower] = [1, -1].map(|side: isize| {
        let at = |i: usize| bin(FOLD_HZ).saturating_add_signed(side * (offsets.start + i) as isize);
        let bins = Vec::from_iter((0..offsets.len()).map(at));
        let shape = (loud.nrows(), bins.len());
        let levels = logs(Matrix::from_shape_fn(shape, |(t, i)| loud[[t, bins[i]]] + 1e-12));
        let detail = levels.diff(1, Axis(1));
        let usual = mean_row(detail.view(), &Vec::from_iter(0..loud.nrows()));
        detail - usual
    });
    let product = |a: &Matrix, b: &Matrix| overall_mean((a * b).view());
    let spreads = product(&upper, &upper).sqrt() * product(&lower, &lower).sqrt();
    Ok(product(&upper, &lower) > mirroring * spreads)
}
