//! Linear prediction: Levinson's recursion, and Burg's method for signals without a window.

use ndarray::{Array2, ArrayView2};

use crate::layout::{row_major, row_major_mut};
use crate::simd::*;
use crate::{Result, parallel, require, vectorize};

/// About this many products of a sample and a coefficient make a parallel task.
const TASK_PRODUCTS: usize = 1_000_000;
/// Lags whose sums are kept in registers together.
const LAGS: usize = 8;
/// In a longer signal, one pass of Burg's method takes long enough to look for Ctrl-C after it.
const LONG_SIGNAL: usize = 1 << 16;
/// Samples whose products with later ones make a task of the autocorrelation.
const PIECE: usize = 1 << 15;
/// An error energy under this share of its terms has lost half of f64's digits to cancellation.
const LEAST_ERROR: f64 = 1e-8;

/// How the coefficients are estimated.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Autocorrelation,
    Burg,
}

/// Raises the polynomial `a[..order]` to `a[..=order]` with the reflection coefficient `k`.
#[inline(always)]
fn step_up<S: Simd, V: SimdFloat<S>>(a: &mut [V], order: usize, k: V) {
    for i in 1..=order / 2 {
        let (low, high) = (a[i], a[order - i]);
        (a[i], a[order - i]) = (k.mul_add(high, low), k.mul_add(low, high));
    }
    a[order] = k;
}

/// One step of Levinson's recursion on the autocorrelation `r`. Returns the new residual energy.
///
/// Start with `a[0] = 1` and an `error` of `r[0]`. A lane that is predicted exactly stops changing.
#[inline(always)]
pub fn levinson<S: Simd, V: SimdFloat<S>>(r: &[V], a: &mut [V], order: usize, error: V) -> V {
    let zero = V::splat(error.token(), 0i8.into());
    let mut sum = r[order];
    for i in 1..order {
        sum = a[i].mul_add(r[order - i], sum);
    }
    let k = sum.abs().simd_lt(error).select(-sum / error, zero);
    step_up(a, order, k);
    k.mul_add(sum, error)
}

#[inline(always)]
fn read<S: Simd>(simd: S, values: &[f64], at: usize) -> S::f64s {
    S::f64s::from_slice(simd, &values[at..at + S::f64s::LEN])
}

/// Zeros after a signal, so that whole vectors can be read at any lag.
const PADDING: usize = 40;

/// Copies `samples` into `x`, with zeros after them up to `length`.
#[inline(always)]
fn widen<T: Copy + Into<f64>>(samples: &[T], length: usize, x: &mut Vec<f64>) {
    x.resize(length, 0.0);
    x.iter_mut().zip(samples).for_each(|(x, &sample)| *x = sample.into());
    x[samples.len()..].fill(0.0);
}

/// The sums of the first `length` values times those up to `lags - 1` later.
#[inline(always)]
fn products<S: Simd>(simd: S, x: &[f64], length: usize, lags: usize) -> Vec<f64> {
    let mut r = vec![0.0; lags.next_multiple_of(LAGS)];
    for first in (0..lags).step_by(LAGS) {
        let mut sums = [S::f64s::splat(simd, 0.0); LAGS];
        for n in (0..length).step_by(S::f64s::LEN) {
            let (here, later) = (read(simd, x, n), &x[n + first..n + first + LAGS + MAX_LANES / 2]);
            for lag in 0..LAGS {
                sums[lag] = here.mul_add(read(simd, later, lag), sums[lag]);
            }
        }
        for lag in 0..LAGS {
            r[first + lag] = sums[lag].reduce_sum();
        }
    }
    r
}

/// The first `lags` values of the autocorrelation.
fn autocorrelation<T: Copy + Into<f64> + Sync>(
    level: Level,
    row: &[T],
    lags: usize,
) -> Result<Vec<f64>> {
    let mut r = vec![0.0; lags];
    let piece = |x: &mut Vec<f64>, start: usize| {
        let (rest, length) = (&row[start..], PIECE.min(row.len() - start));
        vectorize!(level, simd => {
            widen(&rest[..rest.len().min(length + lags)], length + lags + PADDING, x);
            products(simd, x, length, lags)
        })
    };
    let add = |part: Vec<f64>| r.iter_mut().zip(part).for_each(|(sum, x)| *sum += x);
    parallel::fold((0..row.len()).step_by(PIECE), Vec::new, piece, add).map(|()| r)
}

