//! Measures of what sets one voice apart from music, a crowd and noise.
//!
//! A voice's harmonics glide, and all together, while notes hold still. Its level and its spectral
//! shape change with each syllable, which the many voices of a crowd even out.

use std::array;
use std::f64::consts::TAU;
use std::ops::Range;
use std::sync::LazyLock;

use ndarray::{Array2, Array3, ArrayView2, s};

use super::passage::band_levels;
use super::peaks::{PLAIN_SUMS, TINY, peak_sums};
use crate::matrices::{Matrix, both_sides, logs, mean, moving_means, nearest, row, rows_mut, sum};
use crate::{Result, require, vectorize};

/// Frames last 64 ms.
const BIN_HZ: f64 = 1000.0 / 64.0;
/// Only the telephone band is used: 125 to 3,400 Hz.
const FIRST_BIN: usize = 8;
const BINS: usize = 210;
/// Equal parts of those bins: for the harmonics, and for the spectral shape.
const ZONES: usize = 3;
const BANDS: usize = 14;
/// In frames: from a fraction of a syllable to a long note.
const STEADY_LAGS: [usize; 4] = [2, 4, 8, 16];
const CHANGE_LAGS: [usize; 3] = [2, 5, 10];
/// A frame's level is taken against that of so many on each side.
const LEVEL_REACH: usize = 20;
/// Spans of cells around each. The two sides stay apart, so that a change is placed well.
const CONTEXT: [Range<isize>; 5] = [0..1, -2..0, 1..3, -7..0, 1..8];
/// Audio with no louder cell, at a peak of 1, is all silent.
const SILENCE: f32 = 1e-2;

/// The harmonics up to 1,500 Hz of each of 96 F0s from 60 to 500 Hz.
static COMBS: LazyLock<Matrix> = LazyLock::new(|| {
    Matrix::from_shape_fn((BINS, 96), |(bin, comb)| {
        let hertz = BIN_HZ * (FIRST_BIN + bin) as f64;
        let fundamental = 60.0 * (500.0f64 / 60.0).powf(comb as f64 / 95.0);
        if hertz < 1500.0 { (TAU * hertz / fundamental).cos() as f32 } else { 0.0 }
    })
});

/// A row of measures for each cell of so many frames, and its level in decibels from the loudest.
pub fn textures(power: ArrayView2<f32>, cell_frames: usize) -> Result<(Matrix, Vec<f32>)> {
    let count = power.nrows();
    require!(count > 0 && count.is_multiple_of(cell_frames), "the frames must fill whole cells");
    let (peaks, sums) =
        vectorize!(simd => peak_sums(power, (FIRST_BIN, BINS), ZONES, &STEADY_LAGS))?;
    let (combs, envelope) = (band_levels(peaks.view(), COMBS.view())?, Envelope::of(power));
    let mut measures = Vec::new();
    for t in 0..count {
        add_harmonics(&sums, row(combs.view(), t), t, &mut measures);
        envelope.add_changes(t, &mut measures);
    }
    let levels: Vec<f32> = envelope.totals.chunks(cell_frames).map(sum).collect();
    let loudest = levels.iter().copied().fold(SILENCE, f32::max);
    let decibels = levels.iter().map(|level| 10.0 * (level / loudest).log10()).collect();
    Ok((pooled(&measures, &envelope.totals, cell_frames), decibels))
}

/// Two of `count` frames that lie `lag` apart around frame `t`.
fn apart(t: usize, lag: usize, count: usize) -> [usize; 2] {
    let earlier = -(lag as isize / 2);
    [earlier, earlier + lag as isize].map(|offset| nearest(t, offset, count))
}

/// In each zone: how far peaks stand out, how long they stay, and whether they glide as one.
fn add_harmonics(sums: &Array3<f32>, combs: &[f32], t: usize, out: &mut Vec<f32>) {
    let zones = |t: usize, sum: usize| -> [f32; ZONES] { array::from_fn(|z| sums[[t, sum, z]]) };
    let [loudness, strength, change, steepness, along] = array::from_fn(|sum| zones(t, sum));
    let [strength, change, steepness] = [strength, change, steepness].map(|x| x.map(|x| x + TINY));
    out.extend((0..ZONES).map(|z| 3.0 * (strength[z] / loudness[z]).sqrt()));
    for (i, lag) in STEADY_LAGS.into_iter().enumerate() {
        let [earlier, later] = apart(t, lag, sums.dim().0).map(|t| zones(t, 1).map(|x| x + TINY));
        let products = zones(t, PLAIN_SUMS + i);
        out.extend((0..ZONES).map(|z| 2.0 * products[z] / (earlier[z] * later[z]).sqrt()));
    }
    // A glide moves each peak in proportion to its frequency, so the change follows the slope.
    let glide: [f32; ZONES] =
        array::from_fn(|z| 2.0 * along[z] / (change[z] * steepness[z]).sqrt());
    out.extend(glide.map(f32::abs));
    out.extend(glide.windows(2).map(|pair| pair[0] * pair[1]));
    out.extend((0..ZONES).map(|z| (200.0 * along[z].abs() / steepness[z]).tanh()));
    let best_comb = combs.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    out.push(best_comb / sum(&strength).sqrt() / 3.0);
}

