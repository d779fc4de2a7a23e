//! A stretch of audio as spectra, and its speech frames.

use ndarray::{ArrayView1, ArrayView2, s};

use crate::matrices::{Matrix, places, times};
use crate::{Result, require};

pub struct Passage<'a> {
    /// The power of every frame, as (frames, bins).
    pub spectra: ArrayView2<'a, f32>,
    /// The mean spectrum of the quietest frames among the speech.
    pub background: ArrayView1<'a, f32>,
    /// The numbers of the speech frames, rising. The rest have a row or a value for each.
    pub frames: Vec<usize>,
    pub power: ArrayView2<'a, f32>,
    /// In hertz; NaN where unvoiced.
    pub f0: &'a [f32],
    pub periodicity: &'a [f32],
}

impl Passage<'_> {
    /// Every stage takes this for granted.
    pub fn check(&self) -> Result<()> {
        let ((length, bins), count) = (self.spectra.dim(), self.frames.len());
        let in_rows = self.spectra.is_standard_layout() && self.power.is_standard_layout();
        require!(in_rows && bins > 0, "the spectra must be in C order");
        let shapes = (self.power.dim(), self.f0.len(), self.periodicity.len());
        let fits = shapes == ((count, bins), count, count) && self.background.len() == bins;
        require!(fits, "the parts of the passage do not fit together");
        let exist = self.frames.last().is_none_or(|&last| last < length);
        require!(self.frames.is_sorted() && exist, "the speech frames must rise, and exist");
        Ok(())
    }

    /// For each speech frame, whether it has an F0.
    pub(super) fn voicing(&self) -> impl Iterator<Item = bool> {
        self.f0.iter().map(|hertz| hertz.is_finite())
    }

    /// The places of the voiced frames among the speech frames.
    pub(super) fn voiced(&self) -> Vec<usize> {
        places(self.voicing())
    }

    /// The F0 of each speech frame in semitones from 150 Hz, or NaN.
    pub(super) fn pitch(&self) -> Vec<f32> {
        self.f0.iter().map(|hertz| 12.0 * (hertz / 150.0).log2()).collect()
    }
}

/// From (frames, bins) to (frames, filters), by a `bank` of (bins, filters).
pub(super) fn band_levels(power: ArrayView2<f32>, bank: ArrayView2<f32>) -> Result<Matrix> {
    let fits = power.ncols() == bank.nrows() && bank.ncols() > 0;
    require!(fits, "the filters do not fit the spectrum");
    // Most banks leave out half of the bins.
    let is_used = |bin: &usize| bank.row(*bin).iter().any(|&weight| weight != 0.0);
    let first = (0..bank.nrows()).find(is_used).unwrap_or(0);
    let end = (0..bank.nrows()).rfind(is_used).map_or(0, |last| last + 1);
    times(power.slice(s![.., first..end]), bank.slice(s![first..end, ..]))
}

pub(super) fn or_zero(value: f32) -> f32 {
    if value.is_nan() { 0.0 } else { value }
}
