//! Cuts a signal into frames, one in each lane.

use crate::signal::read_padded;
use crate::simd::{MAX_LANES, Simd, SimdBase, gather};

/// About this many samples of frames make a parallel task.
const TASK_SAMPLES: usize = 1 << 18;
/// However short a frame is, it costs as much as this many samples.
const MIN_FRAME_COST: usize = 64;
const LINE_SAMPLES: usize = 16;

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
        (TASK_SAMPLES / size.max(MIN_FRAME_COST)).max(1).next_multiple_of(MAX_LANES)
    }
}

/// Reads frames, after a pre-emphasis that runs over the whole signal.
pub struct FrameReader {
    grid: Grid,
    preemphasis: f64,
    span: Vec<f32>,
}

impl FrameReader {
    pub fn new(grid: Grid, preemphasis: f64) -> Self {
        let span = vec![0.0; MAX_LANES * (grid.hop.min(grid.length) + 1) + grid.length];
        Self { grid, preemphasis, span }
    }

    /// Fills `rows[..length]` with the frames from number `first` on.
    #[inline(always)]
    pub fn load<S: Simd>(&mut self, simd: S, samples: &[f32], first: usize, rows: &mut [S::f32s]) {
        let length = self.grid.length;
        let (source, stride) = self.locate(samples, first, S::f32s::LEN);
        gather(simd, source, &std::array::from_fn(|lane| lane * stride), &mut rows[..length]);
    }

    /// Values from which `lanes` frames can be gathered, and how far apart they start there.
    #[inline(always)]
    pub fn locate<'a>(
        &'a mut self,
        samples: &'a [f32],
        first: usize,
        lanes: usize,
    ) -> (&'a [f32], usize) {
        let Grid { length, hop, .. } = self.grid;
        let start = usize::try_from(self.grid.first + (first * hop) as isize).ok();
        let reach = (lanes - 1) * hop + length + MAX_LANES;
        match start.and_then(|start| samples.get(start..start + reach)) {
            Some(inside) if self.preemphasis == 0.0 && hop <= length => (fetched(inside), hop),
            _ => (self.copied(samples, first, lanes), hop.min(length)),
        }
    }

    /// The samples of `lanes` frames, padded and emphasised, without any gaps between them.
    #[inline(always)]
    fn copied(&mut self, samples: &[f32], first: usize, lanes: usize) -> &[f32] {
        let Grid { length, hop, .. } = self.grid;
        let stride = hop.min(length);
        let covered = (lanes - 1) * stride + length;
        // Frames that overlap are read as one piece.
        let piece = if hop > length { length } else { covered };
        for (lane, span) in self.span[..covered].chunks_mut(piece).enumerate() {
            let start = self.grid.first + ((first + lane) * hop) as isize;
            read_padded(samples, start, span);
            if self.preemphasis != 0.0 {
                let span = span.get_mut((1 - start).max(0) as usize..).unwrap_or_default();
                let earlier = samples.get((start - 1).max(0) as usize..samples.len().max(1) - 1);
                for (x, earlier) in span.iter_mut().zip(earlier.unwrap_or_default()) {
                    *x = (f64::from(*x) - self.preemphasis * f64::from(*earlier)) as f32;
                }
            }
        }
        &self.span
    }
}

/// Reads each cache line once, in order. The processor fetches ahead of that, but not of frames
/// that are read side by side.
#[inline(always)]
fn fetched(samples: &[f32]) -> &[f32] {
    let lines = samples.as_chunks::<LINE_SAMPLES>().0;
    std::hint::black_box(lines.iter().fold(0, |bits, line| bits | line[0].to_bits()));
    samples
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
