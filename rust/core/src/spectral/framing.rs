//! Cuts a signal into frames, one in each lane.

use std::ops::Range;

use crate::signal::read_padded;
use crate::simd::{
    Aligned, MAX_LANES, Simd, SimdBase, gather_pieces, paired_zeros, prefetch, scatter,
};

/// About this many samples of frames make a parallel task.
const TASK_SAMPLES: usize = 1 << 18;
/// Beyond so many tasks, each grows up to this many times as long.
const ENOUGH_TASKS: usize = 16;
const MAX_GROWTH: usize = 7;
/// However short a frame is, it costs as much as this many samples.
const MIN_FRAME_COST: usize = 64;
/// A signal up to this long is likely to lie in the second-level cache.
const CACHED_SAMPLES: usize = 1 << 16;

/// Frame `i` is the `length` samples from `first + i * hop` on. Outside the signal they are zero.
#[derive(Debug, Clone, Copy)]
pub struct Grid {
    pub length: usize,
    pub hop: usize,
    pub first: isize,
}

impl Grid {
    /// The frames in one parallel task, if each costs as much as `size` samples.
    pub fn task_frames(size: usize) -> usize {
        // Lanes that lay a power of two apart would compete for one set of the cache.
        ((TASK_SAMPLES / size.max(MIN_FRAME_COST) / MAX_LANES) | 1) * MAX_LANES
    }

    /// Like [`Self::task_frames`], but more where that still leaves enough tasks for `total` frames.
    ///
    /// A [`FrameReader`] begins by reading a whole frame in each lane, which a long run repays.
    pub fn run_frames(size: usize, total: usize) -> usize {
        let growth = (total / Self::task_frames(size) / ENOUGH_TASKS).clamp(1, MAX_GROWTH);
        Self::task_frames(size) * (growth | 1)
    }
}

/// Reads frames, after a pre-emphasis that runs over the whole signal.
///
/// Each lane goes through its own run of the frames. So a frame lies in the same lane as the one
/// before it, and only the samples that they do not share need transposing.
pub struct FrameReader<'a, S: Simd> {
    simd: S,
    grid: Grid,
    preemphasis: f64,
    samples: &'a [f32],
    first_frame: usize,
    /// The frames in each lane's run, and how many of them have been read.
    steps: usize,
    taken: usize,
    /// The present frames begin at `rows[at]`.
    rows: Aligned<S::f32s>,
    at: usize,
    /// For each lane, a piece of the signal that had to be padded or emphasised.
    pieces: [Vec<f32>; MAX_LANES],
}

impl<'a, S: Simd> FrameReader<'a, S> {
    /// [`Self::rows`] will go on for `spare` rows after a frame, with finite values of no meaning.
    #[inline(always)]
    pub fn new(
        simd: S,
        (grid, preemphasis): (Grid, f64),
        samples: &'a [f32],
        frames: Range<usize>,
        spare: usize,
    ) -> Self {
        let (first_frame, steps) = (frames.start, frames.len().div_ceil(S::f32s::LEN));
        let travel = grid.length.min(steps.saturating_sub(1) * grid.hop);
        let (rows, pieces) = (paired_zeros(simd, travel + grid.length + spare), <_>::default());
        Self { simd, grid, preemphasis, samples, first_frame, steps, taken: 0, rows, at: 0, pieces }
    }

    /// Moves on to the next frame in each lane. False if there is none.
    #[inline(always)]
    pub fn advance(&mut self) -> bool {
        if self.taken == self.steps {
            return false;
        }
        let Grid { length, hop, first } = self.grid;
        let shared = if self.taken == 0 { 0 } else { length.saturating_sub(hop) };
        let (lanes, fresh, stride) = (S::f32s::LEN, length - shared, self.steps * hop);
        self.at = if shared == 0 { 0 } else { self.at + hop };
        if self.at > length {
            self.rows.copy_within(self.at..self.at + shared, 0);
            self.at = 0;
        }
        let start = first + ((self.first_frame + self.taken) * hop + shared) as isize;
        let (reach, mut sources) = (fresh + MAX_LANES, [self.samples; MAX_LANES]);
        for (lane, piece) in self.pieces.iter_mut().enumerate().take(lanes) {
            let start = start + (lane * stride) as isize;
            let inside =
                usize::try_from(start).ok().and_then(|at| self.samples.get(at..at + reach));
            sources[lane] = match inside {
                Some(inside) if self.preemphasis == 0.0 => inside,
                _ => {
                    piece.resize(reach, 0.0);
                    read_emphasised(self.samples, start, self.preemphasis, &mut piece[..fresh]);
                    piece
                }
            };
        }
        gather_pieces(self.simd, sources, &mut self.rows[self.at + shared..][..fresh]);
        // The processor does not fetch ahead of so many short runs by itself.
        if self.samples.len() > CACHED_SAMPLES {
            for lane in 0..lanes {
                let next = (start + (lane * stride + hop.max(fresh)) as isize).max(0) as usize;
                prefetch(self.samples.get(next..next + hop.min(length)).unwrap_or_default());
            }
        }
        self.taken += 1;
        true
    }

    /// The present frames, and the spare rows after them.
    #[inline(always)]
    pub fn rows(&self) -> &[S::f32s] {
        &self.rows[self.at..]
    }

    /// Writes the `values` of the present frames to their places in `out`, which holds all frames'.
    #[inline(always)]
    pub fn write(&self, values: &[S::f32s], out: &mut [f32]) {
        let out = &mut out[(self.taken - 1) * values.len()..];
        scatter(self.simd, values, self.steps * values.len(), out);
    }
}

/// Fills `out` from `samples[start..]`, each less `preemphasis` times the one before it.
#[inline(always)]
fn read_emphasised(samples: &[f32], start: isize, preemphasis: f64, out: &mut [f32]) {
    read_padded(samples, start, out);
    if preemphasis != 0.0 {
        let out = out.get_mut((1 - start).max(0) as usize..).unwrap_or_default();
        let earlier = samples.get((start - 1).max(0) as usize..samples.len().max(1) - 1);
        for (x, earlier) in out.iter_mut().zip(earlier.unwrap_or_default()) {
            *x = (f64::from(*x) - preemphasis * f64::from(*earlier)) as f32;
        }
    }
}

/// The sum of `term(row)` over the rows, in four chains so that additions overlap.
#[inline(always)]
fn total<S: Simd>(simd: S, rows: &[S::f32s], term: impl Fn(S::f32s) -> S::f32s) -> S::f32s {
    let mut sums = [S::f32s::splat(simd, 0.0); 4];
    let (groups, rest) = rows.as_chunks::<4>();
    for group in groups {
        for i in 0..4 {
            sums[i] += term(group[i]);
        }
    }
    for &row in rest {
        sums[0] += term(row);
    }
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}

#[inline(always)]
pub(crate) fn mean<S: Simd>(simd: S, rows: &[S::f32s]) -> S::f32s {
    total(
        simd,
        rows,
        #[inline(always)]
        |row| row,
    ) / rows.len() as f32
}

/// The sum of the squared distances from `centre`.
#[inline(always)]
pub(super) fn energy<S: Simd>(simd: S, rows: &[S::f32s], centre: S::f32s) -> S::f32s {
    total(
        simd,
        rows,
        #[inline(always)]
        |row| (row - centre) * (row - centre),
    )
}
