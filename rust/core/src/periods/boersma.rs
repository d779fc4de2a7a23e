//! Candidate periods from the peaks of a normalised correlation (Boersma 1993).

use ndarray::Array2;

use super::autocorrelation::{Autocorrelation, lanes_in, read_frames};
use super::candidates::{Candidates, Costs};
use super::summit::{MAX_DEPTH, summit, vertex};
use crate::simd::*;
use crate::spectral::Grid;
use crate::voice::correlation::{LAGS, correlate};
use crate::{Result, parallel, require, vectorize};

/// What is correlated with what.
pub enum Correlation {
    /// The windowed frame with itself, divided by the window's own correlation at each lag.
    Auto { window: Vec<f32>, own: Vec<f32> },
    /// A stretch of `length` samples with each later one.
    Cross { length: usize },
}

/// A plan for one sample rate and range of periods. Lengths are in samples.
pub struct Periodicity {
    pub(super) level: Level,
    correlation: Correlation,
    autocorrelation: Autocorrelation,
    /// At each lag, one over the window's own correlation.
    corrections: Vec<f32>,
    sample_rate: f32,
    /// The longest period. A frame's mean is taken over one on each side of its centre.
    period: usize,
    /// Peaks are sought before this lag.
    last_lag: usize,
    /// The most lags on each side of a peak that its interpolation weighs.
    depth: usize,
}

/// One thread's buffers.
struct Scratch<S: Simd> {
    transforms: Aligned<S::f32s>,
    samples: Vec<S::f32s>,
    energies: Vec<S::f32s>,
    /// The correlation from lag `-depth` on.
    rows: Vec<S::f32s>,
    /// The same, one frame after another.
    curves: Vec<f32>,
    /// The lag and lane of each peak.
    found: Vec<(usize, usize)>,
}

impl Periodicity {
    pub fn new(
        correlation: Correlation,
        sample_rate: f32,
        period: usize,
        last_lag: usize,
        depth: usize,
    ) -> Result<Self> {
        let (length, reach) = (correlation.length(), correlation.reach());
        require!(
            length >= 2 && length.is_multiple_of(2) && period > 0 && last_lag <= reach,
            "a frame of {length} samples cannot hold periods of up to {last_lag}"
        );
        let depth = depth.min(reach).min(MAX_DEPTH);
        let (autocorrelation, corrections) = match &correlation {
            Correlation::Auto { own, .. } => {
                let lags = reach.min(last_lag + depth);
                (
                    Autocorrelation::new(length, lags),
                    own.iter().take(lags + 1).map(|r| r.recip()).collect(),
                )
            }
            Correlation::Cross { .. } => (Autocorrelation::new(0, 0), Vec::new()),
        };
        Ok(Self {
            level: level(),
            correlation,
            autocorrelation,
            corrections,
            sample_rate,
            period,
            last_lag,
            depth,
        })
    }

    /// Finds up to `count` candidates in each frame, and puts those of the best path first.
    ///
    /// A frame is centred just before its sample in `centres`, and a cross-correlation begins at
    /// its sample in `starts`. The channels' correlations are summed.
    pub fn track(
        &self,
        channels: &[&[f32]],
        [centres, starts]: [&[i64]; 2],
        count: usize,
        costs: &Costs,
    ) -> Result<Candidates> {
        require!(count >= 2, "there must be room for a voiced and an unvoiced candidate");
        require!(centres.len() == starts.len(), "each frame must have a centre and a start");
        let mut table = Array2::from_elem((centres.len(), count), [f32::NAN; 2]);
        let mut peaks = vec![0.0; centres.len()];
        let size = Grid::task_frames(2 * self.correlation.length());
        let rows = table.as_slice_mut().expect("made in row order").chunks_mut(size * count);
        let tasks =
            centres.chunks(size).zip(starts.chunks(size)).zip(rows.zip(peaks.chunks_mut(size)));
        parallel::for_each(
            tasks,
            || (),
            |(), ((centres, starts), (table, peaks))| {
                vectorize!(self.level, simd => {
                    self.search(simd, channels, [centres, starts], costs, table, peaks)
                })
            },
        )?;
        let loudest = channels.iter().map(|x| peak_about_mean(self.level, x)).fold(0.0, f32::max);
        let share = |peak: f32| (peak / loudest.max(f32::MIN_POSITIVE)).min(1.0);
        let mut found = Candidates { table, intensities: peaks.into_iter().map(share).collect() };
        found.choose_path(costs)?;
        Ok(found)
    }

