//! The power of frames under a window.

use crate::signal::read_padded;
use crate::simd::*;
use crate::{Result, parallel, require, vectorize};

const TASK_SAMPLES: usize = 1 << 21;
/// Vectors that are summed side by side, so that additions overlap.
const CHAINS: usize = 4;

/// For the frame at each of `starts`, the sum of its squares, each times its weight in `window`.
///
/// Samples outside the signal are zero. The mean that can be removed first is the plain one.
pub fn frame_powers(
    samples: &[f32],
    starts: &[i64],
    window: &[f32],
    remove_mean: bool,
) -> Result<Vec<f32>> {
    require!(!window.is_empty(), "a frame must hold a sample");
    let mut powers = vec![0.0; starts.len()];
    let size = TASK_SAMPLES.div_ceil(window.len());
    let work = |edge: &mut Vec<f32>, (starts, powers): (&[i64], &mut [f32])| {
        vectorize!(simd => for (&start, power) in starts.iter().zip(powers) {
            let inside = usize::try_from(start).ok().and_then(|at| samples.get(at..at + window.len()));
            if inside.is_none() {
                read_padded(samples, start as isize, edge);
            }
            *power = frame_power(simd, inside.unwrap_or(edge), window, remove_mean);
        })
    };
    let tasks = starts.chunks(size).zip(powers.chunks_mut(size));
    parallel::for_each(tasks, || vec![0.0; window.len()], work).map(|()| powers)
}

#[inline(always)]
fn frame_power<S: Simd>(simd: S, frame: &[f32], window: &[f32], remove_mean: bool) -> f32 {
    let (zero, step) = (S::f32s::splat(simd, 0.0), CHAINS * S::f32s::LEN);
    let (whole, rest) = frame.split_at(frame.len() - frame.len() % step);
    let mut mean = 0.0;
    if remove_mean {
        let mut sums = [zero; CHAINS];
        for values in whole.chunks_exact(step) {
            for i in 0..CHAINS {
                sums[i] += get::<f32, S>(simd, values, i);
            }
        }
        let total = ((sums[0] + sums[1]) + (sums[2] + sums[3])).reduce_sum();
        mean = (total + rest.iter().sum::<f32>()) / frame.len() as f32;
    }
    let mut sums = [zero; CHAINS];
    for (values, weights) in whole.chunks_exact(step).zip(window.chunks_exact(step)) {
        for i in 0..CHAINS {
            let x = get::<f32, S>(simd, values, i) - mean;
            sums[i] = (x * x).mul_add(get::<f32, S>(simd, weights, i), sums[i]);
        }
    }
    let tail =
        rest.iter().zip(&window[whole.len()..]).map(|(x, weight)| (x - mean).powi(2) * weight);
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).reduce_sum() + tail.sum::<f32>()
}
