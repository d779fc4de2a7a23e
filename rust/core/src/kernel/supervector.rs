//! Supervectors, and what is left of them without each speaker's mean.

use ndarray::{ArrayView2, ArrayViewMut2};

use crate::layout::{row_major, row_major_mut};
use crate::{Result, parallel, require, vectorize};

/// A component with no more weight than this, frames and relevance together, keeps its mean.
const MIN_WEIGHT: f64 = 1e-30;

/// The MAP offsets of the means, `first / (count + relevance)`, times `scale`.
pub fn supervector(
    counts: &[f64],
    first: ArrayView2<f64>,
    scale: ArrayView2<f32>,
    relevance: f64,
) -> Result<Vec<f32>> {
    let (components, dimensions) = scale.dim();
    let fits = dimensions > 0 && counts.len() == components && first.dim() == scale.dim();
    require!(fits, "the statistics come from a mixture of another shape");
    let (first, mut offsets) = (row_major(first)?, row_major(scale)?.to_vec());
    vectorize!(simd => {
        let rows = offsets.chunks_mut(dimensions).zip(first.chunks(dimensions));
        for ((row, first), count) in rows.zip(counts) {
            let share = if count + relevance > MIN_WEIGHT { (count + relevance).recip() } else { 0.0 };
            row.iter_mut().zip(first).for_each(|(x, sum)| *x *= (sum * share) as f32);
        }
    });
    Ok(offsets)
}

/// Writes each row less the mean of the rows in its group. Groups are numbered from zero.
pub fn subtract_group_means(
    rows: ArrayView2<f32>,
    groups: &[usize],
    out: ArrayViewMut2<f32>,
) -> Result<()> {
    let (count, width) = rows.dim();
    require!(width > 0 && out.dim() == rows.dim(), "the result does not fit the rows");
    require!(
        groups.len() == count && groups.iter().all(|&g| g < count),
        "each row needs one group"
    );
    let (rows, out) = (row_major(rows)?, row_major_mut(out)?);
    let mut members: Vec<Vec<_>> = groups.iter().map(|_| Vec::new()).collect();
    for (pair, &group) in rows.chunks(width).zip(out.chunks_mut(width)).zip(groups) {
        members[group].push(pair);
    }
    members.retain(|group| !group.is_empty());
    let work = |mean: &mut Vec<f64>, group: Vec<(&[f32], &mut [f32])>| {
        vectorize!(simd => {
            mean.fill(0.0);
            for (row, _) in &group {
                mean.iter_mut().zip(*row).for_each(|(sum, &x)| *sum += f64::from(x));
            }
            mean.iter_mut().for_each(|sum| *sum /= group.len() as f64);
            for (row, out) in group {
                for ((out, &x), mean) in out.iter_mut().zip(row).zip(&*mean) {
                    *out = (f64::from(x) - mean) as f32;
                }
            }
        });
    };
    parallel::for_each(members.into_iter(), || vec![0.0; width], work)
}
