//! The [`traces`] of a passage's speech frames, as the networks see them.

use ndarray::ArrayView2;

use super::passage::Passage;
use crate::matrices::{Matrix, rows_mut};
use crate::signal::resample;
use crate::voice::{TRACES, traces};
use crate::{Result, require};

const RATE: f64 = 8000.0;
const UNVOICED_HZ: f32 = 125.0;
const PREEMPHASIS: f32 = 0.9;
/// About the mean and the spread in speech of each trace.
#[rustfmt::skip]
const USUAL: [(f32, f32); TRACES] = [
    (0.3, 0.2), (0.2, 0.2), // the better and the worse likeness within a period
    (0.8, 0.5), (0.4, 0.4), // at one period
    (0.3, 0.2), (0.2, 0.2), // between one and two
    (0.4, 0.4), (0.2, 0.3), // at two
    (0.4, 0.3), (0.2, 0.2), // beyond
    (-3.5, 1.5), (-2.5, 2.0), // jitter
    (1.7, 0.4), (0.5, 0.6), (1.6, 0.3), // the shape of the pulses
    (0.3, 0.3), (0.3, 0.3), // gaps
    (2.5, 1.5), // the gain of prediction
];
/// The places of the better likeness at one period, and at each distance beyond it.
const BEST_REPEATS: [usize; 4] = [2, 4, 6, 8];
/// A closeness above this, a correlation of 0.93, is seldom natural.
const COPY: f32 = 2.5;

/// How a passage's samples were cut into frames.
pub struct Framing {
    pub sample_rate: f64,
    pub frame_ms: f64,
    pub hop_ms: f64,
}

/// A row of traces for each speech frame, each of about unit spread.
pub fn frame_traces(passage: &Passage, samples: &[f32], framing: &Framing) -> Result<Matrix> {
    let Framing { sample_rate, frame_ms, hop_ms } = *framing;
    require!(sample_rate >= 1000.0, "traces need a sample rate of 1,000 Hz or more");
    let length = (samples.len() as f64 * RATE / sample_rate).round_ties_even();
    let mut narrow = vec![0.0; length as usize];
    resample(samples, sample_rate / RATE, &mut narrow)?;
    let emphasised = Vec::from_iter(narrow.windows(2).map(|x| x[1] - PREEMPHASIS * x[0]));
    let centre = |&t: &usize| ((t as f64 * hop_ms + frame_ms / 2.0) * RATE / 1000.0) as usize;
    let period = |&f0: &f32| RATE as f32 / if f0.is_finite() { f0 } else { UNVOICED_HZ };
    let centres = Vec::from_iter(passage.frames.iter().map(centre));
    let mut rows = traces(&emphasised, &centres, &Vec::from_iter(passage.f0.iter().map(period)))?;
    for row in rows_mut(&mut rows) {
        row.iter_mut().zip(USUAL).for_each(|(x, (mean, spread))| *x = (*x - mean) / spread);
    }
    Ok(rows)
}

/// The share of frames that are copies, and of those most like a period that is not the next.
pub fn copy_shares(traces: ArrayView2<f32>) -> Result<[f64; 2]> {
    require!(traces.ncols() == TRACES, "each frame needs {TRACES} traces");
    let mut counts = [0.0; 2];
    for frame in traces.rows() {
        let [next, farther @ ..] = BEST_REPEATS.map(|at| frame[at] * USUAL[at].1 + USUAL[at].0);
        let farther = farther.into_iter().fold(f32::NEG_INFINITY, f32::max);
        counts[0] += f64::from(next.max(farther) > COPY);
        // In a natural voice, the next period is more alike than any farther one.
        counts[1] += f64::from(farther - next > 1.0);
    }
    Ok(counts.map(|count| count / traces.nrows() as f64))
}
