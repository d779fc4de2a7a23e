//! Band-limited resampling by any real ratio, with no delay.
//!
//! The output is cut into blocks, one in each SIMD lane. A block's input is transformed, low-pass
//! filtered, and transformed back onto a finer grid, from which a short Kaiser-Bessel kernel reads
//! the output samples. The spectrum also takes the inverse of that kernel's response, as in a
//! non-uniform FFT, and the block's fractional delay, so that all blocks share one table of taps.

use std::f64::consts::{PI, TAU};
use std::ops::Range;
use std::sync::OnceLock;

use super::fft::{Complex, Fft};
use super::{TASK_SAMPLES, read_padded};
use crate::simd::*;
use crate::{Result, parallel, require, vectorize};

/// The response is flat to this share of the lower Nyquist frequency, and zero from there on.
const PASSBAND: f64 = 0.913;
/// Shapes the band edge so that the impulse response ends about 125 dB down.
const EDGE_BETA: f64 = 12.5;
/// With these three, the kernel's images lie more than 120 dB below the passband.
const TAPS: usize = 10;
const KERNEL_BETA: f64 = 20.7;
const MIN_OVERSAMPLING: f64 = 1.5;
/// The transform grows with the step, so a larger one is taken in stages.
const MAX_STEP: f64 = 16.0;
const STAGE_STEP: f64 = MAX_STEP / 2.0;
/// The most output samples of one block.
const MAX_BLOCK: usize = 4096;
/// The least size of the transform, in margins. A larger one spends less on its margins, but leaves
/// more lanes idle on a short signal.
const MARGINS_PER_TRANSFORM: [f64; 2] = [9.0, 6.0];
/// Enough for the Kaiser windows above to converge in f32.
const SERIES_TERMS: usize = 26;

/// Fills its second argument with a signal from the given index on; zeros outside the signal.
pub(super) type Source<'a> = &'a (dyn Fn(isize, &mut [f32]) + Sync);

/// Sets `out[j]` to the signal at position `j * step`, so `step` is input rate over output rate.
///
/// The signal is zero outside `samples`. The caller chooses the length of `out`.
pub fn resample(samples: &[f32], step: f64, out: &mut [f32]) -> Result<()> {
    resample_from(
        level(),
        &|start, span| read_padded(samples, start, span),
        step,
        Part::whole(out),
        out,
    )
}

/// Where a piece of output lies in the whole. The pieces of a whole have the whole's very bits.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub first: usize,
    pub total: usize,
}

impl Part {
    fn whole(out: &[f32]) -> Self {
        Self { first: 0, total: out.len() }
    }
}

/// The input that `count` output samples from `first` on can depend on.
pub(super) fn input_of(step: f64, first: usize, count: usize) -> Range<usize> {
    if step > MAX_STEP {
        let coarse = input_of(step / STAGE_STEP, first, count);
        return input_of(STAGE_STEP, coarse.start, coarse.len());
    }
    // A block and its transform's margins together are shorter than two of the longest blocks.
    let reach = (2.0 * MAX_BLOCK as f64 * step.max(1.0)) as usize;
    let position = |output: usize| (output as f64 * step) as usize;
    position(first).saturating_sub(reach)..position(first + count) + reach
}

