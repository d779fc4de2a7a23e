//! Our matrix product, which is gemm's microkernels in fixed blocks, beside gemm's and ndarray's,
//! at the shapes that voxtrace multiplies.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, ShapeBuilder, linalg, s};
use voxtrace_core::kernel;

use crate::timing::{noise, race};
use crate::whole::gemm as by_gemm;

type Multiply = fn(ArrayView2<f32>, ArrayView2<f32>, ArrayViewMut2<f32>);

/// Which factor, if any, is the transpose of a matrix in row order.
#[derive(PartialEq)]
enum Transposed {
    Neither,
    Left,
    Right,
}

/// The use, its rows, terms and columns, and its layout.
const PRODUCTS: [(&str, [usize; 3], Transposed); 13] = [
    ("band levels", [1000, 257, 6], Transposed::Neither),
    ("filter bank", [1000, 257, 28], Transposed::Neither),
    ("filter bank", [1000, 257, 56], Transposed::Neither),
    ("cepstra", [1000, 28, 18], Transposed::Right),
    ("network, hidden layer", [240, 192, 192], Transposed::Neither),
    ("network, hidden layer", [1024, 192, 192], Transposed::Neither),
    ("network, last layer", [240, 192, 5], Transposed::Neither),
    ("network, gradient", [192, 1024, 192], Transposed::Left),
    ("NAP, onto the directions", [1, 17_664, 60], Transposed::Right),
    ("NAP, onto the directions", [3, 17_664, 60], Transposed::Right),
    ("NAP, and back", [3, 60, 17_664], Transposed::Neither),
    ("NAP, a corpus", [530, 39_936, 40], Transposed::Right),
    ("kernel of two sets", [265, 39_936, 265], Transposed::Right),
];
/// The rows and terms of Gram matrices: of NAP's directions, and of a corpus's supervectors.
const GRAMS: [(usize, usize); 2] = [(60, 17_664), (530, 39_936)];
/// Neither library has a symmetric product. Each gets the best of these heights of bands that end
/// at the diagonal.
const BAND_ROWS: [usize; 3] = [64, 128, 192];

fn ours(a: ArrayView2<f32>, b: ArrayView2<f32>, out: ArrayViewMut2<f32>) {
    kernel::product(a, b, out).expect("the shapes fit");
}

fn by_ndarray(a: ArrayView2<f32>, b: ArrayView2<f32>, mut out: ArrayViewMut2<f32>) {
    linalg::general_mat_mul(1.0, &a, &b, 0.0, &mut out);
}

fn matrix(rows: usize, columns: usize, transposed: bool) -> Array2<f32> {
    Array2::from_shape_vec((rows, columns).set_f(transposed), noise(rows * columns))
        .expect("one value for each place")
}

fn shaped(values: &mut [f32], rows: usize) -> ArrayViewMut2<'_, f32> {
    ArrayViewMut2::from_shape((rows, values.len() / rows), values).expect("whole rows")
}

/// Whether the first row of the product has the same bits alone as among the others.
fn row_stands_alone(multiply: Multiply, a: ArrayView2<f32>, b: ArrayView2<f32>) -> bool {
    let [alone, batch] = [1, a.nrows()].map(|rows| {
        let mut out = Array2::zeros((rows, b.ncols()));
        multiply(a.slice(s![..rows, ..]), b, out.view_mut());
        out
    });
    alone.row(0) == batch.row(0)
}

fn banded_gram(multiply: Multiply, a: ArrayView2<f32>, band: usize, mut out: ArrayViewMut2<f32>) {
    for start in (0..a.nrows()).step_by(band) {
        let end = a.nrows().min(start + band);
        let (rows, earlier) = (a.slice(s![start..end, ..]), a.slice(s![..end, ..]));
        multiply(rows, earlier.t(), out.slice_mut(s![start..end, ..end]));
    }
    for row in 0..a.nrows() {
        (0..row).for_each(|column| out[[column, row]] = out[[row, column]]);
    }
}

pub fn compare() {
    println!("| product | rows x terms x columns | ours, µs | gemm, µs | ndarray, µs |");
    println!("|---|---|--:|--:|--:|");
    for (name, [rows, terms, columns], transposed) in PRODUCTS {
        let a = matrix(rows, terms, transposed == Transposed::Left);
        let b = matrix(terms, columns, transposed == Transposed::Right);
        let (a, b) = (a.view(), b.view());
        let run = |multiply: Multiply| move |out: &mut [f32]| multiply(a, b, shaped(out, rows));
        let [our_time, gemm_time, ndarray_time] =
            race(rows * columns, [&mut run(ours), &mut run(by_gemm), &mut run(by_ndarray)]);
        let cell = |multiply, time: f64| {
            let mark = if row_stands_alone(multiply, a, b) { "" } else { " †" };
            format!("{time:.0}{mark}")
        };
        let (gemm, ndarray) = (cell(by_gemm, gemm_time), cell(by_ndarray, ndarray_time));
        println!("| {name} | {rows} x {terms} x {columns} | {our_time:.0} | {gemm} | {ndarray} |");
    }
    for (rows, terms) in GRAMS {
        let a = matrix(rows, terms, false);
        let a = a.view();
        let mut least = [f64::INFINITY; 3];
        for band in BAND_ROWS {
            let mut ours = |out: &mut [f32]| kernel::gram(a, shaped(out, rows)).expect("a square");
            let run = |multiply: Multiply| {
                move |out: &mut [f32]| banded_gram(multiply, a, band, shaped(out, rows))
            };
            let times = race(rows * rows, [&mut ours, &mut run(by_gemm), &mut run(by_ndarray)]);
            least = std::array::from_fn(|i| least[i].min(times[i]));
        }
        let [ours, gemm, ndarray] = least;
        println!("| Gram | {rows} x {terms} x {rows} | {ours:.0} | {gemm:.0} | {ndarray:.0} |");
    }
    println!("\n† A row alone gets other bits than in a batch.\n");
}
