//! YIN (de Cheveigné and Kawahara 2002), on a difference function that spans the whole frame.

use super::autocorrelation::{Autocorrelation, lanes_in, read_frames};
use crate::simd::*;
use crate::spectral::Grid;
use crate::{Result, parallel, require, vectorize};

/// A local minimum of the normalised difference function.
#[derive(Debug, Clone, Copy)]
pub struct Trough {
    pub height: f32,
    lag: u32,
    /// The heights at the lags on each side; NaN past the ends of the range.
    sides: [f32; 2],
}

impl Trough {
    /// In samples, at the vertex of the parabola through the three heights.
    pub fn period(&self) -> f64 {
        let [before, here, after] = [self.sides[0], self.height, self.sides[1]].map(f64::from);
        let (slope, curvature) = ((after - before) / 2.0, before + after - 2.0 * here);
        f64::from(self.lag) - if slope.abs() < curvature.abs() { slope / curvature } else { 0.0 }
    }
}

/// The first of the lowest troughs.
pub fn lowest(troughs: &[Trough]) -> Option<usize> {
    (0..troughs.len()).min_by(|&a, &b| troughs[a].height.total_cmp(&troughs[b].height))
}

/// A plan for frames of one length, and periods from `shortest` to `longest` samples.
pub struct Yin {
    pub(super) level: Level,
    length: usize,
    shortest: usize,
    longest: usize,
    autocorrelation: Autocorrelation,
}

impl Yin {
    pub fn new(length: usize, shortest: usize, longest: usize) -> Result<Self> {
        require!(
            0 < shortest && shortest < longest && longest < length,
            "periods from {shortest} to {longest} samples do not fit a frame of {length}"
        );
        let autocorrelation = Autocorrelation::new(length, longest);
        Ok(Self { level: level(), length, shortest, longest, autocorrelation })
    }

    /// For each frame, the period of the first trough under `threshold`, or else of the lowest.
    pub fn periods(&self, samples: &[f32], starts: &[i64], threshold: f32) -> Result<Vec<f64>> {
        self.per_frame(samples, starts, &|troughs| {
            let first = troughs.iter().position(|trough| trough.height < threshold);
            first.or_else(|| lowest(troughs)).map_or(self.shortest as f64, |i| troughs[i].period())
        })
    }

    /// What `summary` makes of each frame's troughs, which come in order of period.
    pub(super) fn per_frame<R: Send>(
        &self,
        samples: &[f32],
        starts: &[i64],
        summary: &(dyn Fn(&[Trough]) -> R + Sync),
    ) -> Result<Vec<R>> {
        let work = |(): &mut (), starts: &[i64]| {
            let mut found = Vec::with_capacity(starts.len());
            self.search(samples, starts, &mut |troughs| found.push(summary(troughs)));
            found
        };
        let tasks = starts.chunks(Grid::task_frames(self.autocorrelation.size()));
        Ok(parallel::map(tasks, || (), work)?.into_iter().flatten().collect())
    }

    fn search(&self, samples: &[f32], starts: &[i64], take: &mut dyn FnMut(&[Trough])) {
        vectorize!(self.level, simd => self.search_lanes(simd, samples, starts, take));
    }

    #[inline(always)]
    fn search_lanes<S: Simd>(
        &self,
        simd: S,
        samples: &[f32],
        starts: &[i64],
        take: &mut dyn FnMut(&[Trough]),
    ) {
        let (mut frames, mut scratch) =
            (zeros(simd, self.length), self.autocorrelation.scratch(simd));
        let mut rows = zeros(simd, self.longest + 2);
        let mut troughs: [Vec<Trough>; MAX_LANES] = Default::default();
        for starts in starts.chunks(S::f32s::LEN) {
            read_frames(simd, samples, starts, &mut frames);
            rows.fill(S::f32s::splat(simd, 0.0));
            let sums = &mut rows[..=self.longest];
            self.autocorrelation.add(simd, &frames, |_, row| row, &mut scratch, sums);
            self.normalised_differences(simd, &frames, &mut rows);
            // NaN fails both comparisons, so an end of the range has only one side to pass.
            rows[self.shortest - 1] = S::f32s::splat(simd, f32::NAN);
            rows[self.longest + 1] = rows[self.shortest - 1];
            for lag in self.shortest..=self.longest {
                let [before, here, after] = [&rows[lag - 1], &rows[lag], &rows[lag + 1]];
                let level = if lag == self.shortest { after } else { before };
                let mask = here.simd_lt(*level) & !here.simd_gt(*after);
                for lane in lanes_in(mask.to_bitmask(), starts.len()) {
                    let sides = [before[lane], after[lane]];
                    troughs[lane].push(Trough { height: here[lane], lag: lag as u32, sides });
                }
            }
            for troughs in &mut troughs[..starts.len()] {
                take(troughs);
                troughs.clear();
            }
        }
    }

    /// Replaces the autocorrelation in `rows` by the difference at each lag over its running mean.
    #[inline(always)]
    fn normalised_differences<S: Simd>(&self, simd: S, frames: &[S::f32s], rows: &mut [S::f32s]) {
        let zero = S::f32s::splat(simd, 0.0);
        let (mut unpaired, mut total) = (zero, zero);
        for lag in 1..=self.longest {
            unpaired = frames[lag - 1].mul_add(frames[lag - 1], unpaired);
            // librosa takes nothing off at the first lag, which moves every later mean a little.
            let difference = (rows[0] - rows[lag]) * 2.0 - if lag == 1 { zero } else { unpaired };
            total += difference;
            rows[lag] = difference / total.mul_add(1.0 / lag as f32, f32::MIN_POSITIVE);
        }
    }
}
