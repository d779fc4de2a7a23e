//! What surrounds a voice: the noise, the room and the line.

use std::array;
use std::f32::consts::LOG10_E;
use std::ops::Range;

use ndarray::{Array1, ArrayView2, Axis, s};

use super::passage::{Passage, band_levels};
use crate::matrices::{Matrix, logs, mean, mean_row, median, near, nearest, overall_mean, places};
use crate::matrices::{quantile, row, rows_mut, sort_columns, times};
use crate::{Result, require, vectorize};

const MOST_FRAMES: usize = 600;
const DECAY_FRAMES: usize = 5;
const GAP_FRAMES: usize = 8;
/// A sound is four bits, and a pattern is the sounds at these frames.
const PATTERN_LAGS: [usize; 3] = [0, 7, 14];
const SOUND_BITS: usize = SHAPES + 1;
const SHAPES: usize = 3;

pub struct SceneBanks<'a> {
    /// The bins that give the level of the speech.
    pub band: Range<usize>,
    /// (bins, filters), for the fall and for the patterns.
    pub decay: ArrayView2<'a, f32>,
    pub pattern: ArrayView2<'a, f32>,
    /// (filters of `pattern`, 3): how loud, how dull, and how full in the middle.
    pub shapes: ArrayView2<'a, f32>,
}

/// Spectra in dB, against the level of the speech.
pub struct Scene {
    pub pauses: Array1<f32>,
    /// The quietest third of each frequency's moments.
    pub quiet: Array1<f32>,
    /// The mean away from the voice.
    pub gaps: Array1<f32>,
    /// The mean over the speech.
    pub long_term: Array1<f32>,
    /// The share of each coarse sequence of sounds.
    pub patterns: Array1<f32>,
    /// How far the sound drops in [`DECAY_FRAMES`] at its fastest.
    pub fall_db: f32,
}

impl Scene {
    pub fn of(passage: &Passage, banks: &SceneBanks) -> Result<Self> {
        require!(!passage.frames.is_empty(), "a scene needs speech");
        let fits = banks.band.end <= passage.power.ncols() && banks.shapes.ncols() == SHAPES;
        require!(fits && !banks.band.is_empty(), "the banks do not fit the spectrum");
        let (first, last) = (passage.frames[0], passage.frames[passage.frames.len() - 1]);
        let span = passage.spectra.slice(s![first..=last, ..]);
        let (speech, mut ranked) = (thinned(passage.power), thinned(span));
        let level = overall_mean(speech.slice(s![.., banks.band.clone()])) + 1e-30;
        let decibels = |power: Matrix| logs(power / level + 1e-6) * (10.0 * LOG10_E);
        let spectrum =
            |power: Array1<f32>| decibels(power.insert_axis(Axis(0))).remove_axis(Axis(0));
        let (spoken, quietest) = (0..speech.nrows(), 0..ranked.nrows() / 3 + 1);
        sort_columns(&mut ranked);
        let mut envelopes = decibels(band_levels(span, banks.decay)?);
        let levels: Vec<f32> = rows_mut(&mut envelopes).map(|frame| mean(frame)).collect();
        let fall = |t: usize| levels[t] - levels[(t + DECAY_FRAMES).min(levels.len() - 1)];
        Ok(Self {
            pauses: spectrum(passage.background.to_owned()),
            quiet: spectrum(mean_row(ranked.view(), &Vec::from_iter(quietest))),
            gaps: spectrum(gap_power(passage)),
            long_term: mean_row(decibels(speech).view(), &Vec::from_iter(spoken)),
            patterns: patterns(passage, banks)?,
            fall_db: quantile((0..levels.len()).map(fall), 0.95),
        })
    }
}

fn thinned(rows: ArrayView2<f32>) -> Matrix {
    let kept = (0..rows.nrows()).step_by(rows.nrows() / MOST_FRAMES + 1);
    rows.select(Axis(0), &Vec::from_iter(kept))
}

/// The square of the mean amplitude of the background, and of the frames away from the voice.
fn gap_power(passage: &Passage) -> Array1<f32> {
    let mut voicing = vec![false; passage.spectra.nrows()];
    passage.frames.iter().zip(passage.voicing()).for_each(|(&t, voiced)| voicing[t] = voiced);
    let gaps = places(near(voicing, GAP_FRAMES).into_iter().map(|is_near| !is_near));
    let mut totals = passage.background.sqrt().to_vec();
    vectorize!(simd => for &t in &gaps {
        totals.iter_mut().zip(row(passage.spectra, t)).for_each(|(total, x)| *total += x.sqrt());
    });
    (Array1::from(totals) / (gaps.len() + 1) as f32).pow2()
}

/// At three moments in a row: is it loud, dull, full in the middle, and growing?
fn patterns(passage: &Passage, banks: &SceneBanks) -> Result<Array1<f32>> {
    let (levels, speech) = (band_levels(passage.spectra, banks.pattern)?, &passage.frames);
    let typical = mean_row(levels.view(), speech);
    let floors = &typical * 1e-2 + 1e-3 * mean(&typical.to_vec()) + 1e-30;
    let shapes = times(logs(levels + floors).view(), banks.shapes)?;
    let smooth = |t: usize, offset: isize, shape: usize| -> f32 {
        (-1..=1).map(|step| shapes[[nearest(t, offset + step, shapes.nrows()), shape]]).sum()
    };
    let usual: [f32; SHAPES] = array::from_fn(|i| median(speech.iter().map(|&t| smooth(t, 0, i))));
    let sound = |t: usize| {
        let growing = usize::from(smooth(t, 2, 0) > smooth(t, -2, 0)) << SHAPES;
        (0..SHAPES).fold(growing, |bits, i| bits | usize::from(smooth(t, 0, i) > usual[i]) << i)
    };
    let sounds = Vec::from_iter((0..shapes.nrows() + PATTERN_LAGS[2]).map(sound));
    let mut counts = Array1::zeros(1 << (SOUND_BITS * PATTERN_LAGS.len()));
    for t in speech {
        let latest_first = PATTERN_LAGS.iter().rev().map(|lag| sounds[t + lag]);
        counts[latest_first.fold(0, |code, sound| code << SOUND_BITS | sound)] += 1.0;
    }
    Ok(counts / speech.len() as f32)
}
