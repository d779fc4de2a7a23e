//! Our FFT beside realfft's, in its two uses. Both sides read and write plain arrays, so ours pays
//! for moving signals into lanes and out again.

use realfft::RealFftPlanner;
use realfft::num_complex::Complex32;
use voxtrace_core::signal::fft::Fft;
use voxtrace_core::simd::{MAX_LANES, Simd, SimdBase, gather_with, scatter, zeros};
use voxtrace_core::spectral::{Analysis, Conditioning, Features};
use voxtrace_core::vectorize;

use crate::timing::{noise, race};

/// The use, and its frame length, hop and transform size in samples.
const SPECTRA: [(&str, [usize; 3]); 4] = [
    ("25 ms at 8 kHz", [200, 80, 256]),
    ("25 ms at 16 kHz", [400, 160, 512]),
    ("n_fft=400", [400, 160, 400]),
    ("librosa's defaults", [2048, 512, 2048]),
];
const FRAMES: usize = 1000;
/// The use, and the sizes of the resampler's forward and inverse transforms.
const RESAMPLINGS: [(&str, [usize; 2]); 5] = [
    ("pitch -4", [1024, 1536]),
    ("8 to 16 kHz", [1024, 2048]),
    ("16 to 8 kHz", [2048, 1024]),
    ("44.1 to 16 kHz", [3072, 2048]),
    ("48 to 8 kHz", [6144, 1024]),
];
const BLOCKS: usize = 4 * MAX_LANES;

/// Times the power spectra of windowed frames.
fn race_spectra([length, hop, size]: [usize; 3]) -> [f64; 2] {
    let (samples, window, bins) = (noise(FRAMES * hop + length), noise(length), size / 2 + 1);
    let analysis = Analysis::new(window.clone(), hop, 0, size, Conditioning::default());
    let features = Features {
        analysis: analysis.expect("the frame fits"),
        exponent: 2.0,
        bank: None,
        energy: None,
        logarithm: None,
        projection: None,
        shape: None,
    };
    let mut ours = |out: &mut [f32]| features.compute(&samples, out).expect("no stage can misfit");

    let fft = RealFftPlanner::new().plan_fft_forward(size);
    let (mut frame, mut spectrum) = (fft.make_input_vec(), fft.make_output_vec());
    let mut scratch = fft.make_scratch_vec();
    let mut library = |out: &mut [f32]| {
        vectorize!(simd => for (i, powers) in out.chunks_mut(bins).enumerate() {
            for ((x, sample), weight) in frame.iter_mut().zip(&samples[i * hop..]).zip(&window) {
                *x = sample * weight;
            }
            frame[length..].fill(0.0);
            fft.process_with_scratch(&mut frame, &mut spectrum, &mut scratch).expect("its sizes");
            powers.iter_mut().zip(&spectrum).for_each(|(power, bin)| *power = bin.norm_sqr());
        });
    };
    race(FRAMES * bins, [&mut ours, &mut library])
}

#[inline(always)]
fn resample_in_lanes<S: Simd>(
    simd: S,
    [forward, inverse]: &[Fft; 2],
    gains: &[f32],
    samples: &[f32],
    out: &mut [f32],
) {
    let (lanes, from, to) = (S::f32s::LEN, forward.size(), inverse.size());
    let (mut spectrum, mut grid) = (zeros(simd, from), zeros(simd, to));
    let starts = std::array::from_fn(|lane| lane * from);
    for (blocks, out) in samples.chunks(lanes * from).zip(out.chunks_mut(lanes * to)) {
        gather_with(
            simd,
            blocks,
            &starts,
            from,
            #[inline(always)]
            |i, row| spectrum[forward.row_of(i)] = row,
        );
        forward.forward(simd, &mut spectrum);
        inverse.inverse(
            simd,
            &mut grid,
            #[inline(always)]
            |k| {
                let Some(&gain) = gains.get(k) else { return [S::f32s::splat(simd, 0.0); 2] };
                let [re, im] = forward.bin::<S>(&spectrum, k);
                [re * gain, im * gain]
            },
        );
        scatter(simd, &grid, to, out);
    }
}

/// Times blocks that are transformed, filtered, and transformed back at another size.
fn race_resampling([from, to]: [usize; 2]) -> [f64; 2] {
    let (samples, gains) = (noise(BLOCKS * from), noise(from.min(to) / 2));
    let plans = [from, to].map(|size| Fft::new(size).expect("no prime factor above 3"));
    let mut ours = |out: &mut [f32]| {
        vectorize!(simd => resample_in_lanes(simd, &plans, &gains, &samples, out));
    };

    let mut planner = RealFftPlanner::new();
    let (forward, inverse) = (planner.plan_fft_forward(from), planner.plan_fft_inverse(to));
    let mut block = forward.make_input_vec();
    let (mut spectrum, mut filtered) = (forward.make_output_vec(), inverse.make_input_vec());
    let (mut forward_scratch, mut inverse_scratch) =
        (forward.make_scratch_vec(), inverse.make_scratch_vec());
    let mut library = |out: &mut [f32]| {
        vectorize!(simd => for (samples, out) in samples.chunks(from).zip(out.chunks_mut(to)) {
            block.copy_from_slice(samples);
            let done = forward.process_with_scratch(&mut block, &mut spectrum, &mut forward_scratch);
            done.expect("its sizes");
            for ((filtered, bin), gain) in filtered.iter_mut().zip(&spectrum).zip(&gains) {
                *filtered = bin * gain;
            }
            filtered[gains.len()..].fill(Complex32::ZERO);
            let done = inverse.process_with_scratch(&mut filtered, out, &mut inverse_scratch);
            done.expect("its sizes, and real bins at both ends");
        });
    };
    race(BLOCKS * to, [&mut ours, &mut library])
}

pub fn compare() {
    println!("| transform | size | ours, µs | realfft's time over ours |");
    println!("|---|---|--:|--:|");
    for (name, sizes @ [.., size]) in SPECTRA {
        let [ours, library] = race_spectra(sizes);
        println!("| {FRAMES} spectra, {name} | {size} | {ours:.0} | {:.2} |", library / ours);
    }
    for (name, [from, to]) in RESAMPLINGS {
        let [ours, library] = race_resampling([from, to]);
        println!(
            "| {BLOCKS} blocks, {name} | {from} to {to} | {ours:.0} | {:.2} |",
            library / ours
        );
    }
    println!();
}
