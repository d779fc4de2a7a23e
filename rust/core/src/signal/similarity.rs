//! Finds where a signal best resembles a short piece of itself.

use super::read_padded;
use crate::simd::{Select, Simd, SimdBase, SimdFloat, load, store};

/// Vectors of candidates, and template samples, in registers at once: 15 of AVX2's 16.
const SUMS: usize = 10;
const FACTORS: usize = 4;
/// The piece's length is a multiple of this, so that its energy is a sum of whole boxes.
const BOX: usize = 16;

/// A search over a fixed number of candidate positions, with one candidate in each lane.
pub struct Search {
    length: usize,
    candidates: usize,
    template: Vec<f32>,
    region: Vec<f32>,
    squares: Vec<f32>,
    boxes: Vec<f32>,
    products: Vec<f32>,
}

impl Search {
    /// A piece is rounded up by less than this many samples.
    pub const OVERREACH: usize = 2 * BOX;

    /// Compares pieces of at least `length` samples.
    pub fn new(length: usize, candidates: usize) -> Self {
        let length = length.max(1).next_multiple_of(BOX);
        let template = vec![0.0; length.next_multiple_of(FACTORS * BOX)];
        let products = vec![0.0; candidates.next_multiple_of(SUMS * BOX)];
        let region = vec![0.0; products.len() + template.len() + 2 * BOX];
        let (squares, boxes) = (region.clone(), region.clone());
        Self { length, candidates, template, region, squares, boxes, products }
    }

    /// The position from `first` on whose normalised correlation with the piece at `piece`, summed
    /// over the channels, is highest. In silence it is the middle candidate.
    #[inline(always)]
    pub fn best<S: Simd>(
        &mut self,
        simd: S,
        channels: &[&[f32]],
        piece: usize,
        first: usize,
    ) -> usize {
        self.products.fill(0.0);
        self.squares.fill(0.0);
        for channel in channels {
            read_padded(channel, piece as isize, &mut self.template[..self.length]);
            read_padded(channel, first as isize, &mut self.region[..self.candidates + self.length]);
            self.squares.iter_mut().zip(&self.region).for_each(|(sum, x)| *sum += x * x);
            self.correlate(simd);
        }
        let lanes = S::f32s::LEN;
        let needed = self.candidates + self.length;
        for at in (0..needed + lanes).step_by(lanes) {
            store::<S>(comb(simd, &self.squares[at..], 1, 4), &mut self.boxes, at);
        }
        for at in (0..needed).step_by(lanes) {
            store::<S>(comb(simd, &self.boxes[at..], 4, BOX / 4), &mut self.squares, at);
        }
        let mut offsets = S::f32s::from_fn(simd, |lane| lane as f32);
        let (mut best, mut best_offsets) = (S::f32s::splat(simd, f32::MIN), offsets);
        for at in (0..self.candidates).step_by(lanes) {
            let energy = comb(simd, &self.squares[at..], BOX, self.length / BOX);
            let score = load(simd, &self.products, at) / (energy + f32::MIN_POSITIVE).sqrt();
            let better = score.simd_gt(best) & offsets.simd_lt(self.candidates as f32);
            (best, best_offsets) =
                (better.select(score, best), better.select(offsets, best_offsets));
            offsets += lanes as f32;
        }
        let top = best.reduce_max();
        let offset = best.simd_eq(top).select(best_offsets, offsets).reduce_min() as usize;
        first + if top == 0.0 { self.candidates / 2 } else { offset }
    }

    /// Adds the template's product with every candidate to `products`.
    #[inline(always)]
    fn correlate<S: Simd>(&mut self, simd: S) {
        let lanes = S::f32s::LEN;
        for at in (0..self.candidates).step_by(SUMS * lanes) {
            let mut sums = [S::f32s::splat(simd, 0.0); SUMS];
            for (index, template) in self.template.chunks_exact(FACTORS * lanes).enumerate() {
                let region =
                    &self.region[at + index * FACTORS * lanes..][..(SUMS + FACTORS) * lanes];
                // Template samples one vector apart meet the same loads, one sum further on.
                for shift in 0..lanes {
                    for i in 0..SUMS + FACTORS - 1 {
                        let x = load(simd, region, shift + i * lanes);
                        for factor in 0..FACTORS {
                            if i >= factor && i - factor < SUMS {
                                let weight = template[shift + factor * lanes];
                                sums[i - factor] = x.mul_add(weight, sums[i - factor]);
                            }
                        }
                    }
                }
            }
            for (i, &sum) in sums.iter().enumerate() {
                let at = at + i * lanes;
                store::<S>(sum + load(simd, &self.products, at), &mut self.products, at);
            }
        }
    }
}

/// The sum of `count` vectors that start `stride` values apart.
#[inline(always)]
fn comb<S: Simd>(simd: S, values: &[f32], stride: usize, count: usize) -> S::f32s {
    let mut sum = load(simd, values, 0);
    for i in 1..count {
        sum += load(simd, values, i * stride);
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{signal::noise, simd::levels, vectorize};

    #[test]
    fn agrees_with_a_plain_search_at_every_level() {
        let samples = noise(6000);
        let channels: Vec<_> = samples.chunks(3000).collect();
        for (length, candidates) in [(16, 1), (64, 7), (128, 160), (128, 293), (368, 801)] {
            let dot = |a: usize, b: usize| -> f64 {
                let pairs = channels.iter().flat_map(|x| x[a..a + length].iter().zip(&x[b..]));
                pairs.map(|(&x, &y)| f64::from(x) * f64::from(y)).sum()
            };
            let score = |at| dot(5, at) / dot(at, at).sqrt();
            let expected = (900..900 + candidates).max_by(|&a, &b| score(a).total_cmp(&score(b)));
            for (name, level) in levels() {
                let mut search = Search::new(length, candidates);
                let found = vectorize!(level, simd => search.best(simd, &channels, 5, 900));
                assert_eq!(Some(found), expected, "{name}: {length} x {candidates}");
            }
        }
    }
}
