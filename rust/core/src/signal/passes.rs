//! The passes of a Fourier transform by decimation in time, in place, one signal in each lane.

use super::butterflies::{Complex, Turn, butterfly, join_edges};
use crate::simd::Simd;
use crate::vectorize;

/// A transform of this many points stays in the first-level cache through all its passes.
const CACHED_POINTS: usize = 256;

/// Which bin of a real signal's spectrum a result is.
#[derive(Clone, Copy)]
pub struct Bin {
    pub number: u32,
    /// -1 if the result is that bin's conjugate, or else 1.
    pub sign: f32,
}

/// Joins `radix` transforms of `span` points each.
pub struct Pass {
    pub radix: usize,
    pub span: usize,
    /// Whether they are of real signals, with the bins at 0 Hz and Nyquist in their first point.
    real: bool,
    twiddles: Vec<Turn>,
    roots: Vec<Turn>,
    /// Of each butterfly's results in turn.
    bins: Vec<Bin>,
}

/// A plan for one number of points.
pub struct Passes {
    pub passes: Vec<Pass>,
    /// Where each point must lie before the first pass.
    pub slots: Vec<u32>,
}

impl Passes {
    /// `None` unless `points` has no prime factor above 5.
    ///
    /// If the signal is `real`, a point starts as the spectrum of two samples, and of each two bins
    /// that mirror each other only one is computed. Otherwise the slots end up in order.
    pub fn new(points: usize, real: bool) -> Option<Self> {
        // The frequency that each slot holds so far, in turns over its transform.
        let (mut passes, mut frequencies) = (Vec::new(), vec![0]);
        // Eight points and their twiddles overflow 16 registers, so 8 is only for a first pass
        // that spares a pass of 2.
        let eights = usize::from(!real && points.trailing_zeros() % 2 == 1);
        for (radix, most) in [(8, eights), (4, points), (2, points), (3, points), (5, points)] {
            for _ in 0..most {
                let span = frequencies.len();
                if !points.is_multiple_of(span * radix) {
                    break;
                }
                let length = if real { 2 * span } else { span };
                let turns = |&f: &usize| (1..radix).map(move |q| Turn::new(f * q, length * radix));
                let twiddles = frequencies.iter().flat_map(turns).collect();
                let roots = (0..2 * radix).map(|q| Turn::new(q, 2 * radix)).collect();
                let bin = |f: usize| match length * radix - f {
                    mirror if mirror < f => Bin { number: mirror as u32, sign: -1.0 },
                    _ => Bin { number: f as u32, sign: 1.0 },
                };
                let results = |&f: &usize| (0..radix).map(move |q| bin(f + q * length));
                let bins = frequencies.iter().flat_map(results).collect();
                passes.push(Pass { radix, span, real, twiddles, roots, bins });
                let joined = |slot: usize| match slot % span {
                    0 => slot,
                    j => frequencies[j] + slot / span * length,
                };
                frequencies = (0..span * radix).map(joined).collect();
            }
        }
        let slot = |point| {
            let digit = |(slot, rest): (usize, usize), pass: &Pass| {
                (slot + rest % pass.radix * pass.span, rest / pass.radix)
            };
            passes.iter().rev().fold((0, point), digit).0 as u32
        };
        let slots = (0..points).map(slot).collect();
        (frequencies.len() == points).then_some(Self { passes, slots })
    }
}

/// Applies the passes in place.
#[inline(never)]
pub fn run<S: Simd>(simd: S, mut passes: &[Pass], points: &mut [Complex<S>]) {
    if let Some((last, earlier)) = passes.split_last().filter(|_| points.len() > CACHED_POINTS) {
        points.chunks_exact_mut(last.span).for_each(|part| run(simd, earlier, part));
        passes = std::slice::from_ref(last);
    }
    vectorize!(@with simd, for pass in passes {
        match pass.radix {
            8 => pass.start::<S, 8>(simd, points),
            4 if pass.span == 1 && !pass.real => pass.start::<S, 4>(simd, points),
            _ => pass.apply_with(simd, points, #[inline(always)] |_, point, value| *point = value),
        }
    });
}

impl Pass {
    /// The first pass over a complex signal, which needs no twiddles.
    #[inline(always)]
    fn start<S: Simd, const R: usize>(&self, simd: S, points: &mut [Complex<S>]) {
        for group in points.as_chunks_mut::<R>().0 {
            *group = butterfly(
                simd,
                &self.roots,
                #[inline(always)]
                |q| group[q],
            );
        }
    }

    /// Hands each result to `put`, with its bin and the point in its slot. Those that come from the
    /// real bins of a real signal are written in place instead.
    #[inline(always)]
    pub fn apply_with<S: Simd>(
        &self,
        simd: S,
        points: &mut [Complex<S>],
        put: impl FnMut(Bin, &mut Complex<S>, Complex<S>),
    ) {
        match self.radix {
            2 => self.apply::<S, 2>(simd, points, put),
            3 => self.apply::<S, 3>(simd, points, put),
            4 => self.apply::<S, 4>(simd, points, put),
            _ => self.apply::<S, 5>(simd, points, put),
        }
    }

    #[inline(always)]
    fn apply<S: Simd, const R: usize>(
        &self,
        simd: S,
        points: &mut [Complex<S>],
        mut put: impl FnMut(Bin, &mut Complex<S>, Complex<S>),
    ) {
        let (roots, span) = (&self.roots[..2 * R], self.span);
        let (first, bins) = (usize::from(self.real), &self.bins.as_chunks::<R>().0[..span]);
        for block in points.chunks_exact_mut(R * span) {
            let mut parts = block.chunks_exact_mut(span);
            let parts: [_; R] = std::array::from_fn(|_| parts.next().expect("a block has R parts"));
            if self.real {
                let edges = join_edges::<S, R>(simd, roots, std::array::from_fn(|q| parts[q][0]));
                for q in 0..R {
                    parts[q][0] = edges[q];
                }
            }
            for (j, twiddles) in
                (first..span).zip(self.twiddles[first * (R - 1)..].chunks_exact(R - 1))
            {
                let group = butterfly::<S, R>(
                    simd,
                    roots,
                    #[inline(always)]
                    |q| if q == 0 { parts[0][j] } else { twiddles[q - 1].apply::<S>(parts[q][j]) },
                );
                for q in 0..R {
                    put(bins[j][q], &mut parts[q][j], group[q]);
                }
            }
        }
    }
}
