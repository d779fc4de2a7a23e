//! Moves the spectral envelope, and with it the formants, and leaves the harmonics in place.
//!
//! Each frame is filtered by its moved envelope over its own. The envelope is the spectrum smoothed
//! over the spacing of the frame's harmonics, as in CheapTrick (Morise 2015). Frames share nothing,
//! so an excerpt that starts a whole number of frames into the signal gives the same bits.

use std::f32::consts::PI;

use super::fft::{Complex, Fft};
use super::{TASK_SAMPLES, read_padded};
use crate::simd::*;
use crate::{Error, Result, parallel, require, vectorize};

const HOPS_PER_FRAME: usize = 4;
/// The spacings of harmonics that are looked for, in hertz.
const SPACINGS: [f32; 2] = [70.0, 700.0];
/// The spacing that a frame with no period gets, and the correlation that a period must beat.
const UNVOICED_SPACING: f32 = 200.0;
const VOICED_CORRELATION: f32 = 0.15;
/// Harmonics above this are too irregular to show their spacing.
const HARMONICS_END_HZ: f32 = 3000.0;
/// How much of the peaks' height that smoothing took is given back.
const SHARPENING: f32 = 1.0;
/// The largest change of a bin, in nepers: 40 dB. More would raise noise from an empty band.
const MAX_GAIN: f32 = 4.6;
/// Power under this share of the frame's total counts as none.
const FLOOR: f32 = 1e-10;

/// Multiplies the frequencies of the envelope by `ratio`, in frames of `size` samples.
pub fn move_envelope(
    samples: &[f32],
    sample_rate: usize,
    size: usize,
    ratio: f64,
    out: &mut [f32],
) -> Result<()> {
    Mover::new(sample_rate, size, Change::moved(size, ratio)?)?.run(level(), samples, out)
}

/// Adds a linear function of each frame's log spectrum to it.
///
/// `analysis` and `synthesis` are rows of `size / 2 + 1` bins. The spectrum's product with each row
/// of the first says how much of that row of the second is added.
pub fn reshape_envelope(
    samples: &[f32],
    sample_rate: usize,
    size: usize,
    [analysis, synthesis]: [&[f32]; 2],
    out: &mut [f32],
) -> Result<()> {
    let fits = analysis.len() == synthesis.len() && analysis.len().is_multiple_of(size / 2 + 1);
    require!(fits, "analysis and synthesis need equally many rows, with a value for each bin");
    Mover::new(sample_rate, size, Change::Linear(analysis, synthesis))?.run(level(), samples, out)
}

enum Change<'a> {
    /// For each bin, the bin whose level it takes and the share of the next one.
    Moved(Vec<(usize, f32)>),
    Linear(&'a [f32], &'a [f32]),
}

impl Change<'_> {
    fn moved(size: usize, ratio: f64) -> Result<Self> {
        require!(ratio > 0.0 && size > 1, "the ratio and the size must be positive");
        let source = |bin: usize| {
            let place = (bin as f64 / ratio).min((size / 2) as f64);
            let below = (place as usize).min(size / 2 - 1);
            (below, (place - below as f64) as f32)
        };
        Ok(Self::Moved((0..=size / 2).map(source).collect()))
    }
}

struct Mover<'a> {
    fft: Fft,
    /// Hann's, for both analysis and synthesis.
    window: Vec<f32>,
    bin_hertz: f32,
    change: Change<'a>,
}

impl<'a> Mover<'a> {
    fn new(sample_rate: usize, size: usize, change: Change<'a>) -> Result<Self> {
        require!(sample_rate > 0, "the sample rate must be positive");
        let fft = Fft::new(size).filter(|_| size.is_multiple_of(HOPS_PER_FRAME));
        let fft = fft.ok_or_else(|| Error::Input(format!("a frame cannot have {size} samples")))?;
        let window = (0..size).map(|i| (PI * i as f32 / size as f32).sin().powi(2)).collect();
        Ok(Self { fft, window, bin_hertz: sample_rate as f32 / size as f32, change })
    }

