//! What the range of a block of samples tells: clipping, and where sound starts.

use crate::vectorize;

const LANES: usize = 16;
/// A sample that lies within this share of the range from the first one has not moved.
const STILL: f32 = 1e-6;

/// The highest and the lowest of samples that are all finite.
pub fn extremes(samples: &[f32]) -> [f32; 2] {
    let (chunks, rest) = samples.as_chunks::<LANES>();
    let (mut high, mut low) = ([f32::NEG_INFINITY; LANES], [f32::INFINITY; LANES]);
    vectorize!(simd => for chunk in chunks {
        for lane in 0..LANES {
            high[lane] = if chunk[lane] > high[lane] { chunk[lane] } else { high[lane] };
            low[lane] = if chunk[lane] < low[lane] { chunk[lane] } else { low[lane] };
        }
    });
    [
        high.iter().chain(rest).copied().fold(f32::NEG_INFINITY, f32::max),
        low.iter().chain(rest).copied().fold(f32::INFINITY, f32::min),
    ]
}

/// The heights of the peak above zero and of the one below it, and how many samples lie within the
/// share `tolerance` of the range from each.
pub fn peaks(samples: &[f32], tolerance: f32) -> ([f32; 2], [usize; 2]) {
    let [high, low] = extremes(samples);
    let margin = tolerance * (high - low);
    let mut counts = [0; 2];
    vectorize!(simd => for &sample in samples {
        counts[0] += usize::from(sample > high - margin);
        counts[1] += usize::from(sample < low + margin);
    });
    ([high, -low], counts)
}

/// The place of the first sample that differs from those before it.
pub fn first_move(samples: &[f32]) -> Option<usize> {
    let [high, low] = extremes(samples);
    samples.iter().position(|sample| (sample - samples[0]).abs() > STILL * (high - low))
}
