//! The Fourier transform of one real signal in each SIMD lane.
//!
//! Lanes never mix, so a butterfly needs no shuffle. A signal of `size` samples is transformed as
//! `size / 2` complex numbers, by decimation in time. `make bench-kernels` times it beside realfft,
//! which serves wherever signals come one at a time.

pub use super::butterflies::Complex;
use super::butterflies::Turn;
use super::passes::{Passes, run};
use crate::simd::Simd;

/// A plan for one size.
pub struct Fft {
    halved: Passes,
    /// The twiddles that separate the even samples from the odd ones, one for each bin.
    turns: Vec<Turn>,
}

impl Fft {
    /// `None` unless `size` is even and has no prime factor above 5.
    pub fn new(size: usize) -> Option<Self> {
        let halved = Passes::new(size / 2, false).filter(|_| size.is_multiple_of(2))?;
        Some(Self { halved, turns: (0..=size / 2).map(|k| Turn::new(k, size)).collect() })
    }

    pub fn size(&self) -> usize {
        2 * self.halved.slots.len()
    }

    /// The row in which [`Self::forward`] expects this sample.
    #[inline(always)]
    pub fn row_of(&self, sample: usize) -> usize {
        2 * self.halved.slots[sample / 2] as usize + sample % 2
    }

    /// Transforms `size` rows in place. [`Self::bin`] reads the result.
    #[inline(always)]
    pub fn forward<S: Simd>(&self, simd: S, rows: &mut [S::f32s]) {
        run(simd, &self.halved.passes, rows.as_chunks_mut().0);
    }

    /// Bin `k` of the spectrum, for `k` up to `size / 2` inclusive.
    #[inline(always)]
    pub fn bin<S: Simd>(&self, rows: &[S::f32s], k: usize) -> Complex<S> {
        let points = rows.as_chunks::<2>().0;
        let (low, high) = if k == 0 || k == points.len() { (0, 0) } else { (k, points.len() - k) };
        let (sum, difference) = with_conjugate::<S>(points[low], points[high]);
        let turned = self.turns[k].apply::<S>(difference);
        [(sum[0] + turned[1]) * 0.5, (sum[1] - turned[0]) * 0.5]
    }

    /// Fills `size` rows, in time order, with `size` times the signal whose spectrum is `bin(k)`.
    #[inline(always)]
    pub fn inverse<S: Simd>(
        &self,
        simd: S,
        rows: &mut [S::f32s],
        bin: impl Fn(usize) -> Complex<S>,
    ) {
        let points = rows.as_chunks_mut::<2>().0;
        let (count, Passes { passes, slots, .. }) = (points.len(), &self.halved);
        // The forward transform of the points in reverse order is their inverse transform.
        for k in 0..=count / 2 {
            let (sum, difference) = with_conjugate::<S>(bin(k), bin(count - k));
            let turned = self.turns[k].reversed().apply::<S>(difference);
            let mirror = if k == 0 { 0 } else { count - k };
            points[slots[k] as usize] = [sum[0] + turned[1], turned[0] - sum[1]];
            points[slots[mirror] as usize] = [sum[0] - turned[1], turned[0] + sum[1]];
        }
        run(simd, passes, points);
    }
}

/// a + conj(b) and a - conj(b).
#[inline(always)]
fn with_conjugate<S: Simd>(a: Complex<S>, b: Complex<S>) -> (Complex<S>, Complex<S>) {
    ([a[0] + b[0], a[1] - b[1]], [a[0] - b[0], a[1] + b[1]])
}
