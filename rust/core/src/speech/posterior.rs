//! Bayes' rule over a grid of two sexes and [`SHIFTS`] shifts.

use ndarray::{Array1, Array2, Array3, ArrayView1, ArrayView2, ArrayView3, Axis, stack};

use crate::{Result, require};

pub const STEPS_PER_SEMITONE: usize = 20;
/// The place of no shift. As many steps lie above it as below.
pub const NATURAL: usize = 15 * STEPS_PER_SEMITONE;
const SHIFTS: usize = 2 * NATURAL + 1;
const GRID: (usize, usize) = (2, SHIFTS);
/// No shift is ruled out, so that no sum is zero.
const LEAST_DENSITY: f64 = 1e-300;

/// A value for each sex and shift.
pub type Masses = Array2<f64>;

fn semitones(place: usize) -> f64 {
    (place as f64 - NATURAL as f64) / STEPS_PER_SEMITONE as f64
}

/// The sum for each sex.
pub fn by_sex(masses: ArrayView2<f64>) -> Array1<f64> {
    masses.sum_axis(Axis(1))
}

/// The same shape for each sex, with these sums.
fn with_sums(masses: ArrayView2<f64>, sums: &Array1<f64>) -> Masses {
    &masses * &(sums / by_sex(masses)).insert_axis(Axis(1))
}

/// A Student's t for each sex, times its share, but for a common factor.
pub fn student(centres: [f64; 2], scales: [f64; 2], freedom: f64, shares: [f64; 2]) -> Masses {
    let centres = centres.map(|centre| centre.clamp(semitones(0), semitones(SHIFTS - 1)));
    Masses::from_shape_fn(GRID, |(sex, place)| {
        let error = (semitones(place) - centres[sex]) / scales[sex];
        let density = (1.0 + error * error / freedom).powf(-(freedom + 1.0) / 2.0);
        density / scales[sex] * shares[sex] + LEAST_DENSITY
    })
}

/// The shifts under which each of `shares` of the masses lies, whatever the sex.
pub fn quantiles(masses: ArrayView2<f64>, shares: &[f64]) -> Result<Vec<f64>> {
    require!(masses.ncols() == SHIFTS, "each shift needs a mass");
    let mut below = masses.sum_axis(Axis(0)).to_vec();
    (1..SHIFTS).for_each(|place| below[place] += below[place - 1]);
    Ok(shares.iter().map(|share| semitones(below.partition_point(|x| x < share))).collect())
}

/// All but the voice that bears on a shift by one slider.
pub struct OneSlider<'a> {
    /// The prior of each shift.
    pub weights: ArrayView1<'a, f64>,
    pub natural_odds: f64,
    /// How much likelier the signs of splicing are after lowering and after raising than unshifted.
    pub traces: [f64; 2],
    /// How well each shift explains the edge of the band, if there is one.
    pub fit: Option<ArrayView1<'a, f64>>,
}

impl OneSlider<'_> {
    /// From the likelihood of the voice: what is natural, what is disguised, and the evidence.
    pub fn posterior(&self, voice: ArrayView2<f64>) -> Result<(Array1<f64>, Masses, Masses)> {
        let fits = self.weights.len() == SHIFTS && self.fit.is_none_or(|fit| fit.len() == SHIFTS);
        require!(fits && voice.dim() == GRID, "each sex and shift needs a likelihood");
        let (natural, untraced) = (voice.column(NATURAL), &voice * &self.weights);
        let traces = Array1::from_shape_fn(SHIFTS, |at| self.traces[usize::from(at >= NATURAL)]);
        let (traced, unshifted) = (&untraced * &traces, &natural * self.natural_odds);
        // A change of tempo splices too and must not sway the sex, so each sex keeps its weight.
        let kept = (&unshifted + by_sex(untraced.view())) / (&unshifted + by_sex(traced.view()));
        let (natural, disguised) = (&natural * &kept, traced * kept.insert_axis(Axis(1)));
        let total = natural.sum() + disguised.sum();
        let (mut disguised, mut evidence) = (disguised / total, &voice / voice.sum());
        if let Some(fit) = self.fit {
            let share = disguised.sum();
            let fitted = |masses: ArrayView2<f64>| {
                let weighed = &masses * &fit;
                &weighed * (share / weighed.sum())
            };
            disguised = fitted(disguised.view());
            evidence = evidence * (1.0 - share) + fitted(voice);
        }
        Ok((natural / total, disguised, evidence))
    }
}

/// The masses of the formants and of F0, each scaled to hold so much of each sex.
pub fn two_sliders(sliders: [ArrayView2<f64>; 2], sexes: [f64; 2]) -> Result<Array3<f64>> {
    require!(sliders.iter().all(|x| x.dim() == GRID), "each sex and shift needs a mass");
    let [formants, f0] = sliders.map(|masses| with_sums(masses, &sexes.into_iter().collect()));
    Ok(stack![Axis(0), formants, f0])
}

/// `natural`, `disguised` and either slider of `apart` together sum to 1.
pub struct Posterior<'a> {
    pub natural: ArrayView1<'a, f64>,
    pub disguised: ArrayView2<'a, f64>,
    pub evidence: ArrayView2<'a, f64>,
    pub apart: ArrayView3<'a, f64>,
}

impl Posterior<'_> {
    /// Over sex and the shift of one slider; with none, given that the two moved together.
    ///
    /// Two sliders share the odds of a natural voice, since that is what they are mistaken for.
    pub fn joint(&self, natural_odds: f64, slider: Option<usize>) -> Result<Masses> {
        self.check(slider.unwrap_or(0))?;
        let mut masses = self.disguised.to_owned();
        if let Some(slider) = slider {
            masses.scaled_add(natural_odds, &self.apart.index_axis(Axis(0), slider));
        }
        masses.column_mut(NATURAL).scaled_add(natural_odds, &self.natural);
        let total = masses.sum();
        Ok(masses / total)
    }

    /// Like `evidence`, for the shift of one slider, whether together or apart.
    pub fn evidence_for(&self, slider: usize) -> Result<Masses> {
        self.check(slider)?;
        let apart = self.apart.index_axis(Axis(0), slider);
        Ok(&self.evidence * (1.0 - apart.sum()) + apart)
    }

    fn check(&self, slider: usize) -> Result<()> {
        require!(slider < 2, "the sliders are 0 and 1, not {slider}");
        let shapes = (self.disguised.dim(), self.evidence.dim(), self.apart.dim());
        let fits = self.natural.len() == 2 && shapes == (GRID, GRID, (2, 2, SHIFTS));
        require!(fits, "the parts of the posterior do not fit together");
        Ok(())
    }
}
