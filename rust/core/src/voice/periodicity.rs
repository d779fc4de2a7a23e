//! Candidate periods of each frame, from the normalised cross-correlation of a whitened band.
//!
//! Whitening evens out the harmonics, so that neither a strong formant nor a missing fundamental
//! decides the period. Products are summed once per 10 ms block, and a frame adds up five blocks.

use std::f32::consts::{LOG2_E, PI};
use std::sync::LazyLock;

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
/// Whitened rows: a block, half of the longest lag on each side, and what interpolation reads.
const WHITE_ROWS: usize = 150;
/// Where the block begins among those rows.
const BLOCK_START: usize = 52;
/// Both of a group's spans lie this many rows farther out than the last group's.
const GROUP_SHIFT: usize = LAGS / 4;
/// The sums at whole rows begin this far before lag zero: enough to interpolate, and in step with
/// the groups.
const EARLY_LAGS: usize = 5;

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

static WINDOW: LazyLock<[f32; ROWS]> =
    LazyLock::new(|| std::array::from_fn(|n| (PI * (n as f32 + 0.5) / ROWS as f32).sin().powi(2)));
static OCTAVES: LazyLock<[f32; ALL_LAGS]> =
    LazyLock::new(|| std::array::from_fn(|lag| (lag as f32).log2()));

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

/// Fills `white` with the whitened rows, and returns the rows' power.
#[inline(always)]
fn whiten<S: Simd>(
    simd: S,
    rows: &[S::f32s; ROWS],
    window: &[f32; ROWS],
    white: &mut [S::f32s; ROWS + LAGS],
) -> S::f32s {
    let zero = S::f32s::splat(simd, 0.0);
    for n in 0..ROWS {
        white[n] = rows[n] * window[n];
    }
    white[ROWS..].fill(zero);
    let r = correlate::<S, _>(simd, white, white, ROWS);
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
    for n in 0..WHITE_ROWS {
        let mut sum = zero;
        for i in 0..a.len() {
            sum = a[i].mul_add(rows[n + a.len() - i], sum);
        }
        white[n] = sum;
    }
    r[0]
}

/// The value midway between `values[at]` and the next.
#[inline(always)]
fn midpoint<S: Simd>(values: &[S::f32s], at: usize) -> S::f32s {
    let ([near, middle, far], x) = (MIDPOINT_TAPS, &values[at - 2..at + 4]);
    (x[2] + x[3]).mul_add(near, (x[1] + x[4]).mul_add(middle, (x[0] + x[5]) * far))
}

/// One thread's room for [`correlate_block`].
struct Sums<V> {
    /// The energy before each row: of the rows, and of the midpoints after them.
    running: [[V; 2]; WHITE_ROWS],
    /// The products of the present early span with later rows, from `-EARLY_LAGS` rows on.
    products: [V; ALL_LAGS / 2 + LAGS],
}