#[inline(always)]
fn solve_normal_equations<S: Simd>(simd: S, r: &[f64], out: &mut [f64]) {
    let mut a = vec![S::f64s::splat(simd, 0.0); out.len()];
    let mut rows = a.clone();
    for (row, &value) in rows.iter_mut().zip(r) {
        *row += value;
    }
    let mut error = rows[0];
    for order in 1..out.len() {
        error = levinson(&rows, &mut a, order, error);
    }
    out.iter_mut().zip(&a).for_each(|(value, lanes)| *value = lanes[0]);
}

/// Burg's method without a pass over the signal for each order. False if it would be imprecise.
///
/// Over a signal that is padded with zeros, the sums of the forward and backward errors follow from
/// its autocorrelation `r`. Burg's sums are those, less the errors that reach past either end.
fn burg_from_autocorrelation<T: Copy + Into<f64>>(row: &[T], r: &[f64], a: &mut [f64]) -> bool {
    let sample = |n: usize| row.get(n).map_or(0.0, |&x| x.into());
    a[0] = 1.0;
    for order in 1..a.len() {
        let old = a[..order].to_vec();
        let weighted =
            |term: &dyn Fn(usize) -> f64| (0..order).map(|i| old[i] * term(i)).sum::<f64>();
        let mut cross = weighted(&|i| weighted(&|j| r[(i + j).abs_diff(order)]));
        let mut energy = 2.0 * weighted(&|i| weighted(&|j| r[i.abs_diff(j)]));
        for n in (0..order).chain(row.len()..row.len() + order) {
            let forward = weighted(&|i| sample(n.wrapping_sub(i)));
            let backward = weighted(&|i| sample((n + i).wrapping_sub(order)));
            cross -= forward * backward;
            energy -= forward * forward + backward * backward;
        }
        if energy <= LEAST_ERROR * r[0] * weighted(&|i| old[i]) {
            return false;
        }
        a[order] = -2.0 * cross / energy;
        for i in 1..order {
            a[i] = old[i] + a[order] * old[order - i];
        }
    }
    true
}

/// Burg's method, on the errors themselves.
#[inline(always)]
fn lattice<S: Simd>(
    simd: S,
    x: &mut Vec<f64>,
    forward: &mut Vec<f64>,
    out: &mut [f64],
) -> Result<()> {
    let (length, lanes, zero) = (x.len(), S::f64s::LEN, S::f64s::splat(simd, 0.0));
    x.resize(length + PADDING, 0.0);
    forward.clone_from(x);
    let (backward, mut a, mut k) = (x, vec![zero; out.len()], zero);
    // Each pass applies the last reflection, drops the first forward and the last backward error,
    // and sums what the next reflection needs.
    for order in 1..out.len() {
        let count = length - order;
        let (mut cross, mut ahead, mut behind) = (zero, zero, zero);
        let whole = count - count % lanes;
        for n in (0..whole).step_by(lanes) {
            let (fs, bs) = (&mut forward[n..=n + lanes], &mut backward[n..=n + lanes]);
            let f = k.mul_add(read(simd, bs, 1), read(simd, fs, 1));
            let b = k.mul_add(read(simd, fs, 0), read(simd, bs, 0));
            f.store_slice(&mut fs[..lanes]);
            b.store_slice(&mut bs[..lanes]);
            (cross, ahead, behind) =
                (f.mul_add(b, cross), f.mul_add(f, ahead), b.mul_add(b, behind));
        }
        let (mut cross, mut energy) = (cross.reduce_sum(), (ahead + behind).reduce_sum());
        for n in whole..count {
            let f = forward[n + 1] + k[0] * backward[n + 1];
            let b = backward[n] + k[0] * forward[n];
            (forward[n], backward[n]) = (f, b);
            (cross, energy) = (cross + f * b, energy + f * f + b * b);
        }
        k = zero - 2.0 * cross / energy.max(f64::MIN_POSITIVE);
        step_up(&mut a, order, k);
        if length > LONG_SIGNAL {
            parallel::poll_interrupt()?;
        }
    }
    out.iter_mut().zip(&a).for_each(|(value, lanes)| *value = lanes[0]);
    Ok(())
}

/// The `order + 1` coefficients, starting with 1, of each row.
pub fn lpc<T: Copy + Into<f64> + Sync>(
    signals: ArrayView2<T>,
    order: usize,
    method: Method,
) -> Result<Array2<f64>> {
    lpc_at(level(), signals, order, method)
}

