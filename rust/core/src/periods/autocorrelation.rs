//! Frames from anywhere in a signal, one in each lane, and their autocorrelation.

use crate::signal::fft::Fft;
use crate::signal::read_padded;
use crate::simd::*;

/// Hands `put` the `length` rows of the frames that begin at `starts`, with zeros off the ends.
#[inline(always)]
pub fn read_frames<S: Simd>(
    simd: S,
    samples: &[f32],
    starts: &[i64],
    length: usize,
    put: impl FnMut(usize, S::f32s),
) {
    let start = |lane: usize| starts[lane.min(starts.len() - 1)];
    let stride = length + MAX_LANES;
    let mut padded = Vec::new();
    let inside = starts.iter().all(|&at| at >= 0 && at as usize + stride <= samples.len());
    if !inside {
        padded.resize(S::f32s::LEN * stride, 0.0);
        for (lane, frame) in padded.chunks_mut(stride).enumerate() {
            read_padded(samples, start(lane) as isize, frame);
        }
    }
    let places = std::array::from_fn(|i| if inside { start(i) as usize } else { i * stride });
    gather_with(simd, if inside { samples } else { &padded }, &places, length, put);
}

/// The least quick transform in which frames of `length` do not wrap around within `lags`.
pub fn plan(length: usize, lags: usize) -> Fft {
    let size = |factor: usize| factor * (length + lags).div_ceil(factor).next_power_of_two().max(2);
    Fft::new(size(1).min(size(3)).min(size(5))).expect("the size is even and has small factors")
}

/// One thread's buffers. It sums the autocorrelations of the frames that it is given.
pub struct Autocorrelation<'a, S: Simd> {
    simd: S,
    fft: &'a Fft,
    work: Vec<S::f32s>,
    power: Vec<S::f32s>,
    empty: bool,
}

impl<'a, S: Simd> Autocorrelation<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, fft: &'a Fft) -> Self {
        let (work, power) = (zeros(simd, fft.size()), zeros(simd, fft.size() / 2 + 1));
        Self { simd, fft, work, power, empty: true }
    }

    /// Sets one row of the next frames.
    #[inline(always)]
    pub fn set(&mut self, sample: usize, row: S::f32s) {
        self.work[self.fft.row_of(sample)] = row;
    }

    /// Adds the frames whose first `length` rows have been set.
    #[inline(always)]
    pub fn add(&mut self, length: usize) {
        let zero = S::f32s::splat(self.simd, 0.0);
        for sample in length..self.work.len() {
            self.set(sample, zero);
        }
        self.fft.forward(self.simd, &mut self.work);
        let (power, empty) = (&mut self.power[..], std::mem::replace(&mut self.empty, false));
        self.fft.each_bin::<S>(
            &self.work,
            #[inline(always)]
            |k, [re, im]| {
                power[k] = re.mul_add(re, im.mul_add(im, if empty { zero } else { power[k] }));
            },
        );
    }

    /// The sum, one row for each lag, times the size of the transform. The next sum starts anew.
    #[inline(always)]
    pub fn take(&mut self) -> &[S::f32s] {
        let (power, zero) = (&self.power[..], S::f32s::splat(self.simd, 0.0));
        self.fft.inverse(
            self.simd,
            &mut self.work,
            #[inline(always)]
            |k| [power[k], zero],
        );
        self.empty = true;
        &self.work
    }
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