    fn run(&self, level: Level, samples: &[f32], out: &mut [f32]) -> Result<()> {
        require!(samples.len() == out.len(), "the result must be as long as the signal");
        let length = (TASK_SAMPLES / 2).next_multiple_of(self.fft.size());
        parallel::for_each(
            out.chunks_mut(length).enumerate(),
            || (),
            |(), (task, out)| vectorize!(level, simd => self.render(simd, samples, task * length, out)),
        )
    }

    /// Fills `out` with the result from sample `start` on.
    #[inline(always)]
    fn render<S: Simd>(&self, simd: S, samples: &[f32], start: usize, out: &mut [f32]) {
        let (size, lanes) = (self.fft.size(), S::f32s::LEN);
        let hop = size / HOPS_PER_FRAME;
        let lead = size - hop;
        let frames = (lead + out.len()).div_ceil(hop).next_multiple_of(lanes);
        let mut input = vec![0.0; frames * hop + lead + MAX_LANES];
        read_padded(samples, start as isize - lead as isize, &mut input);
        let (mut sums, mut pieces) = (vec![0.0; input.len()], vec![0.0; lanes * size]);
        let mut work = Work::new(simd, size);
        for first in (0..frames).step_by(lanes) {
            let starts = std::array::from_fn(|lane| (first + lane) * hop);
            gather(simd, &input, &starts, &mut work.frames);
            self.filter(simd, &mut work);
            scatter(simd, &work.frames, size, &mut pieces);
            for (piece, start) in pieces.chunks(size).zip(starts) {
                sums[start..].iter_mut().zip(piece).for_each(|(sum, x)| *sum += x);
            }
        }
        out.copy_from_slice(&sums[lead..][..out.len()]);
    }

    /// Replaces the frames by their filtered, windowed selves.
    #[inline(always)]
    fn filter<S: Simd>(&self, simd: S, work: &mut Work<S>) {
        let Work { frames, rows, spectrum, power, envelope, spare } = work;
        let zero = S::f32s::splat(simd, 0.0);
        // At a peak of 1, no level of the signal overflows or vanishes when it is squared.
        let mut peak = zero + 1e-30;
        for frame in frames.iter() {
            peak = peak.max(frame.abs());
        }
        let scale = (zero + 1.0) / peak;
        for (i, (&frame, &weight)) in frames.iter().zip(&self.window).enumerate() {
            rows[self.fft.row_of(i)] = frame * scale * weight;
        }
        self.fft.forward(simd, rows);
        let mut before = zero + 1e-15;
        for k in 0..spectrum.len() {
            let [re, im] = self.fft.bin::<S>(rows, k);
            (spectrum[k], power[k]) = ([re, im], re.mul_add(re, im * im));
            before += power[k];
        }
        match &self.change {
            Change::Moved(sources) => {
                let spacing = self.spacing(simd, power, rows);
                log_envelope(simd, power, before * FLOOR, spacing, envelope, spare);
                for (k, &(source, share)) in sources.iter().enumerate() {
                    let (below, above) = (envelope[source], envelope[source + 1]);
                    spare[k] = (above - below).mul_add(share, below) - envelope[k];
                }
            }
            Change::Linear(analysis, synthesis) => {
                for (level, &power) in envelope.iter_mut().zip(power.iter()) {
                    *level = ln(simd, before.mul_add(FLOOR, power));
                }
                map_linearly(simd, envelope, analysis, synthesis, spare);
            }
        }

        let mut after = zero + 1e-15;
        for (k, &change) in spare.iter().enumerate() {
            let gain = exp(simd, (change * 0.5).max(-MAX_GAIN).min(MAX_GAIN));
            spectrum[k] = [spectrum[k][0] * gain, spectrum[k][1] * gain];
            after += power[k] * gain * gain;
        }
        self.fft.inverse(
            simd,
            rows,
            #[inline(always)]
            |k| spectrum[k],
        );
        // Each frame keeps its power. The squared windows of overlapping frames add up to 3/2.
        let scale = (before / after).sqrt() * peak / (1.5 * frames.len() as f32);
        for ((frame, &row), &weight) in frames.iter_mut().zip(rows.iter()).zip(&self.window) {
            *frame = row * scale * weight;
        }
    }

