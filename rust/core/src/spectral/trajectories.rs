//! Operations along time on a matrix with one frame in each row.

use std::ops::{AddAssign, Mul};

use ndarray::{ArrayView2, ArrayView3, ArrayViewMut2, ArrayViewMut3};

use crate::layout::{row_major, row_major_mut};
use crate::{Result, parallel, require, vectorize};

const TASK_PRODUCTS: usize = 1 << 20;
/// Values filtered at a time, so that the sums stay in the first-level cache.
const BLOCK: usize = 1024;

/// Correlates each column with `taps`, centred, repeating the first and last frame as needed.
///
/// `values` has the shape (matrices, frames, columns).
pub fn filter_frames<T>(values: ArrayView3<T>, taps: &[T], out: ArrayViewMut3<T>) -> Result<()>
where
    T: Copy + Default + AddAssign + Mul<Output = T> + Send + Sync,
{
    require!(out.dim() == values.dim(), "the result does not fit the frames");
    let ((_, frames, columns), values, out) =
        (values.dim(), row_major(values)?, row_major_mut(out)?);
    let (size, half) = (frames * columns, taps.len() / 2);
    let task = (TASK_PRODUCTS / taps.len().max(1)).max(1);
    let work = |(): &mut (), (index, mut out): (usize, &mut [T])| {
        let mut at = index * task;
        vectorize!(simd => while !out.is_empty() {
            let (matrix, inside) = (&values[at - at % size..][..size], at % size);
            let frame = inside / columns;
            // Away from the ends, a run of frames is one flat run of values.
            let last = if frame >= half && frame + half < frames { frames - half - 1 } else { frame };
            let count = ((last + 1) * columns - inside).min(BLOCK).min(out.len());
            let run = out.split_off_mut(..count).expect("count is at most the length");
            run.fill(T::default());
            for (k, &tap) in taps.iter().enumerate() {
                let source = (frame + k).saturating_sub(half).min(frames - 1);
                for (sum, &x) in run.iter_mut().zip(&matrix[source * columns + inside % columns..]) {
                    *sum += x * tap;
                }
            }
            at += count;
        });
    };
    parallel::for_each(out.chunks_mut(task).enumerate(), || (), work)
}

/// Gives each column mean 0 and, with `scale`, variance 1. A constant column becomes zeros.
pub fn normalize(values: ArrayView2<f32>, scale: bool, out: ArrayViewMut2<f32>) -> Result<()> {
    require!(out.dim() == values.dim(), "the result does not fit the frames");
    let (columns, values, out) = (values.ncols(), row_major(values)?, row_major_mut(out)?);
    let Some(origin) = values.get(..columns).filter(|row| !row.is_empty()) else { return Ok(()) };
    let frames = (values.len() / columns) as f64;
    let (mut sums, mut squares) = (vec![0.0; columns], vec![0.0; columns]);
    vectorize!(simd => {
        // Sums about the first frame, so that a large mean cannot cancel the variance.
        for row in values.chunks_exact(columns) {
            for (((sum, square), &x), &origin) in sums.iter_mut().zip(&mut squares).zip(row).zip(origin) {
                let distance = f64::from(x) - f64::from(origin);
                *sum += distance;
                *square += distance * distance;
            }
        }
        let (mut means, mut gains) = (vec![0.0; columns], vec![1.0; columns]);
        for i in 0..columns {
            means[i] = f64::from(origin[i]) + sums[i] / frames;
            let variance = squares[i] / frames - (sums[i] / frames).powi(2);
            if scale && variance > 0.0 {
                gains[i] = variance.sqrt().recip();
            }
        }
        for (out, row) in out.chunks_exact_mut(columns).zip(values.chunks_exact(columns)) {
            for (((out, &x), mean), gain) in out.iter_mut().zip(row).zip(&means).zip(&gains) {
                *out = ((f64::from(x) - mean) * gain) as f32;
            }
        }
    });
    Ok(())
}
