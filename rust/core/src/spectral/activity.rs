//! Speech detection from the energy of frames.

use super::framing::{FrameReader, Grid, energy, mean};
use crate::simd::{Simd, SimdBase};
use crate::{Result, parallel, require, vectorize};

/// Each of this many parts of a frame loses its own mean, which discounts DC and rumble.
const PARTS: usize = 5;
/// Frames 80 dB below the loudest are digital silence, and say nothing about the noise.
const SILENCE: f32 = 1e-8;
const NOISE_QUANTILE: f32 = 0.05;
const LOUD_QUANTILE: f32 = 0.9;

/// Marks the frames that lie `margin_db` above the noise and within `range_db` of loud speech.
///
/// Both levels are quantiles of the recording's own frames, so its gain does not matter.
pub fn detect_speech(
    samples: &[f32],
    grid: Grid,
    count: usize,
    margin_db: f32,
    range_db: f32,
) -> Result<Vec<bool>> {
    require!(grid.length > 0 && grid.hop > 0, "frame and hop must be at least one sample");
    let (mut energies, frames) = (vec![0.0; count], Grid::task_frames(grid.length));
    parallel::for_each(
        energies.chunks_mut(frames).enumerate(),
        || (),
        |(), (task, out)| vectorize!(simd => measure(simd, grid, samples, task * frames, out)),
    )?;
    let quantile_above = |least: f32, share: f32| {
        let mut kept: Vec<_> = energies.iter().copied().filter(|&e| e > least).collect();
        let rank = (kept.len() as f32 * share) as usize;
        if kept.is_empty() {
            f32::INFINITY
        } else {
            *kept.select_nth_unstable_by(rank, f32::total_cmp).1
        }
    };
    let ratio = |decibels: f32| 10f32.powf(decibels / 10.0);
    let peak = energies.iter().copied().fold(0.0, f32::max);
    let audible = quantile_above(peak * SILENCE, NOISE_QUANTILE) * ratio(margin_db);
    let threshold = audible.max(quantile_above(audible, LOUD_QUANTILE) * ratio(-range_db));
    Ok(energies.iter().map(|&energy| energy > threshold).collect())
}

#[inline(always)]
fn measure<S: Simd>(simd: S, grid: Grid, samples: &[f32], first: usize, out: &mut [f32]) {
    let mut reader = FrameReader::new(simd, (grid, 0.0), samples, first..first + out.len(), 0);
    while reader.advance() {
        let mut sum = S::f32s::splat(simd, 0.0);
        for part in reader.rows()[..grid.length].chunks(grid.length.div_ceil(PARTS).max(2)) {
            sum += energy(simd, part, mean(simd, part));
        }
        reader.write(&[sum], out);
    }
}
