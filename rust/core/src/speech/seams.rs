//! The seams that a change of pitch or tempo leaves: their signs in each frame, and their rhythm.

use std::cell::RefCell;
use std::f32::consts::PI;

use ndarray::{ArrayView2, s};
use realfft::RealFftPlanner;
use realfft::num_complex::Complex32;

use super::passage::{Passage, or_zero};
use crate::matrices::{Matrix, both_sides, logs, mean_row, moving_means, overall_mean};
use crate::matrices::{mean, row, rows_mut, sum};
use crate::{Result, require, vectorize};

/// Splicers work at these rates. Codecs have frames at 50 Hz and more.
const SPLICE_HZ: [f64; 2] = [7.0, 40.0];
/// The weights of the second and the third harmonic, beside the first.
const OVERTONES: [f32; 2] = [0.6, 0.3];
const SEAM_SECONDS: f32 = 0.006;
const CODEC_HZ: f64 = 50.0;
const CODEC_WIDTH_HZ: f64 = 0.4;
const NEARBY_HZ: f64 = 6.0;

thread_local! {
    static PLANNER: RefCell<RealFftPlanner<f32>> = RefCell::default();
}

/// For each speech frame: its `traces`; the flux, bend and level of each band between the bins in
/// `edges`; and its voicing, periodicity, F0 and glide.
pub fn seam_features(
    passage: &Passage,
    traces: ArrayView2<f32>,
    edges: &[usize],
) -> Result<Matrix> {
    let (count, bins) = passage.power.dim();
    let fits = count > 0 && traces.nrows() == count && traces.is_standard_layout();
    require!(fits, "seams need speech frames, and a row of traces for each");
    let exist = edges.len() > 1 && edges.is_sorted() && edges[edges.len() - 1] <= bins;
    require!(exist, "the bands must rise, and lie within the spectrum");
    let [flux, bend, levels] = vectorize!(simd => band_changes(passage.power, edges));
    let usual = mean_row(levels.view(), &Vec::from_iter(0..count));
    let spectrum = [
        2.0 * (logs(flux / &levels + 0.01) + 2.0),
        2.0 * (logs(bend / &levels + 0.01) + 1.5),
        2.0 * logs(levels / usual),
    ];
    let pitch = passage.pitch();
    let mut out = Matrix::zeros((count, traces.ncols() + 3 * (edges.len() - 1) + 4));
    for (t, mut out) in rows_mut(&mut out).enumerate() {
        let glide = or_zero(pitch[(t + 1).min(count - 1)] - pitch[t]).clamp(-1.5, 1.5);
        let (voiced, periodicity) = (f32::from(pitch[t].is_finite()), passage.periodicity[t]);
        let source = [voiced, 3.0 * periodicity - 2.0, or_zero(pitch[t]) / 12.0, 2.0 * glide];
        let [flux, bend, levels] = spectrum.each_ref().map(|part| row(part.view(), t));
        for part in [row(traces, t), flux, bend, levels, &source] {
            out.split_off_mut(..part.len()).expect("its own width").copy_from_slice(part);
        }
    }
    Ok(out)
}

/// Sums over each band of the sizes of the first and second differences of loudness along time, and
/// of loudness itself, which is the fourth root of the power.
#[inline(always)]
fn band_changes(power: ArrayView2<f32>, edges: &[usize]) -> [Matrix; 3] {
    let (first, bands) = (edges[0], edges.len() - 1);
    let power = power.slice(s![.., first..edges[bands]]);
    let ((count, bins), floor) = (power.dim(), 1e-7 * overall_mean(power) + 1e-30);
    let mut sums = [(); 3].map(|()| Matrix::zeros((count, bands)));
    let mut next: Vec<f32> = row(power, 0).iter().map(|x| (x + floor).sqrt().sqrt()).collect();
    let [mut step, mut flux, mut bend, mut now] = [(); 4].map(|()| vec![0.0; bins]);
    for t in 0..count {
        std::mem::swap(&mut now, &mut next);
        for (loudness, power) in next.iter_mut().zip(row(power, (t + 1).min(count - 1))) {
            *loudness = (power + floor).sqrt().sqrt();
        }
        let changes = step.iter_mut().zip(flux.iter_mut().zip(&mut bend));
        for ((step, (flux, bend)), (now, next)) in changes.zip(now.iter().zip(&next)) {
            let earlier = std::mem::replace(step, next - now);
            (*flux, *bend) = (step.abs(), (*step - earlier).abs());
        }
        for (sums, values) in sums.iter_mut().zip([&flux, &bend, &now]) {
            for band in 0..bands {
                sums[[t, band]] = sum(&values[edges[band] - first..edges[band + 1] - first]);
            }
        }
    }
    sums
}