/// For each frame: its power, its level against the frames around, and its spectral shape.
struct Envelope {
    totals: Vec<f32>,
    levels: Vec<f32>,
    shapes: Matrix,
}

impl Envelope {
    fn of(power: ArrayView2<f32>) -> Self {
        let width = BINS / BANDS;
        let mut bands = Matrix::from_shape_fn((power.nrows(), BANDS), |(t, band)| {
            sum(&row(power, t)[FIRST_BIN + band * width..][..width]) + TINY * width as f32
        });
        let totals: Vec<f32> = rows_mut(&mut bands).map(|frame| sum(frame)).collect();
        let nearby = moving_means(totals.iter().copied().map(f64::from), both_sides(LEVEL_REACH));
        let mut levels = Vec::new();
        for ((frame, total), nearby) in rows_mut(&mut bands).zip(&totals).zip(nearby) {
            let nearby = (nearby + 1e-20) as f32;
            levels.push((total / nearby + 1e-3).ln() / 2.0);
            frame.iter_mut().for_each(|band| *band += 3e-3 * total + 1e-4 * nearby);
        }
        let mut shapes = logs(bands);
        for shape in rows_mut(&mut shapes) {
            let overall = mean(shape);
            shape.iter_mut().for_each(|band| *band -= overall);
        }
        Self { totals, levels, shapes }
    }

    /// How fast the level and the shape change, and how deep the dips between syllables are.
    fn add_changes(&self, t: usize, out: &mut Vec<f32>) {
        out.extend([self.levels[t], self.levels[t].abs()]);
        for lag in CHANGE_LAGS {
            let frames = apart(t, lag, self.levels.len());
            let rise = self.levels[frames[1]] - self.levels[frames[0]];
            let [earlier, later] = frames.map(|t| row(self.shapes.view(), t));
            let turn: [f32; BANDS] = array::from_fn(|band| earlier[band] - later[band]);
            // Formants move whole regions of the spectrum; a new note moves single bands.
            let broad: [f32; BANDS - 2] = array::from_fn(|band| mean(&turn[band..][..3]).abs());
            let sizes = [mean(&turn.map(f32::abs)), mean(&broad)];
            out.extend([rise, -rise].map(|x| x.clamp(0.0, 2.0)).into_iter().chain(sizes));
        }
    }
}

/// Means over [`CONTEXT`], both plain and by amplitude, which hides faint music under speech. Those
/// of each span end with its amplitude against that of the loudest span.
fn pooled(measures: &[f32], power: &[f32], cell_frames: usize) -> Matrix {
    let (cells, width) = (power.len() / cell_frames, measures.len() / power.len());
    let mut sums = Array2::<f64>::zeros((cells, 2 * width + 1));
    for (t, (frame, power)) in measures.chunks(width).zip(power).enumerate() {
        let cell = sums.row_mut(t / cell_frames).into_slice().expect("it is in row order");
        let (amplitude, (plain, weighted)) = (power.sqrt(), cell.split_at_mut(width));
        for ((plain, weighted), &x) in plain.iter_mut().zip(&mut *weighted).zip(frame) {
            *plain += f64::from(x);
            *weighted += f64::from(x * amplitude);
        }
        weighted[width] += f64::from(amplitude);
    }
    let around = |column: usize, span: Range<isize>| {
        moving_means(sums.column(column).iter().map(|x| x / cell_frames as f64 + 1e-20), span)
    };
    let amplitudes = CONTEXT.map(|span| around(2 * width, span));
    let mut out = Array3::zeros((cells, CONTEXT.len(), 2 * width + 1));
    for (i, span) in CONTEXT.into_iter().enumerate() {
        let mut out = out.slice_mut(s![.., i, ..]);
        for column in 0..2 * width {
            for (cell, mean) in around(column, span.clone()).into_iter().enumerate() {
                let weight = if column < width { 1.0 } else { amplitudes[i][cell] };
                out[[cell, column]] = (mean / weight) as f32;
            }
        }
        for cell in 0..cells {
            let loudest = amplitudes.iter().map(|span| span[cell]).fold(0.0, f64::max);
            out[[cell, 2 * width]] = (amplitudes[i][cell] / loudest + 0.01).ln() as f32;
        }
    }
    out.into_shape_with_order((cells, CONTEXT.len() * (2 * width + 1))).expect("as many values")
}