fn lpc_at<T: Copy + Into<f64> + Sync>(
    level: Level,
    signals: ArrayView2<T>,
    order: usize,
    method: Method,
) -> Result<Array2<f64>> {
    let ((count, length), samples) = (signals.dim(), row_major(signals)?);
    require!(order < length, "order {order} needs more than {order} samples, not {length}");
    let mut coefficients = Array2::zeros((count, order + 1));
    let outs = row_major_mut(coefficients.view_mut())?;
    let rows = (TASK_PRODUCTS / (length * (order + 1))).max(1);
    let tasks = samples.chunks(rows * length).zip(outs.chunks_mut(rows * (order + 1)));
    let results = parallel::map(tasks, <[Vec<f64>; 2]>::default, |[x, spare], (rows, outs)| {
        for (row, out) in rows.chunks(length).zip(outs.chunks_mut(order + 1)) {
            // The shortcut's own work grows with the cube of the order.
            let worth_it = length > 16 * order * order;
            if method == Method::Autocorrelation {
                let r = autocorrelation(level, row, order + 1)?;
                vectorize!(level, simd => solve_normal_equations(simd, &r, out));
            } else if !(worth_it
                && burg_from_autocorrelation(row, &autocorrelation(level, row, order + 1)?, out))
            {
                x.reserve(length + PADDING);
                widen(row, length, x);
                vectorize!(level, simd => lattice(simd, x, spare, out))?;
            }
            out[0] = 1.0;
        }
        Ok(())
    })?;
    results.into_iter().collect::<Result<()>>().map(|()| coefficients)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn coefficients(level: Level, signal: &[f64], order: usize, method: Method) -> Vec<f64> {
        let signals = ArrayView2::from_shape((1, signal.len()), signal).unwrap();
        lpc_at(level, signals, order, method).unwrap().row(0).to_vec()
    }

    fn noise() -> Vec<f64> {
        let mut random = fastrand::Rng::with_seed(1);
        let mut state = 0.0;
        let next = |_| {
            state = 0.8 * state + random.f64() - 0.5;
            state
        };
        (0..301).map(next).collect()
    }

    #[test]
    fn autocorrelation_solves_the_normal_equations_at_every_level() {
        let x = noise();
        let r = |lag: usize| x.iter().zip(&x[lag..]).map(|(a, b)| a * b).sum::<f64>();
        for (name, level) in levels() {
            let a = coefficients(level, &x, 11, Method::Autocorrelation);
            for row in 1..=11usize {
                let residual: f64 = (0..=11).map(|i| a[i] * r(row.abs_diff(i))).sum();
                assert!(residual.abs() < 1e-11, "{name}: row {row}");
            }
        }
    }

    #[test]
    fn the_shortcut_gives_the_lattices_filter_or_declines() {
        let mut random = fastrand::Rng::with_seed(2);
        for (noise, taken) in [(0.1, true), (1e-7, false)] {
            let sample = |n: usize| (0.1 * n as f64).sin() + noise * random.f64();
            let x: Vec<f64> = (0..2 * PIECE + 77).map(sample).collect();
            let (mut short, mut long) = ([0.0; 13], [0.0; 13]);
            lattice(baseline(), &mut x.clone(), &mut Vec::new(), &mut long).unwrap();
            for (name, level) in levels() {
                let r = autocorrelation(level, &x, 13).unwrap();
                assert_eq!(burg_from_autocorrelation(&x, &r, &mut short), taken, "{name}");
                assert!(!taken || (1..13).all(|i| (short[i] - long[i]).abs() < 1e-9), "{name}");
            }
        }
    }

    #[test]
    fn burg_minimises_both_errors_of_the_previous_order_at_every_level() {
        let x = noise();
        for (name, level) in levels() {
            for order in 1..12 {
                let a = coefficients(level, &x, order - 1, Method::Burg);
                let (mut cross, mut energy) = (0.0, 0.0);
                for span in x.windows(order + 1) {
                    let f: f64 = (0..order).map(|i| a[i] * span[order - i]).sum();
                    let b: f64 = (0..order).map(|i| a[i] * span[i]).sum();
                    (cross, energy) = (cross + f * b, energy + f * f + b * b);
                }
                let k = coefficients(level, &x, order, Method::Burg)[order];
                assert!((k + 2.0 * cross / energy).abs() < 1e-12, "{name}: order {order}");
            }
        }
    }
}
