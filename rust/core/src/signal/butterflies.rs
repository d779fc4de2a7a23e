//! Fourier transforms of a few points, with one signal in each SIMD lane.

use std::f32::consts::FRAC_1_SQRT_2;
use std::f64::consts::TAU;

use crate::simd::{Simd, SimdBase, SimdFloat};

/// Real and imaginary parts.
pub type Complex<S> = [<S as Simd>::f32s; 2];

/// A point on the unit circle. As an array it would reach the vector registers by way of an
/// integer one, which makes a pass half as slow again.
#[derive(Clone, Copy)]
pub struct Turn {
    cos: f32,
    sin: f32,
}

impl Turn {
    /// e^(-2 pi i k / n).
    pub fn new(k: usize, n: usize) -> Self {
        let (sin, cos) = (-TAU * k as f64 / n as f64).sin_cos();
        Self { cos: cos as f32, sin: sin as f32 }
    }

    #[inline(always)]
    pub fn reversed(self) -> Self {
        Self { cos: self.cos, sin: -self.sin }
    }

    #[inline(always)]
    pub fn apply<S: Simd>(self, [re, im]: Complex<S>) -> Complex<S> {
        [re.mul_sub(self.cos, im * self.sin), re.mul_add(self.sin, im * self.cos)]
    }

    /// [`Self::apply`] to a real number.
    #[inline(always)]
    pub fn scaled<S: Simd>(self, re: S::f32s) -> Complex<S> {
        [re * self.cos, re * self.sin]
    }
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

/// a + b / sqrt(2) and a - b / sqrt(2).
#[inline(always)]
fn both_scaled<S: Simd>(a: Complex<S>, b: Complex<S>) -> (Complex<S>, Complex<S>) {
    let scale = FRAC_1_SQRT_2;
    (
        [b[0].mul_add(scale, a[0]), b[1].mul_add(scale, a[1])],
        [(-b[0]).mul_add(scale, a[0]), (-b[1]).mul_add(scale, a[1])],
    )
}

#[inline(always)]
fn four_points<S: Simd>(x: [Complex<S>; 4]) -> [Complex<S>; 4] {
    let (even, odd) = (both::<S>(x[0], x[2]), both::<S>(x[1], x[3]));
    let ((y0, y2), (y1, y3)) = (both::<S>(even.0, odd.0), both_turned::<S>(even.1, odd.1));
    [y0, y1, y2, y3]
}

#[inline(always)]
fn eight_points<S: Simd>(x: impl Fn(usize) -> Complex<S>) -> [Complex<S>; 8] {
    let odd = four_points::<S>([x(1), x(3), x(5), x(7)]);
    let even = four_points::<S>([x(0), x(2), x(4), x(6)]);
    // An eighth of a turn is a sum and a difference, whose scale the multiply-adds take on.
    let first = [odd[1][0] + odd[1][1], odd[1][1] - odd[1][0]];
    let third = [odd[3][1] - odd[3][0], -(odd[3][0] + odd[3][1])];
    let ((y0, y4), (y2, y6)) = (both::<S>(even[0], odd[0]), both_turned::<S>(even[2], odd[2]));
    let ((y1, y5), (y3, y7)) = (both_scaled::<S>(even[1], first), both_scaled::<S>(even[3], third));
    [y0, y1, y2, y3, y4, y5, y6, y7]
}

/// The transform of the `R` points that `point` gives. `roots` are the `2 R` roots of one.
#[inline(always)]
pub fn butterfly<S: Simd, const R: usize>(
    simd: S,
    roots: &[Turn],
    point: impl Fn(usize) -> Complex<S>,
) -> [Complex<S>; R] {
    let mut x = [point(0); R];
    if R == 8 {
        x.copy_from_slice(&eight_points::<S>(point));
        return x;
    }
    for q in 1..R {
        x[q] = point(q);
    }
    let mut y = x;
    if R == 2 {
        (y[0], y[1]) = both::<S>(x[0], x[1]);
    } else if R == 4 {
        y.copy_from_slice(&four_points::<S>([x[0], x[1], x[2], x[3]]));
    } else {
        // Points q and R - q share a cosine and, but for its sign, a sine.
        for k in 1..R.div_ceil(2) {
            y[0] = both::<S>(y[0], both::<S>(x[k], x[R - k]).0).0;
            let (mut cosines, mut sines) = (x[0], [S::f32s::splat(simd, 0.0); 2]);
            for q in 1..R.div_ceil(2) {
                let ((sum, difference), Turn { cos, sin }) =
                    (both::<S>(x[q], x[R - q]), roots[2 * (k * q % R)]);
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

/// Joins the real bins of `R` spectra of real signals, given as the values at 0 Hz and Nyquist.
///
/// The first result is such a pair again. Result `q` is the bin at `q` times the old Nyquist.
#[inline(always)]
pub fn join_edges<S: Simd, const R: usize>(
    simd: S,
    roots: &[Turn],
    x: [[S::f32s; 2]; R],
) -> [Complex<S>; R] {
    let mut y = x;
    if R == 4 {
        let (even, odd) = (x[0][0] + x[2][0], x[1][0] + x[3][0]);
        (y[0], y[2]) = ([even + odd, even - odd], [x[0][0] - x[2][0], x[3][0] - x[1][0]]);
        let (difference, sum) = (x[1][1] - x[3][1], x[1][1] + x[3][1]);
        let (first, third) = both_scaled::<S>([x[0][1], -x[2][1]], [difference, -sum]);
        (y[1], y[3]) = (first, [third[0], -third[1]]);
        return y;
    }
    y[0] = [x[0][0], x[0][R % 2]];
    for r in 1..R {
        let nyquist = if r % 2 == 0 { x[r][R % 2] } else { -x[r][R % 2] };
        y[0] = [y[0][0] + x[r][0], y[0][1] + nyquist];
    }
    for q in 1..R {
        y[q] = [x[0][q % 2], S::f32s::splat(simd, 0.0)];
        for r in 1..R {
            let (value, Turn { cos, sin }) = (x[r][q % 2], roots[q * r % (2 * R)]);
            y[q] = [value.mul_add(cos, y[q][0]), value.mul_add(sin, y[q][1])];
        }
    }
    y
}
