//! All roots of one polynomial in each lane, by Aberth's simultaneous iteration.

use crate::simd::*;

/// Speech takes about eight; multiple roots, which converge only linearly, take the most.
const MAX_ITERATIONS: usize = 60;
/// The squared step at which a root is done. Convergence is cubic, so its error is far smaller.
const SETTLED: f32 = 1e-7;
/// The radius of the starting points, and how far they are turned, as a share of their spacing.
const GUESS_RADIUS: f32 = 0.9;
const GUESS_TURN: f32 = 0.4;
/// The roots of a prediction polynomial lie in the unit circle; far out, powers overflow.
const MAX_COORDINATE: f32 = 1.2;

/// A complex number in each lane, as its real and imaginary parts.
pub type Complex<V> = [V; 2];

/// `a * b + c`.
#[inline(always)]
fn multiply_add<S: Simd>(
    a: Complex<S::f32s>,
    b: Complex<S::f32s>,
    c: Complex<S::f32s>,
) -> Complex<S::f32s> {
    [a[0].mul_add(b[0], (-a[1]).mul_add(b[1], c[0])), a[0].mul_add(b[1], a[1].mul_add(b[0], c[1]))]
}

/// The squared magnitude.
#[inline(always)]
pub fn norm<S: Simd>(z: Complex<S::f32s>) -> S::f32s {
    z[0].mul_add(z[0], z[1] * z[1])
}

/// The value and the derivative of the polynomial `a`, highest power first, at each of `points`.
///
/// Dividing twice by the real quadratic whose roots are a point and its conjugate takes half the
/// arithmetic of Horner's rule in complex numbers.
#[inline(always)]
pub fn evaluate<S: Simd, const N: usize>(
    simd: S,
    a: &[S::f32s],
    points: [Complex<S::f32s>; N],
) -> [[Complex<S::f32s>; 2]; N] {
    let zeros = [S::f32s::splat(simd, 0.0); 2];
    // The last two coefficients of each quotient, the older first.
    let (mut quadratics, mut once, mut twice) = ([zeros; N], [zeros; N], [zeros; N]);
    for (i, &z) in points.iter().enumerate() {
        quadratics[i] = [z[0] + z[0], -norm::<S>(z)];
        once[i] = [a[0], a[0].mul_add(quadratics[i][0], a[1])];
    }
    for &coefficient in &a[2..] {
        for i in 0..N {
            twice[i] = divide::<S>(twice[i], quadratics[i], once[i][0]);
            once[i] = divide::<S>(once[i], quadratics[i], coefficient);
        }
    }
    let mut results = [[zeros; 2]; N];
    for (i, &z) in points.iter().enumerate() {
        let (quotient, height) = (remainder::<S>(twice[i], z), z[1] + z[1]);
        let slope = [(-quotient[1]).mul_add(height, once[i][0]), quotient[0] * height];
        results[i] = [remainder::<S>(once[i], z), slope];
    }
    results
}

/// One step of the division by x^2 - `quadratic[0]` x - `quadratic[1]`.
#[inline(always)]
fn divide<S: Simd>(last: [S::f32s; 2], quadratic: [S::f32s; 2], next: S::f32s) -> [S::f32s; 2] {
    [last[1], last[1].mul_add(quadratic[0], last[0].mul_add(quadratic[1], next))]
}

/// The value at `z` of the polynomial whose division ended with `last`.
#[inline(always)]
fn remainder<S: Simd>(last: [S::f32s; 2], z: Complex<S::f32s>) -> Complex<S::f32s> {
    [(-last[0]).mul_add(z[0], last[1]), last[0] * z[1]]
}

/// Minus the sum of 1 / (z - root) over all roots but z itself, for each of `points`.
#[inline(always)]
fn repulsions<S: Simd>(
    simd: S,
    roots: &[Complex<S::f32s>],
    points: [Complex<S::f32s>; 2],
) -> [Complex<S::f32s>; 2] {
    let mut sums = [[S::f32s::splat(simd, 0.0); 2]; 2];
    for root in roots {
        for (sum, z) in sums.iter_mut().zip(&points) {
            let (re, im) = (root[0] - z[0], z[1] - root[1]);
            // It only steers, so a rough reciprocal will do.
            let scale = re.mul_add(re, im.mul_add(im, 1e-20)).approximate_recip();
            *sum = [re.mul_add(scale, sum[0]), im.mul_add(scale, sum[1])];
        }
    }
    sums
}

