//! From speech frames to the steps that are each given to a voice, and from those back to frames.

use std::ops::Range;

use crate::{Result, require};

/// Each step as places in `frames`, and whether a gap of more than `pause` frames precedes it.
///
/// Each phrase is cut into equal steps of about `length`.
pub fn steps(frames: &[usize], length: usize, pause: usize) -> Result<Vec<(Range<usize>, bool)>> {
    require!(length > 0 && frames.is_sorted(), "steps need a length, and frames that rise");
    let (mut steps, mut first) = (Vec::new(), 0);
    for phrase in frames.chunk_by(|earlier, later| later - earlier <= pause) {
        let count = ((phrase.len() as f64 / length as f64).round_ties_even() as usize).max(1);
        let edge = |step: usize| first + step * phrase.len() / count;
        steps.extend((0..count).map(|step| (edge(step)..edge(step + 1), step == 0)));
        first += phrase.len();
    }
    Ok(steps)
}

/// For each of `length` frames, the place in `frames` of the nearest speech, if it lies in a turn.
///
/// A turn takes in a `margin` at its ends, and its pauses up to the `longest_pause`.
pub fn nearest_speech(
    frames: &[usize],
    length: usize,
    margin: usize,
    longest_pause: usize,
) -> Result<Vec<Option<usize>>> {
    require!(frames.is_sorted(), "the speech frames must rise");
    let nearest = |frame: usize| {
        let after = frames.partition_point(|&speech| speech < frame);
        let since = frames[..after].last().map_or(usize::MAX, |speech| frame - speech);
        let until = frames.get(after).map_or(usize::MAX, |speech| speech - frame);
        let in_turn = since.min(until) <= margin || since.saturating_add(until) <= longest_pause;
        in_turn.then(|| after - usize::from(since < until))
    };
    Ok((0..length).map(nearest).collect())
}