pub(super) fn resample_from(
    level: Level,
    read: Source,
    step: f64,
    Part { first, total }: Part,
    out: &mut [f32],
) -> Result<()> {
    require!((1e-7..=1e7).contains(&step), "cannot resample by a ratio of {step}");
    if step == 1.0 {
        let work = |(): &mut (), (task, out)| read((first + task * TASK_SAMPLES) as isize, out);
        return parallel::for_each(out.chunks_mut(TASK_SAMPLES).enumerate(), || (), work);
    }
    if step > MAX_STEP {
        let rest = step / STAGE_STEP;
        let needed = input_of(rest, first, out.len());
        let stage = Part { first: needed.start, total: ((total + 1) as f64 * rest) as usize };
        let mut coarse = vec![0.0; needed.end.min(stage.total) - stage.first];
        resample_from(level, read, STAGE_STEP, stage, &mut coarse)?;
        let read =
            |start, span: &mut [f32]| read_padded(&coarse, start - stage.first as isize, span);
        return resample_from(level, &read, rest, Part { first, total }, out);
    }
    let plan = vectorize!(level, simd => Plan::new(simd, step, total));
    let run = |block, out: &mut [f32]| vectorize!(level, simd => plan.run(simd, read, block, out));
    let (aligned, skipped) = (first.div_ceil(plan.block), first % plan.block);
    let (head, out) = out.split_at_mut((aligned * plan.block - first).min(out.len()));
    if !head.is_empty() {
        let mut block = vec![0.0; skipped + head.len()];
        run(aligned - 1, &mut block);
        head.copy_from_slice(&block[skipped..]);
    }
    let blocks = (TASK_SAMPLES / plan.forward.size().max(plan.block)).next_multiple_of(MAX_LANES);
    parallel::for_each(
        out.chunks_mut(blocks * plan.block).enumerate(),
        || (),
        |(), (task, out)| run(aligned + task * blocks, out),
    )
}

struct Plan {
    step: f64,
    /// Output samples in a block.
    block: usize,
    /// Input samples that the filter needs on each side of a block.
    margin: usize,
    forward: &'static Fft,
    inverse: &'static Fft,
    /// The response at each bin below the stop band.
    gains: Vec<f32>,
    /// For each output sample of a block, its first grid point and its taps. Both are empty when
    /// the grid is the output itself.
    firsts: Vec<usize>,
    taps: Vec<f32>,
}

/// The shared plan for a size that is a power of two, or three times one.
fn transform(size: usize) -> &'static Fft {
    const OCTAVES: usize = 20;
    static PLANS: [[OnceLock<Fft>; 2]; OCTAVES] =
        [const { [const { OnceLock::new() }; 2] }; OCTAVES];
    PLANS[size.ilog2() as usize][usize::from(!size.is_power_of_two())]
        .get_or_init(|| Fft::new(size).expect("the size has no prime factor above 3"))
}

/// The least size that [`transform`] takes, from `least` up.
fn size_from(least: f64) -> usize {
    let size = (least.ceil() as usize).next_power_of_two();
    if (size / 4 * 3) as f64 >= least { size / 4 * 3 } else { size }
}

/// Replaces each x by the sum over k of x^k / (divisor(1) ... divisor(k)).
#[inline(always)]
fn power_series<S: Simd>(simd: S, values: &mut Vec<f32>, divisor: impl Fn(f32) -> f32) {
    let (count, lanes) = (values.len(), S::f32s::LEN);
    let factors: [f32; SERIES_TERMS] = std::array::from_fn(|k| divisor(k as f32 + 1.0).recip());
    values.resize(count.next_multiple_of(4 * lanes), 0.0);
    for chunk in values.chunks_exact_mut(4 * lanes) {
        let mut sums = [S::f32s::splat(simd, 1.0); 4];
        for &factor in factors.iter().rev() {
            for (sum, x) in sums.iter_mut().zip(chunk.chunks_exact(lanes)) {
                *sum = sum.mul_add(S::f32s::from_slice(simd, x) * factor, 1.0);
            }
        }
        for (sum, x) in sums.iter().zip(chunk.chunks_exact_mut(lanes)) {
            sum.store_slice(x);
        }
    }
    values.truncate(count);
}

/// Replaces each x between -1 and 1 by the Kaiser window I0(beta sqrt(1 - x^2)).
#[inline(always)]
fn kaiser<S: Simd>(simd: S, beta: f64, values: &mut Vec<f32>) {
    for x in values.iter_mut() {
        *x = (beta * beta) as f32 * (1.0 - *x * *x);
    }
    power_series(simd, values, |k| 4.0 * k * k);
}

/// A gain of 1 that falls to 0 at bin `stop`, along the integral of a Kaiser window.
#[inline(always)]
fn low_pass<S: Simd>(simd: S, stop: f64) -> Vec<f32> {
    let (flat, end) = ((PASSBAND * stop).round() as usize, stop as usize);
    let width = (end - flat) as f32;
    let mut slopes: Vec<_> = (0..end - flat).map(|i| (2 * i + 1) as f32 / width - 1.0).collect();
    kaiser(simd, EDGE_BETA, &mut slopes);
    let (total, mut left) = (slopes.iter().sum::<f32>(), 0.0);
    let mut gains = vec![1.0; end];
    for (gain, slope) in gains[flat..].iter_mut().zip(slopes).rev() {
        left += slope;
        *gain = left / total;
    }
    gains
}

