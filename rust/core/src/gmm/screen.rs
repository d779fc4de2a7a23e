//! Rules out, in 16-bit arithmetic, the frames that a new centre cannot come nearer to.
//!
//! Frames are clamped to a box and rounded to a grid. Clamping lengthens no distance, and rounding
//! changes one by at most the diagonal of a cell, so no frame that matters is ever ruled out.

use fearless_simd::SimdIntWiden;

use super::block::BLOCK;
use super::real::Real;
use crate::simd::*;
use crate::vectorize;

/// Centres that are screened together.
pub const CENTRES: usize = 4;
/// The most that the squared length of a rounded frame can be, so that every sum fits in `i32`.
const MAX_SQUARE: f64 = (1 << 29) as f64;
/// The box ends this many times the frames' RMS distance from their mean, whatever the outliers.
const BOX_RADII: f64 = 4.0;

pub struct Screen {
    /// By block, pair of dimensions and frame: the two coordinates, in the halves of one number.
    codes: Aligned<i32>,
    pairs: usize,
    /// Each frame's squared length on the grid.
    squares: Vec<i32>,
    /// For each frame x, the least x.c - c.c / 2 of a centre c that may be within its radius.
    limits: Aligned<i32>,
    steps_per_unit: f64,
    cell_diagonal: f64,
}

impl Screen {
    /// Until a frame is given a radius, nothing passes for it.
    pub fn new<T: Real>(frames: &[T], dimensions: usize) -> Self {
        let (count, pairs) = (frames.len() / dimensions, dimensions.div_ceil(2));
        let (mean, edge) = enclosing_box(frames, dimensions);
        let most = (MAX_SQUARE / dimensions as f64).sqrt().floor();
        let steps_per_unit = most / edge.max(f64::MIN_POSITIVE * most);
        let mut codes = Aligned::zeros(count.next_multiple_of(BLOCK) * pairs);
        let (mut squares, mut rounded) = (vec![0; count], vec![0i32; 2 * pairs]);
        vectorize!(simd => for (f, frame) in frames.chunks(dimensions).enumerate() {
            for ((code, &x), mean) in rounded.iter_mut().zip(frame).zip(&mean) {
                let steps = (x.into() - mean) * steps_per_unit;
                *code = steps.clamp(-most, most).round_ties_even() as i32;
            }
            squares[f] = rounded.iter().map(|code| code * code).sum();
            for (pair, [low, high]) in rounded.as_chunks().0.iter().enumerate() {
                codes[place(f, pair, pairs)] = (high << 16) | (low & 0xffff);
            }
        });
        let mut limits = Aligned::zeros(count.next_multiple_of(BLOCK));
        limits.fill(i32::MAX);
        let cell_diagonal = (dimensions as f64).sqrt();
        Self { codes, pairs, squares, limits, steps_per_unit, cell_diagonal }
    }

    /// From now on, a centre must pass for `frame` only if it is under this squared `distance`.
    #[inline(always)]
    pub fn set_radius(&mut self, frame: usize, distance: f64) {
        let radius = distance.sqrt() * self.steps_per_unit + self.cell_diagonal;
        let limit = (f64::from(self.squares[frame]) - radius * radius) / 2.0 - 1.0;
        self.limits[frame] = if distance > 0.0 { limit as i32 } else { i32::MAX };
    }

    /// Up to `CENTRES` of the frames, as centres for `passing`. The last fills any empty places.
    pub fn centres(&self, frames: &[usize]) -> Centres {
        let frames: [usize; CENTRES] = std::array::from_fn(|i| frames[i.min(frames.len() - 1)]);
        let codes = |pair| frames.map(|f| self.codes[place(f, pair, self.pairs)]);
        Centres {
            codes: (0..self.pairs).map(codes).collect(),
            half_squares: frames.map(|f| self.squares[f] / 2),
        }
    }

    /// For each centre, one bit for each frame of `block` whose radius it may be within.
    #[inline(always)]
    pub fn passing<S: Simd>(&self, simd: S, block: usize, centres: &Centres) -> [u64; CENTRES] {
        match many_registers(simd) {
            true => self.passing_by::<S, 4>(simd, block, centres),
            false => self.passing_by::<S, 2>(simd, block, centres),
        }
    }

    /// Keeps the sums of `V` vectors of frames in registers.
    #[inline(always)]
    fn passing_by<S: Simd, const V: usize>(
        &self,
        simd: S,
        block: usize,
        centres: &Centres,
    ) -> [u64; CENTRES] {
        let columns = &self.codes.as_chunks::<BLOCK>().0[block * self.pairs..][..self.pairs];
        let (limits, lanes) = (&self.limits.as_chunks::<BLOCK>().0[block], S::i32s::LEN);
        let mut masks = [0; CENTRES];
        for first in (0..BLOCK / (V * lanes)).map(|group| group * V * lanes) {
            let mut sums = [[S::i32s::splat(simd, 0); V]; CENTRES];
            for (column, codes) in columns.iter().zip(&centres.codes) {
                for c in 0..CENTRES {
                    let centre: S::i16s = S::i32s::splat(simd, codes[c]).bitcast();
                    for v in 0..V {
                        let x = S::i32s::from_slice(simd, &column[first + v * lanes..][..lanes]);
                        sums[c][v] += centre.pairwise_dot_product(x.bitcast::<S::i16s>());
                    }
                }
            }
            for c in 0..CENTRES {
                for v in 0..V {
                    let at = first + v * lanes;
                    let limit = S::i32s::from_slice(simd, &limits[at..][..lanes]);
                    let passes = (sums[c][v] - centres.half_squares[c]).simd_gt(limit);
                    masks[c] |= passes.to_bitmask() << at;
                }
            }
        }
        masks
    }
}

pub struct Centres {
    /// By pair of dimensions.
    codes: Vec<[i32; CENTRES]>,
    half_squares: [i32; CENTRES],
}

#[inline(always)]
fn place(frame: usize, pair: usize, pairs: usize) -> usize {
    (frame / BLOCK * pairs + pair) * BLOCK + frame % BLOCK
}

/// The middle of the box, and the distance from there to its sides.
fn enclosing_box<T: Real>(frames: &[T], dimensions: usize) -> (Vec<f64>, f64) {
    let count = (frames.len() / dimensions) as f64;
    let [mut mean, mut squares, mut peaks] = [(); 3].map(|()| vec![0.0f64; dimensions]);
    for frame in frames.chunks(dimensions) {
        mean.iter_mut().zip(frame).for_each(|(sum, &x)| *sum += x.into());
    }
    mean.iter_mut().for_each(|sum| *sum /= count);
    for frame in frames.chunks(dimensions) {
        for d in 0..dimensions {
            let square = (frame[d].into() - mean[d]).powi(2);
            squares[d] += square;
            peaks[d] = peaks[d].max(square);
        }
    }
    let radius = (squares.iter().sum::<f64>() / count).sqrt();
    (mean, peaks.into_iter().fold(0.0, f64::max).sqrt().min(BOX_RADII * radius))
}
