//! Moves pieces of a signal into and out of SIMD lanes.
//!
//! A *row* is a vector that holds the same position of several pieces, one piece in each lane.

use fearless_simd::prelude::*;

use super::transposition::transpose_square;
use super::{Aligned, MAX_LANES, load, store};

/// The values for each lane.
type Pieces<'a> = [&'a [f32]; MAX_LANES];

/// `count` rows of zeros.
#[inline(always)]
pub fn zeros<S: Simd>(simd: S, count: usize) -> Vec<S::f32s> {
    vec![S::f32s::splat(simd, 0.0); count]
}

/// Like [`zeros`], for rows that are read in pairs: no pair straddles two cache lines.
#[inline(always)]
pub fn paired_zeros<S: Simd>(simd: S, count: usize) -> Aligned<S::f32s> {
    Aligned::filled(count, S::f32s::splat(simd, 0.0))
}

/// Sets lane `l` of `rows[i]` to `values[starts[l] + i]`.
///
/// It reads whole vectors, so `values` needs up to [`MAX_LANES`] spare values after each piece.
#[inline(always)]
pub fn gather<S: Simd>(simd: S, values: &[f32], starts: &[usize; MAX_LANES], rows: &mut [S::f32s]) {
    gather_pieces(simd, pieces_from::<S>(values, starts), rows);
}

#[inline(always)]
fn pieces_from<'a, S: Simd>(values: &'a [f32], starts: &[usize; MAX_LANES]) -> Pieces<'a> {
    let mut pieces = [values; MAX_LANES];
    for lane in 0..S::f32s::LEN {
        pieces[lane] = &values[starts[lane]..];
    }
    pieces
}

/// Like [`gather`], for pieces that lie anywhere.
#[inline(always)]
pub fn gather_pieces<S: Simd>(simd: S, pieces: Pieces, rows: &mut [S::f32s]) {
    let lanes = S::f32s::LEN;
    gather_squares(
        simd,
        pieces,
        rows.len(),
        #[inline(always)]
        |at, square| match rows.get_mut(at..at + lanes) {
            Some(whole) => whole.copy_from_slice(&square[..lanes]),
            None => {
                let last = *square;
                rows[at..].iter_mut().zip(last).for_each(|(row, value)| *row = value);
            }
        },
    );
}

/// Like [`gather`], but hands each of `count` rows to `put(i, row)`.
#[inline(always)]
pub fn gather_with<S: Simd>(
    simd: S,
    values: &[f32],
    starts: &[usize; MAX_LANES],
    count: usize,
    mut put: impl FnMut(usize, S::f32s),
) {
    gather_squares(
        simd,
        pieces_from::<S>(values, starts),
        count,
        #[inline(always)]
        |at, square| {
            for i in 0..S::f32s::LEN {
                if at + i < count {
                    put(at + i, square[i]);
                }
            }
        },
    );
}

/// Like [`gather_with`], but hands over as many rows at a time as there are lanes, from row `at`
/// on. The last of them may lie past `count`.
#[inline(always)]
fn gather_squares<S: Simd>(
    simd: S,
    mut pieces: Pieces,
    count: usize,
    mut put: impl FnMut(usize, &[S::f32s; MAX_LANES]),
) {
    let (lanes, squares) = (S::f32s::LEN, count.div_ceil(S::f32s::LEN));
    // Pieces of one length need one check of bounds for a square, not one for each lane.
    for lane in 0..lanes {
        pieces[lane] = &pieces[lane][..squares * lanes];
    }
    let mut square = [S::f32s::splat(simd, 0.0); MAX_LANES];
    for at in (0..squares).map(|number| number * lanes) {
        for lane in 0..lanes {
            square[lane] = load(simd, pieces[lane], at);
        }
        transpose_square(&mut square);
        put(at, &square);
    }
}

/// Writes lane `l` of `rows[i]` to `out[l * stride + i]`, as far as `out` reaches.
#[inline(always)]
pub fn scatter<S: Simd>(simd: S, rows: &[S::f32s], stride: usize, out: &mut [f32]) {
    let lanes = S::f32s::LEN;
    let mut square = [S::f32s::splat(simd, 0.0); MAX_LANES];
    for (index, rows) in rows.chunks(lanes).enumerate() {
        for i in 0..lanes {
            square[i] = rows[i.min(rows.len() - 1)];
        }
        transpose_square(&mut square);
        let at = index * lanes;
        if rows.len() == lanes && (lanes - 1) * stride + at + lanes <= out.len() {
            for lane in 0..lanes {
                store::<S>(square[lane], out, lane * stride + at);
            }
        } else {
            let pieces = square;
            for (piece, out) in pieces[..lanes].iter().zip(out.chunks_mut(stride)) {
                let out = out.get_mut(at..).unwrap_or_default();
                let count = rows.len().min(out.len());
                out[..count].copy_from_slice(&piece.as_slice()[..count]);
            }
        }
    }
}
