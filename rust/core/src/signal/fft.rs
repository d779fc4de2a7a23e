//! The Fourier transform of one real signal in each SIMD lane.
//!
//! Lanes never mix, so a butterfly needs no shuffle. A signal of `size` samples is transformed as
//! `size / 2` complex numbers, by decimation in time. `make bench-kernels` times it beside realfft,
//! which serves wherever signals come one at a time.

use std::f64::consts::TAU;

use crate::simd::{MAX_LANES, Simd, SimdBase, SimdFloat, gather_squares};

/// Real and imaginary parts.
pub type Complex<S> = [<S as Simd>::f32s; 2];

/// A transform of this many points stays in the first-level cache through all its passes.
const CACHED_POINTS: usize = 256;

/// Joins `radix` transforms of `span` points each.
struct Pass {
    radix: usize,
    span: usize,
    twiddles: Vec<[f32; 2]>,
    roots: Vec<[f32; 2]>,
}

/// A plan for one size.
pub struct Fft {
    passes: Vec<Pass>,
    /// Where each complex point must lie before the first pass.
    slots: Vec<u32>,
    /// The twiddles that separate the even samples from the odd ones, one for each bin.
    turns: Vec<[f32; 2]>,
}

/// e^(-2 pi i k / n).
fn root(k: usize, n: usize) -> [f32; 2] {
    let (sin, cos) = (-TAU * k as f64 / n as f64).sin_cos();
    [cos as f32, sin as f32]
}

impl Fft {
    /// `None` unless `size` is even and has no prime factor above 5.
    pub fn new(size: usize) -> Option<Self> {
        let (points, mut span, mut passes) = (size / 2, 1, Vec::new());
        for radix in [4, 2, 3, 5] {
            while points > 0 && points.is_multiple_of(span * radix) {
                let of_point = |j| (1..radix).map(move |q| root(j * q, span * radix));
                let twiddles = (0..span).flat_map(of_point).collect();
                let roots = (0..radix).map(|q| root(q, radix)).collect();
                passes.push(Pass { radix, span, twiddles, roots });
                span *= radix;
            }
        }
        let slot = |point| {
            let digit = |(slot, rest): (usize, usize), pass: &Pass| {
                (slot + rest % pass.radix * pass.span, rest / pass.radix)
            };
            passes.iter().rev().fold((0, point), digit).0 as u32
        };
        let slots = (0..points).map(slot).collect();
        let turns = (0..=points).map(|k| root(k, size)).collect();
        (2 * span == size).then_some(Self { passes, slots, turns })
    }

    pub fn size(&self) -> usize {
        2 * self.slots.len()
    }

    /// The row in which [`Self::forward`] expects this sample.
    #[inline(always)]
    pub fn row_of(&self, sample: usize) -> usize {
        2 * self.slots[sample / 2] as usize + sample % 2
    }

    /// Puts windowed frames of `values`, `hop` apart, where [`Self::forward`] expects them.
    #[inline(always)]
    pub fn load<S: Simd>(
        &self,
        simd: S,
        values: &[f32],
        hop: usize,
        window: &[f32],
        rows: &mut [S::f32s],
    ) {
        let (lanes, length) = (S::f32s::LEN, window.len());
        // A frame goes on as the next one begins. So a row that lies a hop later is the same row,
        // moved down a lane, and only the first hop needs transposing.
        let gathered = if hop.is_multiple_of(lanes) { hop.min(length) } else { length };
        gather_squares(
            simd,
            values,
            &std::array::from_fn(|lane| lane * hop),
            gathered,
            #[inline(always)]
            |mut at, square| {
                let mut square = *square;
                loop {
                    self.put_square::<S>(at, &square, window, rows);
                    at += gathered;
                    if at >= length {
                        break;
                    }
                    let last_frame = &values[(lanes - 1) * hop + at..][..lanes];
                    for i in 0..lanes {
                        square[i] = square[i].slide::<1>(S::f32s::splat(simd, last_frame[i]));
                    }
                }
            },
        );
    }