impl Plan {
    #[inline(always)]
    fn new<S: Simd>(simd: S, step: f64, length: usize) -> Self {
        let band = step.recip().min(1.0);
        let reach = (2.0 * EDGE_BETA / (PI * (1.0 - PASSBAND)) + TAPS as f64 / 2.0) / band;
        let margin = (reach as usize).next_multiple_of(step.ceil() as usize);
        let choices = MARGINS_PER_TRANSFORM.map(|margins| {
            let size = size_from(margins * margin as f64);
            let block = ((size - 2 * margin) as f64 / step) as usize / MAX_LANES * MAX_LANES;
            (size, block.min(MAX_BLOCK))
        });
        let [large, small] = choices.map(|(size, block)| size * length.div_ceil(MAX_LANES * block));
        let (size, block) = choices[usize::from(small < large)];
        let direct = size as f64 / step;
        let on_grid = (step.fract() == 0.0 || step == 0.5) && size_from(direct) as f64 == direct;
        let grid = size_from(if on_grid { direct } else { MIN_OVERSAMPLING * band * size as f64 });

        let mut gains = low_pass(simd, band * size as f64 / 2.0);
        gains.iter_mut().for_each(|gain| *gain /= size as f32);
        let (mut firsts, mut taps) = (Vec::new(), Vec::new());
        if !on_grid {
            let half = (TAPS / 2) as f32;
            (firsts, taps) = (vec![0; block], vec![0.0; block * TAPS]);
            for (j, taps) in taps.as_chunks_mut::<TAPS>().0.iter_mut().enumerate() {
                let position = (margin as f64 + j as f64 * step) * (grid as f64 / size as f64);
                firsts[j] = position as usize + 1 - TAPS / 2;
                let distance = (position - firsts[j] as f64) as f32;
                *taps = std::array::from_fn(|tap| (distance - tap as f32) / half);
            }
            kaiser(simd, KERNEL_BETA, &mut taps);
            // The kernel's response is TAPS sinh(r) / r, where r^2 = beta^2 - (half omega)^2.
            let per_bin = half * (TAU / grid as f64) as f32;
            let r_squared = |k| (KERNEL_BETA as f32).powi(2) - (k as f32 * per_bin).powi(2);
            let mut response: Vec<_> = (0..gains.len() as i32).map(r_squared).collect();
            power_series(simd, &mut response, |k| 2.0 * k * (2.0 * k + 1.0));
            gains.iter_mut().zip(response).for_each(|(gain, own)| *gain /= TAPS as f32 * own);
        }
        let (forward, inverse) = (transform(size), transform(grid));
        Self { step, block, margin, forward, inverse, gains, firsts, taps }
    }

