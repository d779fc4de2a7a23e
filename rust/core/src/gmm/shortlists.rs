//! The components that can matter to each block of frames, while a model changes gradually.

use super::block::{BLOCK, Block, ones};
use super::real::Real;
use crate::simd::*;
use crate::{Result, require};

const WORD_BITS: usize = u64::BITS as usize;

/// For each block of frames, one bit for each component.
pub struct Shortlists {
    pub(super) shape: (usize, usize),
    pub(super) lists: Vec<u64>,
    pub(super) reach: f64,
}

impl Shortlists {
    /// Lists of every component. One stays on a list while a frame scores it within `reach` of
    /// the best: in nats or, for k-means, as a factor on the squared distance.
    pub fn new(frames: usize, components: usize, reach: f64) -> Result<Self> {
        require!(reach >= 1.0 && reach.is_finite(), "the reach of a shortlist must be at least 1");
        let lists = as_bits(&vec![true; components]).repeat(frames.div_ceil(BLOCK));
        Ok(Self { shape: (frames, components), lists, reach })
    }
}

pub(super) fn as_bits(flags: &[bool]) -> Vec<u64> {
    let word = |flags: &[bool]| flags.iter().rfold(0, |word, &flag| word << 1 | u64::from(flag));
    flags.chunks(WORD_BITS).map(word).collect()
}

impl<T: Real> Block<T> {
    /// Chooses the components that are on `list` or have `moved`.
    pub(super) fn choose(&mut self, list: &[u64], moved: &[u64]) {
        self.chosen.clear();
        for (word, (listed, moved)) in list.iter().zip(moved).enumerate() {
            self.chosen.extend(ones(listed | moved).map(|bit| (word * WORD_BITS + bit) as u32));
        }
    }

    /// Drops the scored components that are near no frame, and makes `list` of the rest.
    #[inline(always)]
    pub(super) fn shortlist<S: Simd>(&mut self, simd: S, hard: bool, reach: f64, list: &mut [u64]) {
        let mut least = [-T::LOWEST; BLOCK];
        for (least, &top) in least.iter_mut().zip(&self.top[..self.frames]) {
            *least = T::of(if hard { top.into() * reach } else { top.into() - reach });
        }
        list.fill(0);
        let (scores, mut kept) = (self.scores.as_chunks_mut::<BLOCK>().0, 0);
        for row in 0..self.chosen.len() {
            let mut near = 0;
            for v in 0..BLOCK / Vector::<T, S>::LEN {
                near |= get(simd, &scores[row], v).simd_ge(get(simd, &least, v)).to_bitmask();
            }
            if near != 0 {
                let k = self.chosen[row];
                list[k as usize / WORD_BITS] |= 1 << (k as usize % WORD_BITS);
                (self.chosen[kept], scores[kept]) = (k, scores[row]);
                kept += 1;
            }
        }
        self.chosen.truncate(kept);
    }
}