    #[inline(always)]
    fn search<S: Simd>(
        &self,
        simd: S,
        channels: &[&[f32]],
        [centres, starts]: [&[i64]; 2],
        costs: &Costs,
        table: &mut [[f32; 2]],
        peaks: &mut [f32],
    ) {
        let (lanes, count) = (S::f32s::LEN, table.len() / peaks.len());
        let span = (self.correlation.length() + self.last_lag + LAGS).max(2 * self.period);
        let lags = (self.last_lag + 2 * self.depth + 1).next_multiple_of(MAX_LANES);
        let mut scratch = Scratch {
            transforms: self.autocorrelation.scratch(simd),
            samples: zeros(simd, span),
            energies: zeros(simd, self.last_lag + 1),
            rows: zeros(simd, lags),
            curves: vec![0.0; lanes * lags + MAX_LANES],
            found: Vec::new(),
        };
        let batches = centres.chunks(lanes).zip(starts.chunks(lanes));
        let outs = table.chunks_mut(lanes * count).zip(peaks.chunks_mut(lanes));
        for ((centres, starts), (table, peaks)) in batches.zip(outs) {
            let peak = self.correlate(simd, channels, [centres, starts], &mut scratch);
            peaks.copy_from_slice(&peak.as_slice()[..centres.len()]);
            for lag in 1..=self.depth {
                scratch.rows[self.depth - lag] = scratch.rows[self.depth + lag];
            }
            table.chunks_mut(count).for_each(|frame| frame[0] = [0.0; 2]);
            scatter(simd, &scratch.rows, lags, &mut scratch.curves);
            self.pick(simd, &mut scratch, peak.simd_gt(0.0).to_bitmask(), costs, table, count);
        }
    }

    /// Fills `scratch.rows` from lag zero on, and returns the peak amplitude in the frames' middle.
    #[inline(always)]
    fn correlate<S: Simd>(
        &self,
        simd: S,
        channels: &[&[f32]],
        [centres, starts]: [&[i64]; 2],
        Scratch { transforms, samples, energies, rows, .. }: &mut Scratch<S>,
    ) -> S::f32s {
        let (zero, length) = (S::f32s::splat(simd, 0.0), self.correlation.length());
        let (half, rows) = (length / 2, &mut rows[self.depth..=self.last_lag + 2 * self.depth]);
        let (reach, middle) = (half.max(self.period), half.min(self.period / 2 + 1));
        let firsts: Vec<_> = centres.iter().map(|centre| centre - reach as i64).collect();
        let mut peak = zero;
        rows.fill(zero);
        energies.fill(zero);
        for channel in channels {
            read_frames(simd, channel, &firsts, &mut samples[..2 * reach]);
            let mean =
                crate::spectral::mean(simd, &samples[reach - self.period..][..2 * self.period]);
            if let Correlation::Auto { window, .. } = &self.correlation {
                let frames = &samples[reach - half..][..length];
                for n in half - middle..half + middle {
                    peak = peak.max(((frames[n] - mean) * window[n]).abs());
                }
                self.autocorrelation.add(
                    simd,
                    frames,
                    #[inline(always)]
                    |n, row| (row - mean) * window[n],
                    transforms,
                    &mut rows[..self.corrections.len()],
                );
            } else {
                for &row in &samples[reach - middle..reach + middle] {
                    peak = peak.max((row - mean).abs());
                }
                let frames = &mut samples[..=length + self.last_lag];
                read_frames(simd, channel, starts, frames);
                for row in frames {
                    *row -= mean;
                }
                add_products(simd, samples, length, rows, energies);
            }
        }
        if let Correlation::Auto { .. } = self.correlation {
            let scale = rows[0].max(f32::MIN_POSITIVE).recip();
            for (row, &correction) in rows.iter_mut().zip(&self.corrections) {
                *row = *row * scale * correction;
            }
        } else {
            let first = energies[0].sqrt();
            for (row, energy) in rows.iter_mut().zip(&*energies) {
                *row /= (first * energy.max(0.0).sqrt()).max(f32::MIN_POSITIVE);
            }
        }
        peak
    }

