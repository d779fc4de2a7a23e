//! Chooses the order of prediction for a voice of unknown size.
//!
//! An order of `p` at rate `r` expects a formant every `r / p` hertz. Too low an order merges
//! formants and leaves a large residual; too high a one adds wide poles between them. Voiced
//! frames give every order a cost, and each frame takes the cheapest order of its neighbourhood.

use std::ops::{Range, RangeInclusive};

use super::formants::Excerpt;
use super::poles::Fit;

/// How far a frame's cost reaches. Its weight falls linearly to zero there.
pub const CONTEXT_SECONDS: f32 = 1.0;
/// Windows of neighbouring frames overlap, so costs are taken no more often than this.
const VOTE_SECONDS: f32 = 0.025;
/// From a man lowered by eight semitones to a woman raised by as many.
const SPACINGS_HERTZ: [f32; 2] = [600.0, 1850.0];
/// An average adult. Other voices are expected at the square root of their ratio of F0: between
/// the exponent that separates the sexes (0.3) and that of an electronic shift (1).
const TYPICAL_SPACING: f32 = 1130.0;
const TYPICAL_F0: f32 = 170.0;

/// Weights beside that of the log residual, which is 1.
const PRIOR_WEIGHT: f32 = 2.2;
const BANDWIDTH_WEIGHT: f32 = 0.9;
const CROWDING_WEIGHT: f32 = 3.0;
/// F3 is seldom under three times F1. Less suggests that a harmonic was taken for a formant.
const MIN_F3_OVER_F1: f32 = 3.0;
/// Added to each bandwidth, as a share of the spacing, so that a pole that sits on one harmonic
/// does not earn an unbounded reward.
const BANDWIDTH_FLOOR: f32 = 0.1;
/// The lowest formants, on which an order is judged. Each needs two poles.
const JUDGED_FORMANTS: usize = 3;

/// The orders worth trying at this rate.
pub fn orders(rate: usize) -> RangeInclusive<usize> {
    let [highest, lowest] = SPACINGS_HERTZ
        .map(|hertz| ((rate as f32 / hertz).round() as usize).max(2 * JUDGED_FORMANTS));
    lowest..=highest
}

fn cost(fit: &Fit, rate: f32, f0: f32) -> f32 {
    let spacing = rate / fit.order as f32;
    let formant = |k: usize| {
        fit.resonances.get(k).map_or((rate / 2.0, spacing), |r| (r.frequency, r.bandwidth))
    };
    let surprise = (spacing / TYPICAL_SPACING / (f0 / TYPICAL_F0).sqrt()).ln();
    let widths: f32 =
        (0..JUDGED_FORMANTS).map(|k| formant(k).1 / spacing + BANDWIDTH_FLOOR).product();
    let crowding = (MIN_F3_OVER_F1 * formant(0).0 / formant(2).0).max(1.0).ln();
    fit.log_residual
        + PRIOR_WEIGHT * surprise * surprise
        + BANDWIDTH_WEIGHT * widths.ln() / JUDGED_FORMANTS as f32
        + CROWDING_WEIGHT * crowding
}

/// The order for each frame of `own`, judged on the voiced frames of `around`.
pub fn choose(
    excerpt: &Excerpt,
    f0: &[f32],
    around: Range<usize>,
    own: Range<usize>,
) -> Vec<usize> {
    let (starts, rate) = (excerpt.frames.starts, excerpt.frames.rate as f32);
    let orders = orders(excerpt.frames.rate);
    let (lowest, count) = (*orders.start(), orders.clone().count());
    let apart = |a: usize, b: usize| (starts[a] - starts[b]).abs() as f32 / rate;
    let mut voters: Vec<usize> = around.filter(|&frame| f0[frame] > 0.0).collect();
    voters.dedup_by(|next, kept| apart(*next, *kept) < VOTE_SECONDS);
    if voters.is_empty() {
        return vec![((rate / TYPICAL_SPACING).round() as usize).max(lowest); own.len()];
    }
    let mut costs = vec![0.0; voters.len() * count];
    excerpt.fit(&voters, orders, JUDGED_FORMANTS, &mut |fit| {
        costs[fit.index * count + fit.order - lowest] =
            fit.power.sqrt() * cost(&fit, rate, f0[voters[fit.index]]);
    });
    let cheapest = |&voter: &usize| {
        let mut totals = vec![0.0; count];
        let first = voters.partition_point(|&v| v < voter && apart(v, voter) >= CONTEXT_SECONDS);
        for (&other, costs) in voters[first..].iter().zip(costs[first * count..].chunks(count)) {
            let weight = 1.0 - apart(other, voter) / CONTEXT_SECONDS;
            if weight <= 0.0 {
                break;
            }
            totals.iter_mut().zip(costs).for_each(|(total, cost)| *total += weight * cost);
        }
        lowest + (0..count).min_by(|&a, &b| totals[a].total_cmp(&totals[b])).unwrap_or(0)
    };
    let chosen: Vec<usize> = voters.iter().map(cheapest).collect();
    let mut nearest = 0;
    own.map(|frame| {
        while voters
            .get(nearest + 1)
            .is_some_and(|&v| apart(v, frame) < apart(voters[nearest], frame))
        {
            nearest += 1;
        }
        chosen[nearest]
    })
    .collect()
}
