//! One mark in each glottal cycle, as Praat's manual describes "To PointProcess (cc)".
//!
//! Places and periods are counted in samples, from the first.

use std::f32::consts::FRAC_PI_2;

use super::summit::vertex;
use crate::signal::read_padded;
use crate::simd::*;
use crate::{Result, parallel, require, vectorize};

/// The next pulse is sought between these many periods away.
const NEAREST: f64 = 0.8;
const FARTHEST: f64 = 1.25;
/// The correlation that a cycle must have with the last, and its amplitude as a share of the
/// signal's peak. The manual gives the first; the second was measured on Praat's output.
const INSIDE: [f32; 2] = [0.3, 0.01];
const PAST_THE_EDGE: [f32; 2] = [0.7, 0.0233];
/// A pulse's amplitude is measured over this share of the period on each side.
const AMPLITUDE_REACH: f64 = 0.2;

/// A pitch track.
pub struct Contour<'a> {
    /// In cycles for each sample, and zero where unvoiced.
    pub frequencies: &'a [f64],
    /// The centre of the first frame, and the distance between frames.
    pub first: f64,
    pub step: f64,
}

/// The value at a fractional frame, if the nearest has one: on the line to the other, if that has.
pub fn between_frames(place: f64, frame: impl Fn(usize) -> Option<f64>) -> Option<f64> {
    let value = |number: f64| if number >= 0.0 { frame(number as usize) } else { None };
    let nearest = (place + 0.5).floor();
    let near = value(nearest)?;
    let far = value(nearest + (place - nearest).signum()).unwrap_or(near);
    Some(near + (place - nearest).abs() * (far - near))
}

impl Contour<'_> {
    /// The period, interpolated in frequency, if the nearest frame is voiced.
    fn period(&self, place: f64) -> Option<f64> {
        let voiced = |frame: usize| self.frequencies.get(frame).copied().filter(|&f| f > 0.0);
        between_frames((place - self.first) / self.step, voiced).map(f64::recip)
    }

    /// The two ends of each run of voiced frames.
    fn voiced_spans(&self) -> impl Iterator<Item = [f64; 2]> {
        let mut frame = 0;
        self.frequencies.chunk_by(|a, b| (*a > 0.0) == (*b > 0.0)).filter_map(move |run| {
            let edges = [frame, frame + run.len()];
            frame += run.len();
            (run[0] > 0.0).then(|| edges.map(|edge| self.first + (edge as f64 - 0.5) * self.step))
        })
    }
}

/// The cycle that is most like a given one.
struct Match {
    place: f64,
    correlation: f32,
    amplitude: f32,
}

/// The places of the pulses, in order.
pub fn pulses(channels: &[&[f32]], contour: &Contour) -> Result<Vec<f64>> {
    let length = channels.first().map_or(0, |channel| channel.len());
    require!(
        contour.frequencies.iter().all(|&f| f == 0.0 || (f <= 0.5 && f * length as f64 >= 0.5)),
        "the pitch must lie under half the sample rate, and its period fit the sound"
    );
    let loudest = channels.iter().map(|channel| amplitude(channel)).fold(0.0, f32::max);
    let (mut found, mut last_forward) = (Vec::new(), f64::NEG_INFINITY);
    for [start, end] in contour.voiced_spans() {
        let middle = (start + end) / 2.0;
        let Some(first) = contour.period(middle).and_then(|t| extremum(channels, middle, t)) else {
            continue;
        };
        found.push(first);
        for direction in [-1.0, 1.0] {
            let mut place = first;
            while let Some(period) = contour.period(place) {
                let cycle =
                    vectorize!(simd => next_cycle(simd, channels, place, period, direction));
                place = cycle.as_ref().map_or(place + direction * period, |cycle| cycle.place);
                let inside = (start..=end).contains(&place);
                let [likeness, share] = if inside { INSIDE } else { PAST_THE_EDGE };
                // Going back must not mark again a cycle that the span before has marked.
                let unmarked = direction > 0.0 || place - last_forward > NEAREST * period;
                let clear = |x: Match| x.correlation > likeness && x.amplitude > share * loudest;
                if unmarked && cycle.is_some_and(clear) {
                    found.push(place);
                    last_forward = if direction > 0.0 { place } else { last_forward };
                }
                parallel::poll_interrupt()?;
                if !inside {
                    break;
                }
            }
        }
    }
    found.sort_by(f64::total_cmp);
    found.dedup();
    Ok(found)
}

#[inline(always)]
fn amplitude(samples: &[f32]) -> f32 {
    // The bits of magnitudes sort as the magnitudes do, and a maximum of integers vectorises.
    f32::from_bits(samples.iter().map(|x| x.abs().to_bits()).max().unwrap_or(0))
}

