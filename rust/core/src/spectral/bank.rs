//! Filter banks and the logarithm.

use ndarray::{Array2, ArrayView1, ArrayView2, s};

use crate::simd::{Select, Simd, SimdBase, SimdFloat, ln};

/// The weights of triangular filters, as a dense matrix with one filter in each row.
///
/// Filter `i` rises from `edges[i]` to 1 at `edges[i + 1]` and falls to `edges[i + 2]`. `bins` are
/// the positions of the spectrum's bins on the scale of the edges, be it hertz or mel.
pub fn triangles(edges: &[f64], bins: &[f64]) -> Array2<f32> {
    let weight = |edge: &[f64], x: f64| match x {
        _ if x < edge[0] || x >= edge[2] => 0.0,
        _ if x < edge[1] => (x - edge[0]) / (edge[1] - edge[0]),
        _ => (edge[2] - x) / (edge[2] - edge[1]),
    };
    let shape = (edges.windows(3).len(), bins.len());
    Array2::from_shape_fn(shape, |(filter, bin)| weight(&edges[filter..], bins[bin]) as f32)
}

/// A matrix that skips the zeros at both ends of each row: mel filters, or a DCT.
pub struct FilterBank {
    inputs: usize,
    /// Each filter's first input, and its weights.
    filters: Vec<(usize, Vec<f32>)>,
}

impl FilterBank {
    /// From a dense matrix with one filter in each row.
    pub fn new(weights: ArrayView2<f32>) -> Self {
        let trim = |row: ArrayView1<f32>| {
            let end = row.iter().rposition(|&weight| weight != 0.0).map_or(0, |last| last + 1);
            let first = row.iter().position(|&weight| weight != 0.0).unwrap_or(0);
            (first, row.slice(s![first..end]).to_vec())
        };
        Self { inputs: weights.ncols(), filters: weights.outer_iter().map(trim).collect() }
    }

    pub fn inputs(&self) -> usize {
        self.inputs
    }

    pub fn outputs(&self) -> usize {
        self.filters.len()
    }

    /// Writes one row of `out` for each filter.
    #[inline(always)]
    pub fn apply<S: Simd>(&self, simd: S, rows: &[S::f32s], out: &mut [S::f32s]) {
        for ((first, weights), out) in self.filters.iter().zip(out) {
            let (row_pairs, last_row) = rows[*first..][..weights.len()].as_chunks::<2>();
            let (weight_pairs, last_weight) = weights.as_chunks::<2>();
            let mut sums = [S::f32s::splat(simd, 0.0); 2];
            for (rows, weights) in row_pairs.iter().zip(weight_pairs) {
                sums = [rows[0].mul_add(weights[0], sums[0]), rows[1].mul_add(weights[1], sums[1])];
            }
            if let ([row], [weight]) = (last_row, last_weight) {
                sums[0] = row.mul_add(*weight, sums[0]);
            }
            *out = sums[0] + sums[1];
        }
    }
}

/// The natural logarithm of powers.
#[derive(Debug, Clone, Copy)]
pub struct Logarithm {
    /// Smaller powers are raised to this.
    pub floor: f32,
    /// A power of exactly zero is taken as this, if it is above the floor.
    pub silence: f32,
}

impl Logarithm {
    #[inline(always)]
    pub fn apply<S: Simd>(self, simd: S, rows: &mut [S::f32s]) {
        for row in rows {
            let power = row.simd_eq(0.0).select(S::f32s::splat(simd, self.silence), *row);
            *row = ln(simd, power.max(self.floor.max(f32::MIN_POSITIVE)));
        }
    }
}
