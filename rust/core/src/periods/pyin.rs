//! pYIN (Mauch and Dixon 2014): YIN at many thresholds, and the likeliest path through its periods.

use super::yin::{Trough, Yin, lowest};
use crate::simd::*;
use crate::{Result, parallel, require, vectorize};

/// Vectors of states whose best origins are sought together.
const GROUP: usize = 4;

/// How probability is shared among a frame's troughs.
pub struct Priors<'a> {
    /// Of each of the thresholds 1/n, 2/n, .., 1.
    pub thresholds: &'a [f64],
    /// Each further trough under a threshold is this many nepers less likely.
    pub decay: f64,
    /// What the lowest trough gets of the thresholds that no trough is under.
    pub no_trough: f64,
}

/// The hidden states: `bins` pitches that are voiced, and then the same again unvoiced.
pub struct PitchStates<'a> {
    /// The period of the first bin, in samples.
    pub longest_period: f64,
    pub bins_per_octave: f64,
    pub bins: usize,
    /// The weight of each step between frames, from `-(len / 2)` bins up.
    pub steps: &'a [f64],
    /// The probability that the voicing changes.
    pub switch: f64,
}

/// One value for each frame.
pub struct Track {
    pub states: Vec<usize>,
    pub voiced_probabilities: Vec<f64>,
}

/// The bins that a frame's troughs fall in, with their probabilities.
type Observation = Vec<(usize, f64)>;

impl Yin {
    pub fn track(
        &self,
        samples: &[f32],
        starts: &[i64],
        priors: &Priors,
        states: &PitchStates,
    ) -> Result<Track> {
        require!(states.bins > 0 && !states.steps.is_empty(), "there must be a pitch and a step");
        let observations = self.per_frame(samples, starts, &|troughs| {
            let mut found = Observation::new();
            for (trough, share) in troughs.iter().zip(priors.shares(troughs)) {
                let octaves = (states.longest_period / trough.period()).log2();
                let bin = (octaves * states.bins_per_octave).round_ties_even() as usize;
                if share > 0.0 && bin < states.bins {
                    // Of two troughs in one bin, librosa keeps the longer period's share.
                    found.pop_if(|(last, _)| *last == bin);
                    found.push((bin, share));
                }
            }
            found
        })?;
        Ok(Track {
            states: Transitions::new(states).best_path(self.level, &observations)?,
            voiced_probabilities: observations.iter().map(voiced_probability).collect(),
        })
    }
}

fn voiced_probability(observation: &Observation) -> f64 {
    observation.iter().fold(0.0, |sum, (_, share)| sum + share).min(1.0)
}

/// The logarithm, with a floor that lets a path through what is impossible if nothing else is left.
fn log(probability: f64) -> f64 {
    (probability + f64::MIN_POSITIVE).ln()
}

impl Priors<'_> {
    fn shares(&self, troughs: &[Trough]) -> Vec<f64> {
        let mut shares = vec![0.0; troughs.len()];
        let Some(lowest) = lowest(troughs) else { return shares };
        let (count, ratio) = (self.thresholds.len() as f64, (-self.decay).exp());
        let mut under: Vec<usize> = (0..troughs.len()).collect();
        for (number, &prior) in self.thresholds.iter().enumerate().rev() {
            under.retain(|&i| f64::from(troughs[i].height) < (number + 1) as f64 / count);
            if under.is_empty() {
                shares[lowest] += self.no_trough * prior;
                continue;
            }
            let mut share = prior * (1.0 - ratio) / (1.0 - ratio.powi(under.len() as i32));
            for &i in &under {
                shares[i] += share;
                share *= ratio;
            }
        }
        shares
    }
}

/// Log probabilities of moving, as the sum of a step's weight, a bin's scale and the voicing's.
struct Transitions {
    bins: usize,
    steps: Vec<f64>,
    /// Makes the steps that stay among the bins sum to 1.
    scales: Vec<f64>,
    /// Of keeping the voicing, and of changing it.
    voicing: [f64; 2],
}

