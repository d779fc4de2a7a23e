//! Resampling, time stretching and moving formants, and the transforms across lanes that others share.

pub(crate) mod butterflies;
mod envelope;
pub mod fft;
pub(crate) mod passes;
pub(crate) mod real_fft;
mod resample;
mod similarity;
mod stretch;

use std::sync::OnceLock;

pub use envelope::{move_envelope, reshape_envelope};
pub use resample::resample;
pub use stretch::{Splicing, Stretcher, disguise};

use crate::{Result, parallel};

/// About this many samples make a parallel task.
const TASK_SAMPLES: usize = 1 << 17;
/// A channel of more samples has enough tasks of its own to fill the threads.
const LONG_CHANNEL: usize = 8 * TASK_SAMPLES;

/// Runs `work` on each channel and its equal share of `out`.
///
/// `work` spreads a long channel over the threads itself; short ones are spread here. A value
/// of `out` costs as much as `effort` samples.
pub fn each_channel(
    channels: &[&[f32]],
    effort: usize,
    out: &mut [f32],
    work: impl Fn(&[f32], &mut [f32]) -> Result<()> + Sync,
) -> Result<()> {
    let share = (out.len() / channels.len().max(1)).max(1);
    let run = |channels: &[&[f32]], out: &mut [f32]| {
        channels.iter().zip(out.chunks_mut(share)).try_for_each(|(channel, out)| work(channel, out))
    };
    let samples = channels.first().map_or(0, |channel| channel.len()).max(share * effort);
    if samples > LONG_CHANNEL {
        return run(channels, out);
    }
    let (group, failure) = (TASK_SAMPLES.div_ceil(samples), OnceLock::new());
    let tasks = channels.chunks(group).zip(out.chunks_mut(group * share));
    parallel::for_each(
        tasks,
        || (),
        |(), (channels, out)| {
            if failure.get().is_none()
                && let Err(error) = run(channels, out)
            {
                failure.get_or_init(|| error);
            }
        },
    )?;
    failure.into_inner().map_or(Ok(()), Err)
}

/// Fills `out` from `samples[start..]`, with zeros for whatever lies outside them.
pub(crate) fn read_padded(samples: &[f32], start: isize, out: &mut [f32]) {
    let (source, inside) = pad_around(samples, start, out);
    inside.copy_from_slice(source);
}

/// Lays `out` over `samples[start..]`, zeroes what lies outside, and returns the parts that meet.
#[inline]
pub(crate) fn pad_around<'a, 'b>(
    samples: &'a [f32],
    start: isize,
    out: &'b mut [f32],
) -> (&'a [f32], &'b mut [f32]) {
    let (before, rest) = out.split_at_mut(((-start).max(0) as usize).min(out.len()));
    let source = samples.get(start.max(0) as usize..).unwrap_or_default();
    let (inside, after) = rest.split_at_mut(source.len().min(rest.len()));
    before.fill(0.0);
    after.fill(0.0);
    (&source[..inside.len()], inside)
}

/// Seeded white noise between -1 and 1.
#[cfg(test)]
pub(crate) fn noise(length: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(length as u64);
    (0..length).map(|_| 2.0 * random.f32() - 1.0).collect()
}
