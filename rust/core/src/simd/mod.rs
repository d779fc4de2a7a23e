//! Run-time choice of instruction set, and the vector helpers that the kernels share.
//!
//! A kernel is an `#[inline(always)] fn kernel<S: Simd>(simd: S, ..)`, entered through
//! [`vectorize!`](crate::vectorize). Everything it calls with vectors must be inlined too, closures
//! included, or that part is compiled without the instruction set.

mod aligned;
mod maths;
mod rows;
mod transposition;

use std::sync::OnceLock;

pub use aligned::Aligned;
pub use fearless_simd::prelude::*;
pub use fearless_simd::{Level, f32x8, f32x16};
pub use maths::{exp, ln};
pub use rows::{gather, gather_pieces, gather_with, paired_zeros, scatter, zeros};
pub use transposition::transpose;

/// The most lanes of floats that any level has.
pub const MAX_LANES: usize = 16;

/// The native vector of `f32` or `f64`.
pub type Vector<T, S> = <T as SimdFloatElement>::Native<S>;

/// Runs `$body` with `$simd` bound to the token of `$level` (by default [`level()`]).
///
/// Unlike `fearless_simd::dispatch!` it leaves out SSE4.2, which would add a quarter to the build.
#[macro_export]
macro_rules! vectorize {
    ($simd:ident => $body:expr) => {
        $crate::vectorize!($crate::simd::level(), $simd => $body)
    };
    ($level:expr, $simd:ident => $body:expr) => {
        match $level {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Level::Avx512($simd) => $crate::vectorize!(@with $simd, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Level::Avx2($simd) => $crate::vectorize!(@with $simd, $body),
            _ => {
                let $simd = $crate::simd::baseline();
                $crate::vectorize!(@with $simd, $body)
            }
        }
    };
    (@with $simd:ident, $body:expr) => {
        $crate::simd::Simd::vectorize($simd, #[inline(always)] || $body)
    };
}

/// The token that every processor of this architecture supports.
#[cfg(target_arch = "x86_64")]
pub fn baseline() -> fearless_simd::Sse2 {
    Level::baseline().as_sse2().expect("x86-64 includes SSE2")
}

/// The token that every processor of this architecture supports.
#[cfg(target_arch = "aarch64")]
pub fn baseline() -> fearless_simd::Neon {
    Level::baseline().as_neon().expect("AArch64 includes NEON")
}

/// The levels that this processor supports, by name, best first.
pub fn levels() -> Vec<(&'static str, Level)> {
    #[cfg(target_arch = "x86_64")]
    let found = [
        Level::new().as_avx512().map(|token| ("avx512", Level::Avx512(token))),
        Level::new().as_avx2().map(|token| ("avx2", Level::Avx2(token))),
        Some(("sse2", Level::Sse2(baseline()))),
    ];
    #[cfg(target_arch = "aarch64")]
    let found = [Some(("neon", Level::Neon(baseline())))];
    found.into_iter().flatten().collect()
}

/// The level in use and its name: the one that `VOXTRACE_SIMD` names if supported, else the best.
pub fn named_level() -> (&'static str, Level) {
    static CHOSEN: OnceLock<(&str, Level)> = OnceLock::new();
    *CHOSEN.get_or_init(|| {
        let (levels, wanted) = (levels(), std::env::var("VOXTRACE_SIMD").unwrap_or_default());
        *levels.iter().find(|(name, _)| *name == wanted).unwrap_or(&levels[0])
    })
}

/// The level in use.
pub fn level() -> Level {
    named_level().1
}

/// Loads one native vector from `values[at..]`.
#[inline(always)]
pub fn load<S: Simd>(simd: S, values: &[f32], at: usize) -> S::f32s {
    S::f32s::from_slice(simd, &values[at..at + S::f32s::LEN])
}

/// Stores one native vector at `values[at..]`.
#[inline(always)]
pub fn store<S: Simd>(vector: S::f32s, values: &mut [f32], at: usize) {
    vector.store_slice(&mut values[at..at + S::f32s::LEN]);
}

/// Loads vector number `index` of `values`.
#[inline(always)]
pub fn get<T: SimdFloatElement, S: Simd>(simd: S, values: &[T], index: usize) -> Vector<T, S> {
    let lanes = Vector::<T, S>::LEN;
    Vector::<T, S>::from_slice(simd, &values[index * lanes..][..lanes])
}

/// Stores vector number `index` of `values`.
#[inline(always)]
pub fn put<S: Simd, V: SimdBase<S>>(vector: V, values: &mut [V::Element], index: usize) {
    vector.store_slice(&mut values[index * V::LEN..][..V::LEN]);
}

/// Asks for `values` to be brought into the cache while other work goes on.
#[inline(always)]
pub fn prefetch(values: &[f32]) {
    #[cfg(target_arch = "x86_64")]
    for line in values.chunks(aligned::CACHE_LINE_BYTES / size_of::<f32>()) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 processor has this instruction, and it changes no memory.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(line.as_ptr().cast()) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = values;
}

/// Whether the instruction set has 32 vector registers, not 16.
#[inline(always)]
pub fn many_registers<S: Simd>(_: S) -> bool {
    S::f32s::LEN == 16 || cfg!(target_arch = "aarch64")
}

/// Whether every value lies within `limit` of zero. NaN does not.
pub fn bounded<T: SimdFloatElement>(values: &[T], limit: T) -> bool {
    vectorize!(simd => all_within(simd, values, limit))
}

#[inline(always)]
fn all_within<T: SimdFloatElement, S: Simd>(simd: S, values: &[T], limit: T) -> bool {
    let (lanes, limit) = (Vector::<T, S>::LEN, Vector::<T, S>::splat(simd, limit));
    let (groups, mut within) = (values.chunks_exact(2 * lanes), limit.simd_eq(limit));
    for &value in groups.remainder() {
        within &= Vector::<T, S>::splat(simd, value).abs().simd_le(limit);
    }
    for group in groups {
        within &=
            get(simd, group, 0).abs().simd_le(limit) & get(simd, group, 1).abs().simd_le(limit);
    }
    within.all_true()
}