impl Transitions {
    fn new(&PitchStates { bins, steps, switch, .. }: &PitchStates) -> Self {
        let half = steps.len() / 2;
        let inside =
            |bin: usize| &steps[half.saturating_sub(bin)..steps.len().min(bins + half - bin)];
        Self {
            bins,
            steps: steps.iter().map(|&weight| log(weight)).collect(),
            scales: (0..bins).map(|bin| -log(inside(bin).iter().sum())).collect(),
            voicing: [log(1.0 - switch), log(switch)],
        }
    }

    /// Viterbi's search. It keeps the scores, and finds origins only along the path.
    fn best_path(&self, level: Level, observations: &[Observation]) -> Result<Vec<usize>> {
        let (bins, width) = (self.bins, 2 * self.bins);
        let mut scores = vec![0.0; observations.len() * width];
        let room = bins + self.steps.len() + GROUP * MAX_LANES;
        let (mut origins, mut reached) = (vec![f64::NEG_INFINITY; room], vec![0.0; room]);
        for (frame, observation) in observations.iter().enumerate() {
            let (earlier, now) = scores[..(frame + 1) * width].split_at_mut(frame * width);
            now[..bins].fill(log(0.0));
            now[bins..].fill(log((1.0 - voiced_probability(observation)) / bins as f64));
            observation.iter().for_each(|&(bin, share)| now[bin] = log(share));
            if let Some(before) = earlier.rchunks(width).next() {
                vectorize!(level, simd => self.advance(simd, before, now, &mut origins, &mut reached));
            }
            parallel::poll_interrupt()?;
        }
        let mut path = Vec::with_capacity(observations.len());
        for scores in scores.rchunks(width) {
            let total = |from| scores[from] + path.last().map_or(0.0, |&to| self.between(from, to));
            let best = (0..width).map(|from| (from, total(from)));
            path.push(best.reduce(|a, b| if b.1 > a.1 { b } else { a }).map_or(0, |best| best.0));
        }
        path.reverse();
        Ok(path)
    }

    #[inline]
    fn between(&self, from: usize, to: usize) -> f64 {
        let bin = |state: usize| if state < self.bins { state } else { state - self.bins };
        let changes = usize::from((from < self.bins) != (to < self.bins));
        let step = self.steps.get((bin(to) + self.steps.len() / 2).wrapping_sub(bin(from)));
        step.map_or(log(0.0), |step| step + self.scales[bin(from)] + self.voicing[changes])
    }

    /// Adds to each state of `now` the best score with which it is reached from `before`.
    #[inline(always)]
    fn advance<S: Simd>(
        &self,
        simd: S,
        before: &[f64],
        now: &mut [f64],
        origins: &mut [f64],
        reached: &mut [f64],
    ) {
        let (bins, lanes, [keep, change]) = (self.bins, S::f64s::LEN, self.voicing);
        let leap = before.iter().fold(f64::NEG_INFINITY, |best, &x| best.max(x)) + log(0.0);
        let (voiced, unvoiced) = before.split_at(bins);
        for (now, [same, other]) in
            now.chunks_mut(bins).zip([[voiced, unvoiced], [unvoiced, voiced]])
        {
            let inner = &mut origins[(self.steps.len() - 1) / 2..][..bins];
            for bin in 0..bins {
                inner[bin] = (same[bin] + keep).max(other[bin] + change) + self.scales[bin];
            }
            for first in (0..bins).step_by(GROUP * lanes) {
                let mut best = [S::f64s::splat(simd, leap); GROUP];
                let spans = origins[first..].windows(GROUP * lanes);
                for (span, &step) in spans.zip(self.steps.iter().rev()) {
                    for v in 0..GROUP {
                        best[v] = best[v].max(get::<f64, S>(simd, span, v) + step);
                    }
                }
                for v in 0..GROUP {
                    put(best[v], &mut reached[first..], v);
                }
            }
            now.iter_mut().zip(&*reached).for_each(|(score, best)| *score += best);
        }
    }
}