    /// Puts as many rows as there are lanes, from sample `at` on, as far as the window reaches.
    #[inline(always)]
    fn put_square<S: Simd>(
        &self,
        at: usize,
        square: &[S::f32s; MAX_LANES],
        window: &[f32],
        rows: &mut [S::f32s],
    ) {
        let lanes = S::f32s::LEN;
        if let Some(weights) = window.get(at..at + lanes) {
            let (slots, points) = (&self.slots[at / 2..][..lanes / 2], rows.as_chunks_mut::<2>().0);
            for i in 0..lanes / 2 {
                let (even, odd) = (2 * i, 2 * i + 1);
                points[slots[i] as usize] =
                    [square[even] * weights[even], square[odd] * weights[odd]];
            }
        } else {
            let last = *square;
            for (i, (&row, &weight)) in last.iter().zip(&window[at..]).enumerate() {
                rows[self.row_of(at + i)] = row * weight;
            }
        }
    }

    /// Transforms `size` rows in place. [`Self::bin`] reads the result.
    #[inline(always)]
    pub fn forward<S: Simd>(&self, simd: S, rows: &mut [S::f32s]) {
        run(simd, &self.passes, rows.as_chunks_mut().0);
    }

    /// Bin `k` of the spectrum, for `k` up to `size / 2` inclusive.
    #[inline(always)]
    pub fn bin<S: Simd>(&self, rows: &[S::f32s], k: usize) -> Complex<S> {
        let points = rows.as_chunks::<2>().0;
        let (low, high) = if k == 0 || k == points.len() { (0, 0) } else { (k, points.len() - k) };
        let (sum, difference) = with_conjugate::<S>(points[low], points[high]);
        let turned = times::<S>(difference, self.turns[k]);
        [(sum[0] + turned[1]) * 0.5, (sum[1] - turned[0]) * 0.5]
    }

    /// Hands every [`Self::bin`] to `put(k, bin)`, in pairs that share most of their arithmetic.
    #[inline(always)]
    pub fn each_bin<S: Simd>(&self, rows: &[S::f32s], mut put: impl FnMut(usize, Complex<S>)) {
        let points = rows.as_chunks::<2>().0;
        let count = points.len();
        for k in 1..count.div_ceil(2) {
            let (sum, difference) = with_conjugate::<S>(points[k], points[count - k]);
            let turned = times::<S>(difference, self.turns[k]);
            put(k, [(sum[0] + turned[1]) * 0.5, (sum[1] - turned[0]) * 0.5]);
            put(count - k, [(sum[0] - turned[1]) * 0.5, (sum[1] + turned[0]) * -0.5]);
        }
        for &k in &[0, count, count / 2][..3 - count % 2] {
            put(k, self.bin::<S>(rows, k));
        }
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
        let count = points.len();
        // The forward transform of the points in reverse order is their inverse transform.
        for k in 0..=count / 2 {
            let (sum, difference) = with_conjugate::<S>(bin(k), bin(count - k));
            let turned = times::<S>(difference, [self.turns[k][0], -self.turns[k][1]]);
            let mirror = if k == 0 { 0 } else { count - k };
            points[self.slots[k] as usize] = [sum[0] + turned[1], turned[0] - sum[1]];
            points[self.slots[mirror] as usize] = [sum[0] - turned[1], turned[0] + sum[1]];
        }
        run(simd, &self.passes, points);
    }
}

/// a + conj(b) and a - conj(b).
#[inline(always)]
fn with_conjugate<S: Simd>(a: Complex<S>, b: Complex<S>) -> (Complex<S>, Complex<S>) {
    ([a[0] + b[0], a[1] - b[1]], [a[0] - b[0], a[1] + b[1]])
}

