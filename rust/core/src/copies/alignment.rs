//! Whether two fingerprints hold the same audio around a pair of frames, and how far it runs.

use std::ops::Range;

use super::code::Code;

/// Unrelated frames differ in 16 of the fine signs. Evidence is counted in signs, from this many.
const NEUTRAL_DISTANCE: i32 = 13;
/// A copy keeps the pitch to a few cents even in noise, and a second take does not.
const NEUTRAL_CENTS: i32 = 15;
const CENTS_PER_SIGN: i32 = 2;
/// The tracker now and then slips by an octave, which must not outweigh the frames around it.
const MOST_CENTS: i32 = 30;
/// Two takes can match closely for a syllable. A copy shows by matching for long.
const MOST_GAIN: i32 = 6;
/// An extension ends when its sum has fallen this far below its best.
const DROP: i32 = 100;
/// The sum that proves a copy among 2^20 alignments, as between two recordings of 10 s.
/// `python -m benches.copies` measures what it catches.
const PROOF: i32 = 135;
const PROOF_DOUBLINGS: i32 = 20;
/// Twice as many alignments give chance twice as many tries, and this much more undoes that.
const PROOF_PER_DOUBLING: i32 = 6;
/// The sums of `evidence` and of `likeness` that together prove the repeat of a short clip.
const CLIP_PROOF: i32 = 30;
const CLIP_LIKENESS: i32 = 300;

/// Two fingerprints, laid side by side so that one frame of each coincides.
pub(super) struct Alignment<'a> {
    pub original: &'a [u64],
    pub copy: &'a [u64],
    pub at_original: usize,
    pub at_copy: usize,
}

/// Whether a pair of frames is worth extending.
pub(super) fn is_seed(a: Code, b: Code) -> bool {
    a.key() == b.key() && evidence(a, b) > 0
}

impl Alignment<'_> {
    /// Whether the voice itself agrees for longer than two takes of the same words do.
    pub fn is_copy(&self) -> bool {
        self.reaches(evidence, self.proof())
    }

    /// As `is_copy`, or a clip with too little voice for that, whose other sounds agree as well.
    /// A mistake here costs a syllable of net speech, and not the whole trial.
    pub fn is_repeat(&self) -> bool {
        self.is_copy()
            || self.reaches(evidence, CLIP_PROOF) && self.reaches(likeness, CLIP_LIKENESS)
    }

    fn proof(&self) -> i32 {
        let doublings = (self.original.len() as u64 * self.copy.len() as u64).ilog2() as i32;
        PROOF + PROOF_PER_DOUBLING * (doublings - PROOF_DOUBLINGS)
    }

    fn reaches(&self, gain: impl Fn(Code, Code) -> i32, enough: i32) -> bool {
        let (earlier, later) = self.extend(gain, enough);
        earlier.sum + later.sum >= enough
    }

    /// The frames of the copy that agree, with their quiet and unvoiced ones.
    pub fn extent(&self) -> Range<usize> {
        let (earlier, later) = self.extend(likeness, i32::MAX / 2);
        self.at_copy - earlier.frames..self.at_copy + later.frames
    }

    fn extend(&self, gain: impl Fn(Code, Code) -> i32, enough: i32) -> (Run, Run) {
        let (original, copy) =
            (self.original.split_at(self.at_original), self.copy.split_at(self.at_copy));
        let gain = |(&a, &b): (&u64, &u64)| gain(Code(a), Code(b));
        let earlier = original.0.iter().rev().zip(copy.0.iter().rev());
        let later = original.1.iter().zip(copy.1);
        (best_run(earlier.map(gain), enough), best_run(later.map(gain), enough))
    }
}

#[derive(Default)]
struct Run {
    sum: i32,
    frames: usize,
}

fn best_run(gains: impl Iterator<Item = i32>, enough: i32) -> Run {
    let (mut best, mut sum) = (Run::default(), 0);
    for (before, gain) in gains.enumerate() {
        sum += gain;
        if sum > best.sum {
            best = Run { sum, frames: before + 1 };
        }
        if sum >= enough || sum < best.sum - DROP {
            break;
        }
    }
    best
}

fn likeness(a: Code, b: Code) -> i32 {
    if a.silent() && b.silent() { 0 } else { NEUTRAL_DISTANCE - a.distance(b) }
}

/// Only a prominent voice speaks for a copy, so a shared background does not.
fn evidence(a: Code, b: Code) -> i32 {
    let spectral = likeness(a, b);
    if !a.prominent() && !b.prominent() {
        return if spectral > 0 { 0 } else { -1 };
    }
    if !a.voiced() || !b.voiced() {
        return spectral.min(0);
    }
    let cents_apart = a.cents().abs_diff(b.cents()) as i32;
    let pitch = (NEUTRAL_CENTS - cents_apart.min(MOST_CENTS)) / CENTS_PER_SIGN;
    let gain = if cents_apart > MOST_CENTS {
        spectral.min(0) + pitch
    } else if a.gliding() && b.gliding() {
        spectral + pitch
    } else {
        // Any two voices can hold one note.
        spectral + pitch.min(0)
    };
    gain.min(MOST_GAIN)
}
