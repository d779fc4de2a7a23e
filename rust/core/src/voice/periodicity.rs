//! Candidate periods of each frame, from the normalised cross-correlation of a whitened band.
//!
//! Whitening evens out the harmonics, so that neither a strong formant nor a missing fundamental
//! decides the period. Products are summed once per 10 ms block, and a frame adds up five blocks.

use std::f32::consts::{LOG2_E, PI};

use super::correlation::{LAGS, correlate};
use super::prediction::levinson;
use crate::simd::*;

/// The rate of the analysed band. Lags are counted at twice this rate.
pub const RATE: usize = 4_000;
pub const LAG_RATE: f32 = 2.0 * RATE as f32;
pub const FRAMES_PER_SECOND: usize = 100;
pub const HOP: usize = RATE / FRAMES_PER_SECOND;
pub const CANDIDATES: usize = 7;
/// Samples of the band that [`analyse`] needs before its first frame's centre, and after its last.
pub const BEFORE: usize = 2 * HOP + ROWS / 2;
pub const AFTER: usize = 2 * MAX_LANES * HOP + ROWS;

/// The 40 ms of the band from which a block's whitening filter is found.
const ROWS: usize = 160;
/// Lags up to 25 ms, and one beyond, in whole groups.
const ALL_LAGS: usize = 208;
/// Rows at the lag rate: a block, and half of the longest lag on each side.
const FINE_ROWS: usize = 288;
/// Where the block begins among those rows.
const BLOCK_START: usize = 100;

const WHITENING_ORDER: usize = 6;
/// Whitening lifts nothing that lies more than 20 dB under the mean of the spectrum.
const WHITENING_FLOOR: f32 = 0.01;
/// Widens the whitening filter's notches, which would otherwise remove single harmonics.
const WHITENING_RADIUS: f32 = 0.9;
/// Half of the symmetric filter that gives the value midway between two samples, nearest tap first.
const MIDPOINT_TAPS: [f32; 3] = [0.61, -0.14, 0.03];
/// Every multiple of a period correlates too. These two costs favour the shortest.
const SUBMULTIPLE_COST: f32 = 0.08;
const OCTAVE_COST: f32 = 0.005;
/// Energy 110 dB under the recording's peak is rounding noise, and counts as aperiodic.
const ENERGY_FLOOR: f32 = 3e-9;

/// Fixed-point steps in a unit of score and in an octave, which fit each into 16 bits.
const SCORE_STEPS: f32 = 8192.0;
const OCTAVE_STEPS: f32 = 8192.0;
const NO_CANDIDATE: i32 = i32::MIN;

/// What one frame offers to the search for a path.
#[derive(Clone, Copy, Default)]
pub struct Frame {
    /// Score in the high half and log lag in the low, so that one comparison sorts both.
    candidates: [i32; CANDIDATES],
    pub periodicity: f32,
    pub amplitude: f32,
}

impl Frame {
    #[inline(always)]
    pub fn score(&self, candidate: usize) -> f32 {
        (self.candidates[candidate] >> 16) as f32 / SCORE_STEPS
    }

    /// The base-2 logarithm of the candidate's lag.
    #[inline(always)]
    pub fn octave(&self, candidate: usize) -> f32 {
        (self.candidates[candidate] & 0xffff) as f32 / OCTAVE_STEPS
    }
}

/// The sums of one block in each lane.
struct Blocks<V> {
    products: [V; ALL_LAGS],
    energies: [V; ALL_LAGS],
    power: V,
}

/// Fills `fine` with the whitened rows at twice their rate, and returns the rows' power.
#[inline(always)]
fn whiten<S: Simd>(
    simd: S,
    rows: &[S::f32s; ROWS],
    window: &[f32; ROWS],
    fine: &mut [S::f32s; FINE_ROWS],
) -> S::f32s {
    let zero = S::f32s::splat(simd, 0.0);
    for n in 0..ROWS {
        fine[n] = rows[n] * window[n];
    }
    fine[ROWS..ROWS + LAGS].fill(zero);
    let r = correlate::<S, _, 1>(simd, fine, fine, ROWS);
    let mut a = [zero; WHITENING_ORDER + 2];
    let mut error = r[0].mul_add(1.0 + WHITENING_FLOOR, ENERGY_FLOOR);
    for order in 1..=WHITENING_ORDER {
        error = levinson(&r, &mut a, order, error);
    }
    a[0] = zero + 1.0;
    let mut radius = 1.0;
    for coefficient in &mut a {
        *coefficient *= radius;
        radius *= WHITENING_RADIUS;
    }
    // A zero at Nyquist tapers the band, so that peaks are wide enough to interpolate.
    for i in (1..a.len()).rev() {
        a[i] += a[i - 1];
    }
    let mut recent = [zero; 6];
    for n in 0..FINE_ROWS / 2 + 5 {
        let mut sum = zero;
        for i in 0..a.len() {
            sum = a[i].mul_add(rows[n + a.len() - i], sum);
        }
        recent = [recent[1], recent[2], recent[3], recent[4], recent[5], sum];
        if n >= 5 {
            let [near, middle, far] = MIDPOINT_TAPS;
            let outer = (recent[1] + recent[4]).mul_add(middle, (recent[0] + recent[5]) * far);
            fine[2 * (n - 5)] = recent[2];
            fine[2 * (n - 5) + 1] = (recent[2] + recent[3]).mul_add(near, outer);
        }
    }
    r[0]
}

