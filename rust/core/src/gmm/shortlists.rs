//! The components that can matter to each block of frames, while a model changes gradually.

use super::block::{BLOCK, Block};
use super::real::Real;
use crate::simd::*;

/// A component stays on a block's list if one of its frames scores it within this many nats of the
/// best. That is a posterior of 1.5e-8, under what the sums keep, so it has room to come nearer.
const MARGIN: f64 = 18.0;
/// For k-means, it is within this factor of the least squared distance.
const DISTANCE_FACTOR: f64 = 1.4;

/// For each block of frames, the numbers of its components in rising order.
#[derive(Default)]
pub struct Shortlists(pub(super) Vec<Vec<u32>>);

impl<T: Real> Block<T> {
    /// Replaces `list` by the components that are near any frame, from the scores of all.
    #[inline(always)]
    pub(super) fn shortlist<S: Simd>(&self, simd: S, hard: bool, list: &mut Vec<u32>) {
        let mut least = [-T::LOWEST; BLOCK];
        for (least, &top) in least.iter_mut().zip(&self.top[..self.frames]) {
            *least = T::of(if hard { top.into() * DISTANCE_FACTOR } else { top.into() - MARGIN });
        }
        list.clear();
        for (k, row) in self.scores.as_chunks::<BLOCK>().0.iter().enumerate() {
            let mut near = 0;
            for v in 0..BLOCK / Vector::<T, S>::LEN {
                near |= get(simd, row, v).simd_ge(get(simd, &least, v)).to_bitmask();
            }
            if near != 0 {
                list.push(k as u32);
            }
        }
    }
}
