//! The spectrum of one real signal in each SIMD lane, from samples that are made on the way in.
//!
//! Unlike [`Fft`](super::fft::Fft) it has no inverse, and keeps no spectrum. In return it needs no
//! pass to separate even and odd samples, and none to window them or to square the bins.

use super::butterflies::{Complex, join_edges};
use super::passes::{Passes, run};
use crate::simd::{Simd, SimdBase};
use crate::vectorize;

/// A plan for one size, with a factor of type `W` for each two samples.
pub struct RealFft<W> {
    plan: Passes,
    /// That of the first pass if it is done on the way in, or else 1.
    radix: usize,
    /// In the order in which that pass takes them.
    factors: Vec<W>,
}

impl<W> RealFft<W> {
    /// `factor(n)` is for samples `n` and `n + size / 2`.
    ///
    /// `None` unless `size` is even and has no prime factor above 5.
    pub fn new(size: usize, factor: impl Fn(usize) -> W) -> Option<Self> {
        let plan = Passes::new(size / 2, true).filter(|_| size.is_multiple_of(2))?;
        let radix = if size.is_multiple_of(8) { 4 } else { 1 };
        let stride = size / 2 / radix;
        let factors = (0..size / 2).map(|i| factor(i / radix + i % radix * stride)).collect();
        Some(Self { plan, radix, factors })
    }

    /// Hands each bin from 0 to `size / 2` to `put(k, bin, sign)`, working in `size` rows. The
    /// bin's imaginary part has yet to be multiplied by `sign`.
    ///
    /// `fold` gives the sum and the difference of samples `n` and `n + size / 2`, from those items
    /// of `source` and their factor.
    #[inline(never)]
    pub fn transform<S: Simd, T>(
        &self,
        simd: S,
        source: &[T],
        fold: impl Fn([&T; 2], &W) -> [S::f32s; 2],
        rows: &mut [S::f32s],
        put: impl FnMut(usize, Complex<S>, f32),
    ) {
        let points = &mut rows.as_chunks_mut().0[..self.factors.len()];
        let passes = &self.plan.passes[usize::from(self.radix > 1)..];
        let (middle, last) = passes.split_at(passes.len().saturating_sub(1));
        vectorize!(@with simd, match self.radix {
            4 => self.first_pass::<S, T, 4>(simd, source, fold, points),
            _ => self.first_pass::<S, T, 1>(simd, source, fold, points),
        });
        run(simd, middle, points);
        vectorize!(@with simd, {
            // Moved here, what `put` holds can stay in registers.
            let (mut put, zero) = (put, S::f32s::splat(simd, 0.0));
            for pass in last {
                pass.apply_with(simd, points, #[inline(always)] |bin, _, value| {
                    put(bin.number as usize, value, bin.sign)
                });
            }
            let span = last.first().map_or(1, |pass| pass.span);
            for slot in (span..points.len()).step_by(span) {
                put(slot, points[slot], 1.0);
            }
            put(0, [points[0][0], zero], 1.0);
            put(points.len(), [points[0][1], zero], 1.0);
        });
    }

    #[inline(always)]
    fn first_pass<S: Simd, T, const R: usize>(
        &self,
        simd: S,
        source: &[T],
        fold: impl Fn([&T; 2], &W) -> [S::f32s; 2],
        points: &mut [Complex<S>],
    ) {
        let stride = self.factors.len() / R;
        let part = |number: usize| &source[number * stride..][..stride];
        let parts: [_; R] = std::array::from_fn(|q| [part(q), part(q + R)]);
        let (slots, factors) =
            (&self.plan.slots[..stride], &self.factors.as_chunks::<R>().0[..stride]);
        let groups = points.as_chunks_mut::<R>().0;
        for j in 0..stride {
            let mut pairs = [[S::f32s::splat(simd, 0.0); 2]; R];
            for (q, [early, late]) in parts.iter().enumerate() {
                pairs[q] = fold([&early[j], &late[j]], &factors[j][q]);
            }
            groups[slots[j] as usize / R] = join_edges(simd, &[], pairs);
        }
    }
}