/// Where the mix of the channels is farthest from zero, in the period around `centre`.
fn extremum(channels: &[&[f32]], centre: f64, period: f64) -> Option<f64> {
    let first = (centre - period / 2.0).floor().max(0.0) as usize;
    let last = ((centre + period / 2.0).ceil() as usize).min(channels[0].len().checked_sub(1)?);
    let mix = |i: usize| channels.iter().map(|channel| channel[i]).sum::<f32>();
    let top = (first..=last).rev().max_by(|&a, &b| mix(a).abs().total_cmp(&mix(b).abs()))?;
    if top == first || top == last {
        return Some(top as f64);
    }
    let sign = mix(top).signum();
    Some(
        top as f64 + f64::from(vertex(sign * mix(top - 1), sign * mix(top), sign * mix(top + 1)).0),
    )
}

/// The best match, about a period away in `direction`, for the cycle around `place`.
#[inline(always)]
fn next_cycle<S: Simd>(
    simd: S,
    channels: &[&[f32]],
    place: f64,
    period: f64,
    direction: f64,
) -> Option<Match> {
    let (lanes, begin) = (S::f32s::LEN, place - period / 2.0);
    let own = (begin + 0.5).floor() as isize;
    let length = ((begin + period + 0.5).floor() as isize - own + 1) as usize;
    let [near, far] = [NEAREST, FARTHEST].map(|periods| begin + direction * periods * period);
    let first = near.min(far).floor() as isize;
    let count = (near.max(far).ceil() as isize - first + 1) as usize;
    let room = count.next_multiple_of(lanes);
    let (mut cycle, mut others) = (vec![0.0; length], vec![0.0; room + length]);
    let mut sums = vec![[S::f32s::splat(simd, 0.0); 3]; room / lanes];
    for channel in channels {
        read_padded(channel, own, &mut cycle);
        read_padded(channel, first, &mut others);
        for (group, sums) in sums.iter_mut().enumerate() {
            let [mut product, mut energy, mut own_energy] = *sums;
            for (&x, later) in cycle.iter().zip(others[group * lanes..].windows(lanes)) {
                let later = S::f32s::from_slice(simd, later);
                (product, energy) = (later.mul_add(x, product), later.mul_add(later, energy));
                own_energy += x * x;
            }
            *sums = [product, energy, own_energy];
        }
    }
    // Two zeros lead, so that the near end of the range can be a peak, as it is in Praat's output.
    let mut r = vec![0.0; 2 + room];
    for (group, [product, energy, own_energy]) in sums.into_iter().enumerate() {
        let scale = (energy.sqrt() * own_energy.sqrt()).max(f32::MIN_POSITIVE);
        store::<S>(product / scale, &mut r, 2 + group * lanes);
    }
    let peaks = (1..=count).rev().filter(|&i| r[i] >= r[i - 1] && r[i] >= r[i + 1]);
    let top = peaks.max_by(|&a, &b| r[a].total_cmp(&r[b]))?;
    let (shift, correlation) = vertex(r[top - 1], r[top], r[top + 1]);
    let found = first + top as isize - 2;
    let distance = (found - own) as f64 + f64::from(shift);
    let inside = |i: isize| i.clamp(0, channels[0].len() as isize) as usize;
    let span = inside(found)..inside(found + length as isize);
    let amplitude = channels.iter().map(|x| amplitude(&x[span.clone()])).fold(0.0, f32::max);
    // At periods of a few samples, the range's rounding could leave the search where it is.
    (distance * direction >= 0.5).then_some(Match {
        place: place + distance,
        correlation,
        amplitude,
    })
}

/// The RMS around each pulse but the first and last, under a Hann window fitted to its periods.
pub fn pulse_amplitudes(samples: &[f32], places: &[f64]) -> Vec<f64> {
    let of_pulse = |pulses: &[f64]| {
        let place = pulses[1];
        let [back, ahead] = [pulses[0], pulses[2]].map(|other| AMPLITUDE_REACH * (other - place));
        let (first, last) = ((place + back).ceil() as usize, (place + ahead).floor() as usize);
        let (mut energy, mut weights) = (0.0, 0.0);
        for (i, &x) in samples.iter().enumerate().take(last.saturating_add(1)).skip(first) {
            let distance = i as f64 - place;
            let phase = distance / if distance < 0.0 { back } else { ahead };
            let weight = f64::from((FRAC_PI_2 * phase as f32).cos()).powi(4);
            (energy, weights) = (energy + weight * f64::from(x).powi(2), weights + weight);
        }
        (energy / weights).sqrt()
    };
    places.windows(3).map(of_pulse).collect()
}