/// Correlates spans that lie either side of the block's centre, so that no lag shifts the time.
#[inline(always)]
fn correlate_block<S: Simd>(
    simd: S,
    fine: &[S::f32s; FINE_ROWS],
    lags: usize,
    out: &mut Blocks<S::f32s>,
) {
    let mut running = [S::f32s::splat(simd, 0.0); FINE_ROWS + 2];
    for n in 0..FINE_ROWS {
        running[n + 2] = fine[n].mul_add(fine[n], running[n]);
    }
    for first in (0..lags).step_by(LAGS) {
        let (early, late) = (BLOCK_START - first / 2, BLOCK_START + first / 2);
        let sums = correlate::<S, _, 2>(simd, &fine[early..], &fine[late..], HOP);
        let early_energy = running[early + 2 * HOP] - running[early];
        for i in 0..LAGS {
            out.products[first + i] = sums[i];
            out.energies[first + i] =
                early_energy + (running[late + i + 2 * HOP] - running[late + i]);
        }
    }
}

/// The tapered sum of five neighbouring lanes, starting at each lane of `old`.
#[inline(always)]
fn five_blocks<S: Simd>(old: S::f32s, new: S::f32s) -> S::f32s {
    let inner = old.slide::<1>(new) + old.slide::<2>(new) + old.slide::<3>(new);
    (old + old.slide::<4>(new)).mul_add(0.5, inner)
}

/// The best peaks of the correlation `r` among `lags`, and the height of the highest.
#[inline(always)]
fn peaks<S: Simd>(
    simd: S,
    r: &[S::f32s; ALL_LAGS],
    lags: [usize; 2],
    octaves: &[f32; ALL_LAGS],
) -> ([S::i32s; CANDIDATES], S::f32s) {
    let (zero, none) = (S::f32s::splat(simd, 0.0), S::i32s::splat(simd, NO_CANDIDATE));
    let (mut best, mut highest, mut lowest) = ([none; CANDIDATES], zero, zero + 1.0);
    let mut waiting = none;
    for lag in 1..=lags[1] {
        let (before, here, after) = (r[lag - 1], r[lag], r[lag + 1]);
        lowest = lowest.min(here);
        if lag < lags[0] {
            continue;
        }
        let is_peak = here.simd_gt(before) & here.simd_ge(after);
        let slope = (after - before) * 0.5;
        let shift = slope / (here + here - before - after).max(1e-9);
        // A ripple on a correlation that never fell to zero is worth only its depth.
        let height = (slope * 0.5).mul_add(shift, here).min(1.0) - lowest.max(0.0);
        highest = is_peak.select(highest.max(height), highest);
        let half = (r[lag / 2] + r[lag.div_ceil(2)]) * 0.5;
        let submultiple = half.max(r[lag / 3]).max(r[lag.div_ceil(3)]).max(0.0);
        let score = submultiple.mul_add(-SUBMULTIPLE_COST, height) - OCTAVE_COST * octaves[lag];
        let ratio = shift * (1.0 / lag as f32);
        let octave = (ratio * ratio.mul_add(-0.5, 1.0)).mul_add(LOG2_E, octaves[lag]);
        let packed = ((score * SCORE_STEPS).to_int::<S::i32s>() << 16)
            | octave.mul_add(OCTAVE_STEPS, 0.5).to_int::<S::i32s>();
        waiting = is_peak.select(packed, waiting);
        // Neighbouring lags cannot both be peaks, so one insertion serves two.
        if (lags[1] - lag).is_multiple_of(2) {
            for slot in &mut best {
                (*slot, waiting) = ((*slot).max(waiting), (*slot).min(waiting));
            }
            waiting = none;
        }
    }
    (best, highest)
}

/// Analyses frames [`HOP`] apart, the first centred on `band[BEFORE]`, at `lags[0]..=lags[1]`.
#[inline(always)]
pub fn analyse<S: Simd>(simd: S, band: &[f32], lags: [usize; 2], frames: &mut [Frame]) {
    let (lanes, zero) = (S::f32s::LEN, S::f32s::splat(simd, 0.0));
    let window = std::array::from_fn(|n| (PI * (n as f32 + 0.5) / ROWS as f32).sin().powi(2));
    let octaves = std::array::from_fn(|lag| (lag as f32).log2());
    let empty = || Blocks { products: [zero; ALL_LAGS], energies: [zero; ALL_LAGS], power: zero };
    let (mut old, mut new) = (&mut empty(), &mut empty());
    let (mut rows, mut fine, mut r) = ([zero; ROWS], [zero; FINE_ROWS], [zero; ALL_LAGS]);
    for tile in 0..=frames.len().div_ceil(lanes) {
        std::mem::swap(&mut old, &mut new);
        gather(simd, band, &std::array::from_fn(|lane| (tile * lanes + lane) * HOP), &mut rows);
        new.power = whiten(simd, &rows, &window, &mut fine);
        correlate_block(simd, &fine, lags[1] + 2, new);
        if tile == 0 {
            continue;
        }
        for lag in 0..lags[1] + 2 {
            let energy = five_blocks::<S>(old.energies[lag], new.energies[lag]);
            r[lag] = five_blocks::<S>(old.products[lag], new.products[lag])
                / energy.mul_add(0.5, ENERGY_FLOOR);
        }
        let (best, highest) = peaks(simd, &r, lags, &octaves);
        let amplitude = old.power.slide::<2>(new.power).sqrt();
        for (lane, frame) in frames[(tile - 1) * lanes..].iter_mut().take(lanes).enumerate() {
            let candidates = std::array::from_fn(|i| best[i][lane]);
            *frame = Frame { candidates, periodicity: highest[lane], amplitude: amplitude[lane] };
        }
    }
}