#[inline(always)]
fn times<S: Simd>([re, im]: Complex<S>, [cos, sin]: [f32; 2]) -> Complex<S> {
    [re.mul_sub(cos, im * sin), re.mul_add(sin, im * cos)]
}

/// a + b and a - b.
#[inline(always)]
fn both<S: Simd>(a: Complex<S>, b: Complex<S>) -> (Complex<S>, Complex<S>) {
    ([a[0] + b[0], a[1] + b[1]], [a[0] - b[0], a[1] - b[1]])
}

/// a - ib and a + ib.
#[inline(always)]
fn both_turned<S: Simd>(a: Complex<S>, b: Complex<S>) -> (Complex<S>, Complex<S>) {
    ([a[0] + b[1], a[1] - b[0]], [a[0] - b[1], a[1] + b[0]])
}

#[inline(never)]
fn run<S: Simd>(simd: S, mut passes: &[Pass], points: &mut [Complex<S>]) {
    if let Some((last, earlier)) = passes.split_last().filter(|_| points.len() > CACHED_POINTS) {
        points.chunks_exact_mut(last.span).for_each(|part| run(simd, earlier, part));
        passes = std::slice::from_ref(last);
    }
    crate::vectorize!(@with simd, for pass in passes {
        match pass.radix {
            2 => pass.apply::<S, 2>(simd, points),
            3 => pass.apply::<S, 3>(simd, points),
            4 => pass.apply::<S, 4>(simd, points),
            _ => pass.apply::<S, 5>(simd, points),
        }
    });
}

impl Pass {
    #[inline(always)]
    fn apply<S: Simd, const R: usize>(&self, simd: S, points: &mut [Complex<S>]) {
        let roots: [[f32; 2]; R] = std::array::from_fn(|q| self.roots[q]);
        if self.span == 1 {
            for group in points.as_chunks_mut::<R>().0 {
                *group = butterfly(simd, *group, &roots);
            }
            return;
        }
        for block in points.chunks_exact_mut(R * self.span) {
            let mut parts = block.chunks_exact_mut(self.span);
            let parts: [_; R] = std::array::from_fn(|_| parts.next().expect("a block has R parts"));
            for (j, twiddles) in (0..self.span).zip(self.twiddles.chunks_exact(R - 1)) {
                let mut group = [parts[0][j]; R];
                for q in 1..R {
                    group[q] = times::<S>(parts[q][j], twiddles[q - 1]);
                }
                let group = butterfly(simd, group, &roots);
                for q in 0..R {
                    parts[q][j] = group[q];
                }
            }
        }
    }
}

/// The transform of `R` points.
#[inline(always)]
fn butterfly<S: Simd, const R: usize>(
    simd: S,
    x: [Complex<S>; R],
    roots: &[[f32; 2]; R],
) -> [Complex<S>; R] {
    let mut y = x;
    if R == 2 {
        (y[0], y[1]) = both::<S>(x[0], x[1]);
    } else if R == 4 {
        let (even, odd) = (both::<S>(x[0], x[2]), both::<S>(x[1], x[3]));
        (y[0], y[2]) = both::<S>(even.0, odd.0);
        (y[1], y[3]) = both_turned::<S>(even.1, odd.1);
    } else {
        // Points q and R - q share a cosine and, but for its sign, a sine.
        for k in 1..R.div_ceil(2) {
            y[0] = both::<S>(y[0], both::<S>(x[k], x[R - k]).0).0;
            let (mut cosines, mut sines) = (x[0], [S::f32s::splat(simd, 0.0); 2]);
            for q in 1..R.div_ceil(2) {
                let ((sum, difference), [cos, sin]) = (both::<S>(x[q], x[R - q]), roots[k * q % R]);
                for part in 0..2 {
                    cosines[part] = sum[part].mul_add(cos, cosines[part]);
                    sines[part] = difference[part].mul_add(sin, sines[part]);
                }
            }
            (y[R - k], y[k]) = both_turned::<S>(cosines, sines);
        }
    }
    y
}
