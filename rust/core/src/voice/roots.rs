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

/// The value and the derivative at `z` of the polynomial `a`, highest power first.
#[inline(always)]
pub fn evaluate<S: Simd>(simd: S, a: &[S::f32s], z: Complex<S::f32s>) -> [Complex<S::f32s>; 2] {
    let zero = S::f32s::splat(simd, 0.0);
    let (mut value, mut slope) = ([a[0], zero], [zero; 2]);
    for &coefficient in &a[1..] {
        slope = multiply_add::<S>(slope, z, value);
        value = multiply_add::<S>(value, z, [coefficient, zero]);
    }
    [value, slope]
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
    // A bit for each root that has settled in every lane, and is no longer moved.
    let mut done = 0u64;
    for _ in 0..MAX_ITERATIONS {
        settled = zero.simd_eq(zero);
        for i in 0..roots.len() {
            if done >> i & 1 == 1 {
                continue;
            }
            let z = roots[i];
            let [value, slope] = evaluate(simd, a, z);
            // Minus the sum of 1 / (z - other). It only steers, so a rough reciprocal will do.
            let mut repulsion = [zero; 2];
            for others in [&roots[..i], &roots[i + 1..]] {
                for other in others {
                    let (re, im) = (other[0] - z[0], z[1] - other[1]);
                    let scale = re.mul_add(re, im.mul_add(im, 1e-20)).approximate_recip();
                    repulsion = [re.mul_add(scale, repulsion[0]), im.mul_add(scale, repulsion[1])];
                }
            }
            let divisor = multiply_add::<S>(value, repulsion, slope);
            let scale = (norm::<S>(divisor) + 1e-30).recip();
            let inverse = [divisor[0] * scale, -divisor[1] * scale];
            let step = multiply_add::<S>(value, inverse, [zero; 2]);
            roots[i] = [
                (z[0] - step[0]).clamp(-MAX_COORDINATE, MAX_COORDINATE),
                (z[1] - step[1]).clamp(-MAX_COORDINATE, MAX_COORDINATE),
            ];
            let still =
                norm::<S>(step).simd_lt(SETTLED) | norm::<S>(value).simd_lt(rounding * rounding);
            done |= u64::from(still.all_true()) << i;
            settled &= still;
        }
        if settled.all_true() {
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