    /// Offers each peak of the correlation to its frame's row of `table`.
    #[inline(always)]
    fn pick<S: Simd>(
        &self,
        simd: S,
        Scratch { rows, curves, found, .. }: &mut Scratch<S>,
        sounding: u64,
        costs: &Costs,
        table: &mut [[f32; 2]],
        count: usize,
    ) {
        let (frames, mut filled) = (table.len() / count, [1; MAX_LANES]);
        let mut bar = S::f32s::splat(simd, f32::MIN);
        let around = |lag: usize| &rows[self.depth + lag - 1..][..3];
        // Where only the highest peak is kept, one that cannot reach another's sample is passed over.
        if count == 2 && costs.octave_cost == 0.0 {
            for lag in 2..self.last_lag {
                bar = is_peak::<S>(around(lag)).select(bar.max(around(lag)[1].min(1.0)), bar);
            }
        }
        found.clear();
        for lag in 2..self.last_lag {
            let [before, here, after] = [&around(lag)[0], &around(lag)[1], &around(lag)[2]];
            // A peak rises less above its sample than this, unless it is nearly at Nyquist.
            let rise = (*here - *before) + (*here - *after);
            let high = here.simd_gt(costs.voicing_threshold / 2.0) & (*here + rise).simd_ge(bar);
            let mask = (high & is_peak::<S>(around(lag))).to_bitmask();
            lanes_in(mask & sounding, frames).for_each(|lane| found.push((lag, lane)));
        }
        // Apart from the search, whose branches cannot be foreseen, the peaks' arithmetic overlaps.
        for &(lag, lane) in found.iter() {
            let (curve, at) = (&curves[lane * rows.len()..], self.depth + lag);
            // A peak above the ceiling is never chosen, so a rough measure will do.
            let (shift, height) = match (lag + 1) as f32 * costs.ceiling < self.sample_rate {
                true => vertex(curve[at - 1], curve[at], curve[at + 1]),
                false => summit(simd, curve, at, self.depth.min(self.correlation.reach() - lag)),
            };
            // Dividing by the window's correlation can give more than 1, which is no better.
            let strength = if height > 1.0 { height.recip() } else { height };
            let candidate = [self.sample_rate / (lag as f32 + shift), strength];
            costs.offer(candidate, &mut table[lane * count..][..count], &mut filled[lane]);
        }
    }
}

#[inline(always)]
fn is_peak<S: Simd>(three: &[S::f32s]) -> S::mask32s {
    three[1].simd_gt(three[0]) & three[1].simd_ge(three[2])
}

impl Correlation {
    fn length(&self) -> usize {
        match self {
            Self::Auto { window, .. } => window.len(),
            Self::Cross { length } => *length,
        }
    }

    /// The last lag that interpolation may use.
    fn reach(&self) -> usize {
        match self {
            Self::Auto { own, .. } => own.len().saturating_sub(1),
            Self::Cross { length } => *length,
        }
    }
}

/// At each lag, adds the product of the first `length` rows with those that much later, and the
/// energy of the later ones.
#[inline(always)]
fn add_products<S: Simd>(
    simd: S,
    rows: &[S::f32s],
    length: usize,
    products: &mut [S::f32s],
    energies: &mut [S::f32s],
) {
    for (group, products) in products[..energies.len()].chunks_mut(LAGS).enumerate() {
        let sums = correlate::<S, _>(simd, rows, &rows[group * LAGS..], length);
        for (product, sum) in products.iter_mut().zip(sums) {
            *product += sum;
        }
    }
    // Each energy is a sum of a head and a tail. A running difference would lose a quiet stretch
    // that follows a loud one.
    let zero = S::f32s::splat(simd, 0.0);
    let (mut head, mut tail) = (zero, zero);
    for lag in (0..length).rev() {
        head = rows[lag].mul_add(rows[lag], head);
        if let Some(energy) = energies.get_mut(lag) {
            *energy += head;
        }
    }
    for (energy, &row) in energies[1..].iter_mut().zip(&rows[length..]) {
        tail = row.mul_add(row, tail);
        *energy += tail;
    }
}

/// The greatest distance of a sample from the mean.
fn peak_about_mean(level: Level, samples: &[f32]) -> f32 {
    vectorize!(level, simd => {
        let (whole, rest) = samples.as_chunks::<16>();
        let zero = f32x16::splat(simd, 0.0);
        let (mut low, mut high, mut total) = (zero + f32::MAX, zero + f32::MIN, 0.0);
        for block in whole.chunks(256) {
            let mut sums = zero;
            for values in block {
                let values = f32x16::from_slice(simd, values);
                (low, high, sums) = (low.min(values), high.max(values), sums + values);
            }
            total += f64::from(sums.reduce_sum());
        }
        for &x in rest {
            (low, high, total) = (low.min(x), high.max(x), total + f64::from(x));
        }
        let mean = (total / samples.len() as f64) as f32;
        (high.reduce_max() - mean).max(mean - low.reduce_min())
    })
}
