//! Frames from anywhere in a signal, one in each lane, and their autocorrelation.

use crate::signal::butterflies::{Complex, Turn};
use crate::signal::passes::{Passes, run};
use crate::signal::read_padded;
use crate::signal::real_fft::RealFft;
use crate::simd::*;

/// Fills `rows` with the frames that begin at `starts`, with zeros off the ends.
#[inline(always)]
pub fn read_frames<S: Simd>(simd: S, samples: &[f32], starts: &[i64], rows: &mut [S::f32s]) {
    let start = |lane: usize| starts[lane.min(starts.len() - 1)];
    let stride = rows.len() + MAX_LANES;
    let mut padded = Vec::new();
    let inside = starts.iter().all(|&at| at >= 0 && at as usize + stride <= samples.len());
    if !inside {
        padded.resize(S::f32s::LEN * stride, 0.0);
        for (lane, frame) in padded.chunks_mut(stride).enumerate() {
            read_padded(samples, start(lane) as isize, frame);
        }
    }
    let places = std::array::from_fn(|i| if inside { start(i) as usize } else { i * stride });
    gather(simd, if inside { samples } else { &padded }, &places, rows);
    // The next frames are likely to follow these, and about as far apart.
    let (first, last) = (start(0), start(MAX_LANES));
    let ahead = samples.get(last.max(0) as usize + rows.len()..).unwrap_or_default();
    let covered = ((last - first).max(0) as usize).min(S::f32s::LEN * stride);
    prefetch(&ahead[..covered.min(ahead.len())]);
}

/// A plan for one length of frame and number of lags.
///
/// The power spectrum is taken midway between the usual bins. There a real frame of `size` samples
/// is a complex one of half as many, with no symmetry left to untangle, and the way back is a real
/// transform of half the size.
pub struct Autocorrelation {
    forward: Passes,
    back: RealFft<()>,
    /// Half a bin's turn at each sample.
    turns: Vec<Turn>,
}

impl Autocorrelation {
    /// With the least quick transform in which frames of `length` do not wrap around within `lags`.
    pub fn new(length: usize, lags: usize) -> Self {
        let least = length.max(lags) + lags;
        let size = |factor: usize| factor * least.div_ceil(factor).next_power_of_two().max(4);
        let half = size(1).min(size(3)).min(size(5)) / 2;
        let plans = Passes::new(half, false).zip(RealFft::new(half, |_| ()));
        let (forward, back) = plans.expect("the size is a multiple of 4 and has small factors");
        Self { forward, back, turns: (0..half).map(|n| Turn::new(n, 4 * half)).collect() }
    }

    pub fn size(&self) -> usize {
        2 * self.turns.len()
    }

    /// The buffer that [`Self::add`] works in.
    #[inline(always)]
    pub fn scratch<S: Simd>(&self, simd: S) -> Aligned<S::f32s> {
        paired_zeros(simd, self.size() + self.size() / 2)
    }

    /// Adds to `sums`, from lag zero on, the autocorrelation of the frames `prepare(n, frames[n])`.
    #[inline(always)]
    pub fn add<S: Simd>(
        &self,
        simd: S,
        frames: &[S::f32s],
        prepare: impl Fn(usize, S::f32s) -> S::f32s,
        scratch: &mut [S::f32s],
        sums: &mut [S::f32s],
    ) {
        let (half, zero) = (self.turns.len(), S::f32s::splat(simd, 0.0));
        let (spectrum, rows) = scratch.split_at_mut(self.size());
        let (points, slots) = (spectrum.as_chunks_mut().0, &self.forward.slots);
        let (early, late) = frames.split_at(half.min(frames.len()));
        for (n, (&slot, turn)) in slots.iter().zip(&self.turns).enumerate() {
            points[slot as usize] = match (early.get(n), late.get(n)) {
                (Some(&x), Some(&y)) => turn.apply::<S>([prepare(n, x), -prepare(half + n, y)]),
                (Some(&x), None) => turn.scaled::<S>(prepare(n, x)),
                _ => [zero; 2],
            };
        }
        run(simd, &self.forward.passes, points);
        let (turns, scale) = (&self.turns[..], (half as f32).recip());
        self.back.transform(
            simd,
            points,
            #[inline(always)]
            |[early, late], ()| {
                let (early, late) = (power::<S>(*early), power::<S>(*late));
                [early + late, early - late]
            },
            rows,
            // Turned back, a bin holds its own lag, and minus the lag as far before `half`.
            #[inline(always)]
            move |k, [re, im], sign| {
                let [re, im] = turns[k].apply::<S>([re, im * sign]);
                if let Some(sum) = sums.get_mut(k) {
                    *sum = re.mul_add(scale, *sum);
                }
                if let Some(sum) = sums.get_mut(half - k).filter(|_| 2 * k < half) {
                    *sum = im.mul_add(-scale, *sum);
                }
            },
        );
    }
}

#[inline(always)]
fn power<S: Simd>([re, im]: Complex<S>) -> S::f32s {
    re.mul_add(re, im * im)
}

/// The numbers of the lanes whose bits are set, among the first `count`.
#[inline(always)]
pub fn lanes_in(mask: u64, count: usize) -> impl Iterator<Item = usize> {
    let mut left = mask & ((1 << count) - 1);
    std::iter::from_fn(move || {
        let lane = (left != 0).then_some(left.trailing_zeros() as usize);
        left &= left.wrapping_sub(1);
        lane
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{signal::noise, vectorize};

    #[inline(always)]
    fn first_lane<S: Simd>(simd: S, frame: &[f32], lags: usize) -> Vec<f32> {
        let plan = Autocorrelation::new(frame.len(), lags);
        let (mut frames, mut sums) = (zeros(simd, frame.len()), zeros(simd, lags + 1));
        read_frames(simd, frame, &[0], &mut frames);
        plan.add(simd, &frames, |_, row| row, &mut plan.scratch(simd), &mut sums);
        sums.iter().map(|row| row[0]).collect()
    }

    #[test]
    fn the_sums_match_the_definition_at_every_level() {
        for (length, lags) in [(2, 1), (9, 3), (50, 45), (100, 60), (638, 284), (1025, 1023)] {
            let frame = noise(length);
            for (name, level) in levels() {
                let found = vectorize!(level, simd => first_lane(simd, &frame, lags));
                for (lag, &sum) in found.iter().enumerate() {
                    let products = frame.iter().zip(&frame[lag..]).map(|(a, b)| f64::from(a * b));
                    let error = (f64::from(sum) - products.sum::<f64>()).abs();
                    assert!(error < 3e-7 * length as f64, "{name}: lag {lag} of {length}");
                }
            }
        }
    }
}
