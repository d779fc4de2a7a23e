//! Hidden Markov models whose states tend to last: the forward-backward pass, and Viterbi's search.

use ndarray::{Array2, ArrayView2};

use crate::layout::row_major;
use crate::matrices::argmax;
use crate::{Result, require};

/// Keeps a state that one step rules out from leaving a row of zeros.
const LEAST_LIKELIHOOD: f64 = 1e-100;

/// The probability of each state at each step, from log likelihoods of shape (steps, states).
///
/// Before step `t` the state is drawn afresh from `priors` with the probability `changes[t]`, and
/// otherwise stays. That makes the cost linear in the number of states.
pub fn posteriors(
    log_likelihoods: ArrayView2<f64>,
    changes: &[f64],
    priors: &[f64],
) -> Result<Array2<f64>> {
    let (steps, states) = log_likelihoods.dim();
    require!(states > 0 && priors.len() == states, "each state needs a prior");
    require!(changes.len() == steps, "each step needs a probability of change");
    let is_possible = |&p: &f64| p > 0.0 && p <= 1.0;
    require!(changes.iter().chain(priors).all(is_possible), "probabilities must lie in (0, 1]");
    let mut likelihoods = row_major(log_likelihoods)?.to_vec();
    for row in likelihoods.chunks_mut(states) {
        let best = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        row.iter_mut().for_each(|x| *x = (*x - best).exp().max(LEAST_LIKELIHOOD));
    }

    let mut out = Vec::with_capacity(steps * states);
    let mut forward = priors.to_vec();
    for (row, change) in likelihoods.chunks(states).zip(changes) {
        for ((p, prior), likelihood) in forward.iter_mut().zip(priors).zip(row) {
            *p = ((1.0 - change) * *p + change * prior) * likelihood;
        }
        normalise(&mut forward);
        out.extend_from_slice(&forward);
    }

    let mut backward = vec![1.0; states];
    let rows = out.chunks_mut(states).zip(likelihoods.chunks(states));
    for ((posterior, row), change) in rows.zip(changes).rev() {
        posterior.iter_mut().zip(&backward).for_each(|(p, later)| *p *= later);
        normalise(posterior);
        backward.iter_mut().zip(row).for_each(|(p, likelihood)| *p *= likelihood);
        let afresh: f64 = backward.iter().zip(priors).map(|(p, prior)| p * prior).sum();
        backward.iter_mut().for_each(|p| *p = (1.0 - change) * *p + change * afresh);
        normalise(&mut backward);
    }
    Ok(Array2::from_shape_vec((steps, states), out).expect("one row was made for each step"))
}

/// The steps at which the likeliest path changes its state, if each change costs `penalty`.
pub fn likeliest_changes(log_likelihoods: ArrayView2<f64>, penalty: f64) -> Result<Vec<usize>> {
    let states = log_likelihoods.ncols();
    require!(states > 0, "a path needs a state");
    let (mut totals, mut origins) = (vec![0.0; states], Vec::new());
    for row in row_major(log_likelihoods)?.chunks(states) {
        let best = argmax(&totals);
        let by_change = totals[best] - penalty;
        for (total, log) in totals.iter_mut().zip(row) {
            origins.push((by_change > *total).then_some(best));
            *total = total.max(by_change) + log;
        }
    }
    let (mut state, mut changes) = (argmax(&totals), Vec::new());
    for (step, origins) in origins.chunks(states).enumerate().rev() {
        if let Some(origin) = origins[state] {
            state = origin;
            changes.push(step);
        }
    }
    changes.reverse();
    Ok(changes)
}

fn normalise(values: &mut [f64]) {
    let total: f64 = values.iter().sum();
    values.iter_mut().for_each(|p| *p /= total);
}