    /// The spacing of the harmonics in bins, from the correlation of a flattened spectrum.
    ///
    /// The window favours short periods. That is the safe side: too wide a spacing only blurs the
    /// envelope, while too narrow a one leaves harmonics in it, which would then move.
    #[inline(always)]
    fn spacing<S: Simd>(&self, simd: S, power: &[S::f32s], rows: &mut [S::f32s]) -> S::f32s {
        let (zero, size) = (S::f32s::splat(simd, 0.0), rows.len() as f32);
        let fall = self.bin_hertz / HARMONICS_END_HZ;
        self.fft.inverse(
            simd,
            rows,
            #[inline(always)]
            |k| [power[k].sqrt().sqrt() * (1.0 - fall * k as f32).max(0.0), zero],
        );
        let [longest, shortest] = SPACINGS.map(|hertz| (size * self.bin_hertz / hertz) as usize);
        let (mut best, mut spacing) =
            (rows[0] * VOICED_CORRELATION, zero + UNVOICED_SPACING / self.bin_hertz);
        for lag in shortest.max(2)..longest.min(rows.len() / 2) {
            spacing = rows[lag].simd_gt(best).select(zero + size / lag as f32, spacing);
            best = best.max(rows[lag]);
        }
        spacing
    }
}

/// One thread's rows.
struct Work<S: Simd> {
    frames: Vec<S::f32s>,
    rows: Vec<S::f32s>,
    spectrum: Vec<Complex<S>>,
    power: Vec<S::f32s>,
    envelope: Vec<S::f32s>,
    spare: Vec<S::f32s>,
}

impl<S: Simd> Work<S> {
    #[inline(always)]
    fn new(simd: S, size: usize) -> Self {
        let bins = zeros(simd, size / 2 + 1);
        Self {
            frames: zeros(simd, size),
            rows: zeros(simd, size),
            spectrum: vec![[bins[0]; 2]; bins.len()],
            power: bins.clone(),
            envelope: bins.clone(),
            spare: bins,
        }
    }
}

#[inline(always)]
fn map_linearly<S: Simd>(
    simd: S,
    levels: &[S::f32s],
    analysis: &[f32],
    synthesis: &[f32],
    out: &mut [S::f32s],
) {
    let zero = S::f32s::splat(simd, 0.0);
    out.fill(zero);
    for (taken, given) in analysis.chunks(levels.len()).zip(synthesis.chunks(levels.len())) {
        let mut amount = zero;
        for (level, &weight) in levels.iter().zip(taken) {
            amount = level.mul_add(weight, amount);
        }
        for (sum, &weight) in out.iter_mut().zip(given) {
            *sum = amount.mul_add(weight, *sum);
        }
    }
}

/// The logarithm of a curve through the power of the harmonics.
#[inline(always)]
fn log_envelope<S: Simd>(
    simd: S,
    power: &[S::f32s],
    floor: S::f32s,
    spacing: S::f32s,
    envelope: &mut [S::f32s],
    spare: &mut [S::f32s],
) {
    // The first mean gives a step for each harmonic, and the second joins the steps.
    running_mean(simd, power, spacing, envelope);
    for level in envelope.iter_mut() {
        *level = ln(simd, *level + floor);
    }
    // Nothing is known under the first harmonic, and the gap there must not move onto it.
    for k in (0..envelope.len() - 1).rev() {
        envelope[k] = spacing.simd_gt(k as f32 + 0.5).select(envelope[k + 1], envelope[k]);
    }
    running_mean(simd, envelope, spacing, spare);
    running_mean(simd, spare, spacing, envelope);
    for (level, &joined) in envelope.iter_mut().zip(spare.iter()) {
        *level = (joined - *level).mul_add(SHARPENING, joined);
    }
}

