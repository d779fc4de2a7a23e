//! Times our FFT and matrix product beside the crates that could replace them: `make bench-kernels`.

mod products;
mod timing;
mod transforms;
mod whole;

use voxtrace_core::{parallel, simd};

fn main() {
    let level = simd::named_level().0;
    let fair = cfg!(feature = "avx512") || level != "avx512";
    assert!(fair, "the libraries stop at AVX2: set VOXTRACE_SIMD=avx2, or the feature avx512");
    parallel::set_threads(1);
    println!("One thread, {level}.\n");
    transforms::compare();
    products::compare();
}