/// Starting points near the unit circle, turned so that no two are conjugate: a conjugate pair
/// could never part into two real roots.
pub fn guesses(degree: usize) -> Vec<Complex<f32>> {
    let angle = |k| std::f32::consts::TAU * (k as f32 + GUESS_TURN) / degree as f32;
    (0..degree).map(|k| [GUESS_RADIUS * angle(k).cos(), GUESS_RADIUS * angle(k).sin()]).collect()
}

/// Moves `roots` onto those of `a`. A lane that fails the residual check is set to zero.
#[inline(always)]
pub fn refine<S: Simd>(simd: S, a: &[S::f32s], roots: &mut [Complex<S::f32s>]) {
    let zero = S::f32s::splat(simd, 0.0);
    let mut rounding = zero;
    for coefficient in a {
        rounding = coefficient.abs().mul_add(2.0 * f32::EPSILON, rounding);
    }
    let mut settled = zero.simd_eq(zero);
    // A bit for each root that has yet to settle in some lane.
    let mut moving = u64::MAX >> (64 - roots.len());
    for _ in 0..MAX_ITERATIONS {
        settled = zero.simd_eq(zero);
        let mut waiting = moving;
        while waiting != 0 {
            // Two roots at a time, because each one's arithmetic is a single chain.
            let pair = [waiting.trailing_zeros() as usize, waiting.ilog2() as usize];
            waiting &= !(1 << pair[0] | 1 << pair[1]);
            let points = [roots[pair[0]], roots[pair[1]]];
            let (values, repulsions) = (evaluate(simd, a, points), repulsions(simd, roots, points));
            for i in 0..2 {
                let (z, [value, slope]) = (points[i], values[i]);
                let divisor = multiply_add::<S>(value, repulsions[i], slope);
                let scale = (norm::<S>(divisor) + 1e-30).recip();
                let inverse = [divisor[0] * scale, -divisor[1] * scale];
                let step = multiply_add::<S>(value, inverse, [zero; 2]);
                roots[pair[i]] = [
                    (z[0] - step[0]).clamp(-MAX_COORDINATE, MAX_COORDINATE),
                    (z[1] - step[1]).clamp(-MAX_COORDINATE, MAX_COORDINATE),
                ];
                let still = norm::<S>(step).simd_lt(SETTLED)
                    | norm::<S>(value).simd_lt(rounding * rounding);
                moving &= !(u64::from(still.all_true()) << pair[i]);
                settled &= still;
            }
        }
        if moving == 0 {
            return;
        }
    }
    for root in roots {
        *root = [settled.select(root[0], zero), settled.select(root[1], zero)];
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vectorize;

    #[inline(always)]
    fn solve<S: Simd>(simd: S, polynomial: &[f64]) -> Vec<Complex<f64>> {
        let splat = |x: f32| S::f32s::splat(simd, x);
        let a: Vec<_> = polynomial.iter().map(|&c| splat(c as f32)).collect();
        let mut roots: Vec<_> = guesses(a.len() - 1).iter().map(|z| z.map(splat)).collect();
        refine(simd, &a, &mut roots);
        roots.iter().map(|z| z.map(|part| part[0].into())).collect()
    }

    #[test]
    fn finds_the_roots_that_built_the_polynomial_at_every_level() {
        let mut random = fastrand::Rng::with_seed(2);
        for pairs in (1..12).cycle().take(300) {
            let real = [0.9 * random.f64(), -0.9 * random.f64() - 0.05];
            let mut expected = vec![[real[0], 0.0], [real[1], 0.0]];
            let mut a = vec![1.0, -real[0] - real[1], real[0] * real[1]];
            for k in 0..pairs {
                let angle = std::f64::consts::PI * (k as f64 + 0.2 + 0.6 * random.f64());
                let (radius, angle) = (0.8 + 0.199 * random.f64(), angle / pairs as f64);
                expected.push([radius * angle.cos(), radius * angle.sin()]);
                a.extend([0.0; 2]);
                for i in (1..a.len()).rev() {
                    let two_back = if i > 1 { a[i - 2] } else { 0.0 };
                    a[i] += radius * (radius * two_back - 2.0 * angle.cos() * a[i - 1]);
                }
            }
            for (name, level) in levels() {
                let found = vectorize!(level, simd => solve(simd, &a));
                for [re, im] in &expected {
                    assert!(found.iter().any(|z| (z[0] - re).hypot(z[1] - im) < 1e-4), "{name}");
                }
            }
        }
    }
}