/// The mean of `width` rows around each, where `width` need not be whole. The end rows repeat.
#[inline(always)]
fn running_mean<S: Simd>(simd: S, rows: &[S::f32s], width: S::f32s, out: &mut [S::f32s]) {
    let (share, last) = (S::f32s::splat(simd, 1.0) / width, rows.len() - 1);
    for (mean, &row) in out.iter_mut().zip(rows) {
        *mean = row * share;
    }
    let widest = width.as_slice().iter().fold(0.0, |most: f32, &x| most.max(x));
    for distance in 1..=(widest / 2.0).round() as usize {
        let weight = (width * 0.5 + (0.5 - distance as f32)).max(0.0).min(1.0) * share;
        for (k, mean) in out.iter_mut().enumerate() {
            let pair = rows[k.saturating_sub(distance)] + rows[last.min(k + distance)];
            *mean = pair.mul_add(weight, *mean);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::signal::noise;

    const RATE: usize = 16_000;

    fn moved(level: Level, samples: &[f32], ratio: f64) -> Vec<f32> {
        let mut out = vec![f32::NAN; samples.len()];
        let change = Change::moved(512, ratio).unwrap();
        Mover::new(RATE, 512, change).unwrap().run(level, samples, &mut out).unwrap();
        out
    }

    #[test]
    fn a_linear_change_can_even_out_two_tones_at_every_level() {
        let turn = |bin: usize, n: usize| std::f64::consts::TAU * (bin * n) as f64 / 512.0;
        let sample = |n| turn(40, n).cos() + 0.2 * turn(120, n).cos();
        let samples: Vec<f32> = (0..4096).map(|n| sample(n) as f32).collect();
        // The upper half of the band is raised by as much as the second tone is under the first.
        let analysis: Vec<f32> =
            (0..257).map(|bin| f32::from(bin == 40) - f32::from(bin == 120)).collect();
        let synthesis: Vec<f32> = (0..257).map(|bin| f32::from(bin > 80)).collect();
        for (name, level) in levels() {
            let mut out = vec![f32::NAN; samples.len()];
            let mover = Mover::new(RATE, 512, Change::Linear(&analysis, &synthesis)).unwrap();
            mover.run(level, &samples, &mut out).unwrap();
            for bin in [40, 120] {
                let size: f64 = (1024..3072).map(|n| f64::from(out[n]) * turn(bin, n).cos()).sum();
                assert!((size / 1024.0 - 0.52f64.sqrt()).abs() < 1e-3, "{name}: {size} at {bin}");
            }
        }
    }

    #[test]
    fn a_ratio_of_one_returns_the_signal_at_every_level() {
        for (name, level) in levels() {
            for samples in [1, 700, 70_000].map(noise) {
                let found = moved(level, &samples, 1.0);
                assert!(found.iter().zip(&samples).all(|(x, y)| (x - y).abs() < 1e-5), "{name}");
            }
        }
    }

    #[test]
    fn harmonics_take_the_levels_of_the_moved_envelope_at_every_level() {
        let hill = |hertz: f64| 0.05 + (-((hertz - 1500.0) / 400.0).powi(2)).exp();
        let turn = |k: usize, n: usize| std::f64::consts::TAU * (125 * k * n) as f64 / RATE as f64;
        let sample = |n| (1..60).map(|k| hill(125.0 * k as f64) * turn(k, n).cos()).sum::<f64>();
        let samples: Vec<f32> = (0..4096).map(|n| sample(n) as f32).collect();
        for (name, level) in levels() {
            let found = moved(level, &samples, 1.25);
            let size =
                |k| (1024..3072).map(|n| f64::from(found[n]) * turn(k, n).cos()).sum::<f64>();
            for k in 2..40 {
                let error = size(k) / size(15) * hill(1500.0) / hill(100.0 * k as f64);
                assert!((error - 1.0).abs() < 0.1, "{name}: harmonic {k} is off by {error}");
            }
        }
    }
}