    /// Fills `out`, which begins with block number `first`.
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, read: Source, first: usize, out: &mut [f32]) {
        let (lanes, size) = (S::f32s::LEN, self.forward.size());
        let mut rows = zeros(simd, size + self.inverse.size());
        let (spectrum, grid) = rows.split_at_mut(size);
        let mut span = Vec::new();
        for (batch, out) in out.chunks_mut(lanes * self.block).enumerate() {
            let position = |lane| ((first + batch * lanes + lane) * self.block) as f64 * self.step;
            let origin = position(0).round();
            let (mut starts, mut delays) = ([0; MAX_LANES], S::f32s::splat(simd, 0.0));
            let used = out.len().div_ceil(self.block);
            for lane in 0..used {
                starts[lane] = (position(lane).round() - origin) as usize;
                delays[lane] = ((position(lane) - position(lane).round()) * TAU) as f32;
            }
            span.resize(starts[used - 1] + size, 0.0);
            read(origin as isize - self.margin as isize, &mut span);
            gather_with(
                simd,
                &span,
                &starts,
                size,
                #[inline(always)]
                |i, row| {
                    spectrum[self.forward.row_of(i)] = row;
                },
            );
            self.forward.forward(simd, spectrum);
            let radians_per_bin = delays / size as f32;
            self.inverse.inverse(
                simd,
                grid,
                #[inline(always)]
                |k| self.filtered(simd, spectrum, radians_per_bin, k),
            );
            self.interpolate(simd, grid, out);
        }
    }

    /// Bin `k` of the filtered and delayed block.
    #[inline(always)]
    fn filtered<S: Simd>(&self, simd: S, rows: &[S::f32s], delay: S::f32s, k: usize) -> Complex<S> {
        let Some(&gain) = self.gains.get(k) else { return [S::f32s::splat(simd, 0.0); 2] };
        let [re, im] = self.forward.bin::<S>(rows, k);
        if self.taps.is_empty() {
            return [re * gain, im * gain];
        }
        // The delay is at most half a sample, so the angle is within pi / 2 and Taylor's series do.
        let angle = delay * k as f32;
        let (mut cos, mut sin) = (S::f32s::splat(simd, 0.0), S::f32s::splat(simd, 0.0));
        for (even, odd) in [
            (-3_628_800.0, -39_916_800.0),
            (40_320.0, 362_880.0),
            (-720.0, -5_040.0),
            (24.0, 120.0),
            (-2.0, -6.0),
            (1.0, 1.0),
        ] {
            cos = cos.mul_add(angle * angle, f32::recip(even));
            sin = sin.mul_add(angle * angle, f32::recip(odd));
        }
        let (cos, sin) = (cos * gain, sin * (angle * gain));
        [re.mul_sub(cos, im * sin), re.mul_add(sin, im * cos)]
    }

    #[inline(always)]
    fn interpolate<S: Simd>(&self, simd: S, grid: &[S::f32s], out: &mut [f32]) {
        if self.taps.is_empty() {
            let first = (self.margin as f64 / self.step) as usize;
            return scatter(simd, &grid[first..first + self.block], self.block, out);
        }
        let (lanes, taps) = (S::f32s::LEN, self.taps.as_chunks::<TAPS>().0);
        let mut rows = [S::f32s::splat(simd, 0.0); MAX_LANES];
        for at in (0..self.block.min(out.len())).step_by(lanes) {
            for i in 0..lanes {
                let (points, taps) = (&grid[self.firsts[at + i]..][..TAPS], &taps[at + i]);
                rows[i] = points[0] * taps[0];
                for tap in 1..TAPS {
                    rows[i] = points[tap].mul_add(taps[tap], rows[i]);
                }
            }
            scatter(simd, &rows[..lanes], self.block, &mut out[at..]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::levels;

    /// The worst difference from `gain` times an endless tone of `frequency` radians a sample.
    fn worst_error(level: Level, step: f64, frequency: f64, gain: f64) -> f64 {
        let tone = |at: f64| (frequency * at + 1.0).sin();
        let read = |start: isize, span: &mut [f32]| {
            span.iter_mut().zip(start..).for_each(|(x, at)| *x = tone(at as f64) as f32);
        };
        let mut out = vec![0.0; 5000];
        resample_from(level, &read, step, Part::whole(&out), &mut out).unwrap();
        let error = |j: usize| (f64::from(out[j]) - gain * tone(j as f64 * step)).abs();
        (100..4900).map(error).fold(0.0, f64::max)
    }

    #[test]
    fn tones_pass_or_vanish_to_100_db_at_every_level() {
        for (name, level) in levels() {
            for step in
                [0.01, 0.5, 0.7937, 1.0001, 1.2599, 640.0 / 441.0, 2.0, 3.0, 5.5125, 6.0, 19.3]
            {
                let nyquist = PI / f64::max(step, 1.0);
                for (share, gain) in
                    [(0.0, 1.0), (0.37, 1.0), (0.91, 1.0), (1.0, 0.0), (1.003, 0.0), (1.2, 0.0)]
                {
                    if share * nyquist <= PI {
                        let error = worst_error(level, step, share * nyquist, gain);
                        assert!(error < 1e-5, "{name}: step {step}, {share} of Nyquist: {error}");
                    }
                }
            }
        }
    }
}