/// A track for each kind of seam, from what each of `frames` adds to the `prior` log odds of one.
///
/// It holds the probability less its mean, and 0 in the pauses.
pub fn seam_tracks(outputs: ArrayView2<f32>, prior: f32, frames: &[usize]) -> Result<Matrix> {
    let fits = !frames.is_empty() && frames.is_sorted() && outputs.nrows() == frames.len();
    require!(fits, "seams need speech frames that rise, and outputs for each");
    let mut tracks = Matrix::zeros((outputs.ncols(), frames[frames.len() - 1] - frames[0] + 1));
    for (track, outputs) in rows_mut(&mut tracks).zip(outputs.columns()) {
        let guesses = Vec::from_iter(outputs.iter().map(|x| 1.0 / (1.0 + (-x - prior).exp())));
        let usual = mean(&guesses);
        frames.iter().zip(guesses).for_each(|(t, guess)| track[t - frames[0]] = guess - usual);
    }
    Ok(tracks)
}

/// How far the steadiest train of peaks stands out, in units of what chance gives one rate.
pub fn rhythm(track: &[f32], hop_ms: f64) -> Result<f32> {
    require!((0.1..=1000.0).contains(&hop_ms), "a rhythm needs a hop of 0.1 to 1,000 ms");
    let size = (3 * track.len() + 513).next_power_of_two();
    let step_hz = 1000.0 / hop_ms / size as f64;
    let spectrum = whitened_spectrum(track, size, step_hz);
    let at = |place: f64| {
        let bin = place.round_ties_even() as usize & (size - 1);
        let hertz = bin as f64 * step_hz;
        let codec_hz = ((hertz / CODEC_HZ + 0.5) as usize) as f64 * CODEC_HZ;
        match spectrum.get(bin) {
            _ if (hertz - codec_hz).abs() < CODEC_WIDTH_HZ => Complex32::ZERO,
            Some(&value) => value,
            None => spectrum[size - bin].conj(),
        }
    };
    let strength = |half_bins: usize| {
        let place = half_bins as f64 / 2.0;
        let fundamental = at(place);
        let against = fundamental.conj() / (fundamental.norm_sqr().sqrt() + 1e-12);
        // The harmonics of a train of peaks are in step with it, and fade with the peaks' width.
        let fading = (-2.0 * (PI * SEAM_SECONDS * (place * step_hz) as f32).powi(2)).exp();
        let (mut turn, mut total) = (against, (fundamental * against).re);
        for (number, weight) in (2..).zip(OVERTONES) {
            turn *= against;
            let harmonic = at(f64::from(number) * place);
            total += weight * fading.powi(number * number - 1) * (harmonic * turn).re;
        }
        total
    };
    let [first, end] = SPLICE_HZ.map(|hertz| (2.0 * hertz / step_hz).round_ties_even() as usize);
    Ok((first..end).map(strength).fold(f32::NEG_INFINITY, f32::max))
}

/// The first half of the spectrum, against the power nearby without its peaks.
fn whitened_spectrum(track: &[f32], size: usize, step_hz: f64) -> Vec<Complex32> {
    let transform = PLANNER.with_borrow_mut(|planner| planner.plan_fft_forward(size));
    let (mut padded, mut spectrum) = (transform.make_input_vec(), transform.make_output_vec());
    padded[..track.len()].copy_from_slice(track);
    transform.process(&mut padded, &mut spectrum).expect("the plan made both vectors");
    let reach = ((NEARBY_HZ / step_hz / 2.0).round_ties_even() as usize).min(size / 2);
    let nearby = |power: &[f64]| {
        // The power of a real track continues past both ends as its mirror image.
        let (below, above) =
            (power[1..=reach].iter().rev(), power.iter().rev().skip(1).take(reach));
        let means = moving_means(below.chain(power).chain(above).copied(), both_sides(reach));
        Vec::from_iter(means[reach..][..power.len()].iter().map(|mean| mean + 1e-12))
    };
    let mut power = Vec::from_iter(spectrum.iter().map(|x| f64::from(x.norm_sqr()) + 1e-12));
    for (bin, usual) in nearby(&power).into_iter().enumerate() {
        power[bin] = power[bin].min(4.0 * usual);
    }
    spectrum.iter_mut().zip(nearby(&power)).for_each(|(x, usual)| *x /= (usual as f32).sqrt());
    spectrum
}