/// Correlates spans that lie either side of the block's centre, so that no lag shifts the time.
///
/// A midpoint is a weighted sum of rows, so the products at odd lags follow from those at even ones.
/// Those of neighbouring groups serve too, once their ends are moved.
#[inline(always)]
fn correlate_block<S: Simd>(
    simd: S,
    white: &[S::f32s; ROWS + LAGS],
    lags: usize,
    Sums { running, products }: &mut Sums<S::f32s>,
    out: &mut Blocks<S::f32s>,
) {
    let mut energies = [S::f32s::splat(simd, 0.0); 2];
    for n in 2..WHITE_ROWS - 3 {
        let (row, between) = (white[n], midpoint::<S>(white, n));
        energies = [row.mul_add(row, energies[0]), between.mul_add(between, energies[1])];
        running[n + 1] = energies;
    }
    let mut known = 0;
    for group in 0..lags.div_ceil(LAGS) {
        let (early, late) = (BLOCK_START - group * GROUP_SHIFT, BLOCK_START + group * GROUP_SHIFT);
        let (first, later) = (EARLY_LAGS + late - early, |at: usize| early + at - EARLY_LAGS);
        for at in first - 2..known {
            let (mut sum, others) = (products[at], &white[later(at)..][..HOP + GROUP_SHIFT]);
            for n in 0..GROUP_SHIFT {
                sum = white[early + n].mul_add(others[n], sum);
                sum = (-white[early + HOP + n]).mul_add(others[HOP + n], sum);
            }
            products[at] = sum;
        }
        while known < first + LAGS / 2 + 3 {
            let sums = correlate(simd, &white[early..][..HOP], &white[later(known)..], HOP);
            products[known..known + LAGS].copy_from_slice(&sums);
            known += LAGS;
        }
        let early_energy = running[early + HOP][0] - running[early][0];
        for i in 0..LAGS / 2 {
            let lag = group * LAGS + 2 * i;
            out.products[lag] = products[first + i];
            out.products[lag + 1] = midpoint::<S>(products, first + i);
            for odd in 0..2 {
                let late_energy = running[late + i + HOP][odd] - running[late + i][odd];
                out.energies[lag + odd] = early_energy + late_energy;
            }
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
    for &row in &r[1..lags[0]] {
        lowest = lowest.min(row);
    }
    // Neighbouring lags cannot both be peaks, so each lane measures only one of every two.
    for lag in (lags[0]..=lags[1]).step_by(2) {
        let next = (lag + 1).min(lags[1]);
        let is_next = r[next].simd_gt(r[lag]);
        let before = is_next.select(r[lag], r[lag - 1]);
        let (here, after) = (r[lag].max(r[next]), is_next.select(r[next + 1], r[lag + 1]));
        let submultiple = is_next.select(submultiple::<S>(r, next), submultiple::<S>(r, lag));
        let whole_octave = is_next.select(zero + octaves[next], zero + octaves[lag]);
        let inverse = is_next.select(zero + 1.0 / next as f32, zero + 1.0 / lag as f32);
        let is_peak = here.simd_gt(before) & here.simd_ge(after);
        let slope = (after - before) * 0.5;
        let shift = slope / (here + here - before - after).max(1e-9);
        // A ripple on a correlation that never fell to zero is worth only its depth.
        lowest = lowest.min(r[lag]);
        let height = (slope * 0.5).mul_add(shift, here).min(1.0) - lowest.max(0.0);
        lowest = lowest.min(r[next]);
        highest = is_peak.select(highest.max(height), highest);
        let score = submultiple.mul_add(-SUBMULTIPLE_COST, height) - whole_octave * OCTAVE_COST;
        let ratio = shift * inverse;
        let octave = (ratio * ratio.mul_add(-0.5, 1.0)).mul_add(LOG2_E, whole_octave);
        let packed = ((score * SCORE_STEPS).to_int::<S::i32s>() << 16)
            | octave.mul_add(OCTAVE_STEPS, 0.5).to_int::<S::i32s>();
        let mut waiting = is_peak.select(packed, none);
        for slot in &mut best {
            (*slot, waiting) = ((*slot).max(waiting), (*slot).min(waiting));
        }
    }
    (best, highest)
}

/// The highest correlation at a half or a third of `lag`, or zero.
#[inline(always)]
fn submultiple<S: Simd>(r: &[S::f32s; ALL_LAGS], lag: usize) -> S::f32s {
    let half = (r[lag / 2] + r[lag.div_ceil(2)]) * 0.5;
    half.max(r[lag / 3]).max(r[lag.div_ceil(3)]).max(0.0)
}

/// Analyses frames [`HOP`] apart, the first centred on `band[BEFORE]`, at `lags[0]..=lags[1]`.
#[inline(always)]
pub fn analyse<S: Simd>(simd: S, band: &[f32], lags: [usize; 2], frames: &mut [Frame]) {
    let (lanes, zero) = (S::f32s::LEN, S::f32s::splat(simd, 0.0));
    let empty = || Blocks { products: [zero; ALL_LAGS], energies: [zero; ALL_LAGS], power: zero };
    let (mut old, mut new) = (&mut empty(), &mut empty());
    let (mut rows, mut white, mut r) = ([zero; ROWS], [zero; ROWS + LAGS], [zero; ALL_LAGS]);
    let mut sums = Sums { running: [[zero; 2]; WHITE_ROWS], products: [zero; _] };
    for tile in 0..=frames.len().div_ceil(lanes) {
        std::mem::swap(&mut old, &mut new);
        gather(simd, band, &std::array::from_fn(|lane| (tile * lanes + lane) * HOP), &mut rows);
        new.power = whiten(simd, &rows, &WINDOW, &mut white);
        correlate_block(simd, &white, lags[1] + 2, &mut sums, new);
        if tile == 0 {
            continue;
        }
        for lag in 0..lags[1] + 2 {
            let energy = five_blocks::<S>(old.energies[lag], new.energies[lag]);
            r[lag] = five_blocks::<S>(old.products[lag], new.products[lag])
                / energy.mul_add(0.5, ENERGY_FLOOR);
        }
        let (best, highest) = peaks(simd, &r, lags, &OCTAVES);
        let amplitude = old.power.slide::<2>(new.power).sqrt();
        for (lane, frame) in frames[(tile - 1) * lanes..].iter_mut().take(lanes).enumerate() {
            let candidates = std::array::from_fn(|i| best[i][lane]);
            *frame = Frame { candidates, periodicity: highest[lane], amplitude: amplitude[lane] };
        }
    }
}
