//! Formant tracks, at a fixed order of prediction or at the order that suits the voice.

use std::ops::{Range, RangeInclusive};

use ndarray::Array2;

use super::band::{Band, Scratch};
use super::poles::{Fit, Frames, MAX_ORDER, fit};
use super::spacing::{self, CONTEXT_SECONDS};
use crate::simd::MAX_LANES;
use crate::{Result, parallel, require, vectorize};

const SECONDS_PER_TASK: usize = 16;
/// Bounds a task's time, in samples of all its windows together, whatever the frame step.
const SAMPLES_PER_TASK: usize = 1 << 21;

/// The order of prediction.
#[derive(Clone, Copy)]
pub enum Model<'a> {
    Fixed(usize),
    /// Chosen along the recording, given the F0 of each frame (NaN where unvoiced).
    Adaptive(&'a [f32]),
}

/// Which resonances count as formants. All values are in hertz.
pub struct Selection {
    pub count: usize,
    pub min_frequency: f32,
    pub max_bandwidth: f32,
    pub min_gap: f32,
}

/// Rows of [`Selection::count`] values, lowest formant first, and NaN where there are too few.
pub struct Formants {
    pub frequencies: Array2<f32>,
    pub bandwidths: Array2<f32>,
    pub intensities: Array2<f32>,
}

/// A pre-emphasised stretch of the recording, on which frames can be modelled.
pub(super) struct Excerpt<'a> {
    pub frames: &'a Frames<'a>,
    signal: &'a [f32],
    start: i64,
}

impl<'a> Excerpt<'a> {
    fn new(band: &Band, frames: &'a Frames, span: Range<usize>, scratch: &'a mut Scratch) -> Self {
        let start = frames.starts[span.start];
        let length =
            (frames.starts[span.end - 1] - start) as usize + frames.window.len() + MAX_LANES;
        let signal = band.read(start - 1, length + 1, scratch);
        for n in 0..length {
            signal[n] = signal[n + 1] - frames.preemphasis * signal[n];
        }
        Self { frames, signal, start }
    }

    /// Reports the model of each of the `chosen` frames at each order.
    pub fn fit(
        &self,
        chosen: &[usize],
        orders: RangeInclusive<usize>,
        wanted: usize,
        report: &mut dyn FnMut(Fit),
    ) {
        let Self { frames, signal, start } = *self;
        let starts: Vec<_> = chosen.iter().map(|&i| (frames.starts[i] - start) as usize).collect();
        vectorize!(simd => fit(simd, frames, signal, &starts, orders, wanted, report));
    }
}

impl Selection {
    fn write(&self, fit: &Fit, decibels: f32, row: usize, columns: &mut [&mut [f32]; 3]) {
        let (mut at, mut lowest) = (row * self.count, self.min_frequency);
        for found in fit.resonances {
            let fits = found.frequency >= lowest && found.bandwidth <= self.max_bandwidth;
            if fits && at < (row + 1) * self.count {
                columns[0][at] = found.frequency;
                columns[1][at] = found.bandwidth;
                columns[2][at] = found.intensity + decibels;
                (at, lowest) = (at + 1, found.frequency + self.min_gap);
            }
        }
    }
}

/// Measures the formants of every frame.
pub fn formants(
    samples: &[f32],
    sample_rate: usize,
    frames: &Frames,
    model: Model,
    selection: &Selection,
) -> Result<Formants> {
    let (starts, rate) = (frames.starts, frames.rate);
    require!(
        sample_rate > 0 && rate > 0 && selection.count > 0,
        "rates and count must be positive"
    );
    require!(starts.is_sorted(), "frames must be in order of time");
    let (highest, context) = match model {
        Model::Fixed(order) => (order, 0),
        Model::Adaptive(f0) => {
            require!(f0.len() == starts.len(), "every frame needs an F0 or NaN");
            (*spacing::orders(rate).end(), (CONTEXT_SECONDS * rate as f32) as i64)
        }
    };
    let length = frames.window.len();
    require!((2..=MAX_ORDER).contains(&highest), "the order must be from 2 to {MAX_ORDER}");
    require!(highest < length, "a window of {length} samples is too short for order {highest}");

    let band = Band::new(samples, sample_rate, rate, frames.delay, frames.remove_mean);
    let decibels = -20.0 * band.gain.log10();
    let from = |sample: i64| starts.partition_point(|&start| start < sample);
    let mut values = [(); 3].map(|()| vec![f32::NAN; starts.len() * selection.count]);
    let (mut rest, mut tasks, mut first) = (values.each_mut().map(|v| &mut v[..]), Vec::new(), 0);
    while first < starts.len() {
        let end = from(starts[first] + (SECONDS_PER_TASK * rate) as i64)
            .min(first + (SAMPLES_PER_TASK / length).max(MAX_LANES));
        let size = (end - first) * selection.count;
        let columns = rest.each_mut().map(|rest| rest.split_off_mut(..size).unwrap_or_default());
        tasks.push((first..end, columns));
        first = end;
    }
    parallel::for_each(tasks.into_iter(), Scratch::default, |scratch, (own, mut columns)| {
        let around = from(starts[own.start] - context)..from(starts[own.end - 1] + context + 1);
        let excerpt = Excerpt::new(&band, frames, around.clone(), scratch);
        let orders = match model {
            Model::Fixed(order) => vec![order; own.len()],
            Model::Adaptive(f0) => spacing::choose(&excerpt, f0, around, own.clone()),
        };
        for order in 2..=highest {
            let chosen: Vec<_> = own.clone().filter(|i| orders[i - own.start] == order).collect();
            if !chosen.is_empty() {
                excerpt.fit(&chosen, order..=order, order / 2, &mut |fit| {
                    selection.write(&fit, decibels, chosen[fit.index] - own.start, &mut columns);
                });
            }
        }
    })?;
    let shape = (starts.len(), selection.count);
    let [frequencies, bandwidths, intensities] =
        values.map(|values| Array2::from_shape_vec(shape, values).expect("a row for each frame"));
    Ok(Formants { frequencies, bandwidths, intensities })
}
