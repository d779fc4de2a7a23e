//! The code of a frame: its pitch, and the signs of how the spectrum's slopes change around it.
//!
//! The signs are those of Haitsma and Kalker's audio fingerprint, taken of log levels so that no
//! fixed filter changes them. They lie in the telephone band, and span several frames so that it
//! matters little where the frames fall.

use std::array;

use ndarray::ArrayView2;

use crate::{Result, require};

const FINE_BANDS: usize = 33;
const COARSE_BANDS: usize = 8;
/// The bands widen evenly from the first width to the last.
const LOWEST_HZ: f32 = 300.0;
const WIDTHS_HZ: (f32, f32) = (32.0, 70.0);
/// How many frames lie between the two spectra that a sign compares.
const SPAN: usize = 4;
/// A frame is prominent within 9 dB of this quantile of the voiced ones. Music behind is not.
const LOUD_QUANTILE: f32 = 0.9;
const PROMINENT_SHARE: f32 = 0.14;
/// A pitch glides if it moves this far from one frame to the next.
const GLIDE_CENTS: u32 = 6;

const FINE_BITS: usize = FINE_BANDS - 1;
const COARSE_BITS: usize = 2 * (COARSE_BANDS - 1);
const SIGN_BITS: usize = FINE_BITS + COARSE_BITS;
const PROMINENT: u64 = 1 << SIGN_BITS;
const GLIDING: u64 = PROMINENT << 1;
const PITCH_SHIFT: usize = 48;
const LOWEST_PITCH_HZ: f32 = 20.0;

/// From the lowest bit: fine signs, coarse signs, two flags, and the pitch in cents or else 0.
#[derive(Clone, Copy, Default)]
pub(super) struct Code(pub u64);

impl Code {
    pub fn cents(self) -> u32 {
        (self.0 >> PITCH_SHIFT) as u32
    }

    /// In digital silence nothing grows, so no sign is set.
    pub fn silent(self) -> bool {
        self.0 as u32 == 0
    }

    pub fn voiced(self) -> bool {
        self.cents() > 0
    }

    pub fn prominent(self) -> bool {
        self.0 & PROMINENT != 0
    }

    pub fn gliding(self) -> bool {
        self.0 & GLIDING != 0
    }

    /// The semitone and the coarse signs: the parts that a copy is likeliest to keep whole.
    pub fn key(self) -> u32 {
        let coarse = (self.0 >> FINE_BITS) as u32 & ((1 << COARSE_BITS) - 1);
        (self.cents() / 100) << COARSE_BITS | coarse
    }

    /// How many of the 32 fine signs differ.
    pub fn distance(self, other: Self) -> i32 {
        ((self.0 ^ other.0) as u32).count_ones() as i32
    }
}

/// One code for each row of `power`, whose bins lie `bin_hz` apart.
///
/// `speech` numbers the speech frames, `f0` has their pitch or NaN, and `levels` their power.
pub fn fingerprint(
    power: ArrayView2<f32>,
    bin_hz: f32,
    speech: &[usize],
    f0: &[f32],
    levels: &[f32],
) -> Result<Vec<u64>> {
    require!(
        [f0.len(), levels.len()] == [speech.len(); 2],
        "each speech frame needs an F0 and a level"
    );
    let fine = smoothed(&band_powers(power, bin_hz));
    require!(speech.iter().all(|&t| t < fine.len()), "a speech frame lies past the spectra");
    let group = FINE_BANDS / COARSE_BANDS;
    let coarse: Vec<[f32; COARSE_BANDS]> = fine
        .iter()
        .map(|bands| array::from_fn(|band| bands[band * group..][..group].iter().sum()))
        .collect();
    let mut codes: Vec<_> = (0..fine.len())
        .map(|t| {
            let before = |reach: usize| t.saturating_sub(reach);
            let after = |reach: usize| (t + reach).min(fine.len() - 1);
            let arriving = signs(&coarse[before(SPAN)], &coarse[t]);
            let leaving = signs(&coarse[t], &coarse[after(SPAN)]);
            signs(&fine[before(SPAN / 2)], &fine[after(SPAN / 2)])
                | (arriving | leaving << (COARSE_BANDS - 1)) << FINE_BITS
        })
        .collect();

    let voiced = levels.iter().zip(f0).filter(|(_, hertz)| hertz.is_finite());
    let least = PROMINENT_SHARE * quantile(voiced.map(|(&x, _)| x).collect(), LOUD_QUANTILE);
    for ((&t, &hertz), &level) in speech.iter().zip(f0).zip(levels) {
        let cents = (1200.0 * (hertz / LOWEST_PITCH_HZ).log2()) as u16; // NaN becomes 0
        codes[t] |= u64::from(cents) << PITCH_SHIFT | if level > least { PROMINENT } else { 0 };
    }
    for t in 1..codes.len() {
        if Code(codes[t]).cents().abs_diff(Code(codes[t - 1]).cents()) >= GLIDE_CENTS {
            codes[t] |= GLIDING;
        }
    }
    Ok(codes)
}

fn band_powers(power: ArrayView2<f32>, bin_hz: f32) -> Vec<[f32; FINE_BANDS]> {
    let growth = (WIDTHS_HZ.1 - WIDTHS_HZ.0) / FINE_BANDS as f32;
    let edges: [usize; FINE_BANDS + 1] = array::from_fn(|band| {
        let hertz = LOWEST_HZ + band as f32 * (WIDTHS_HZ.0 + growth * band as f32 / 2.0);
        ((hertz / bin_hz).round() as usize).min(power.ncols())
    });
    let power = power.as_standard_layout();
    (power.rows().into_iter())
        .filter_map(|row| row.to_slice())
        .map(|row| array::from_fn(|band| row[edges[band]..edges[band + 1]].iter().sum()))
        .collect()
}

fn smoothed(rows: &[[f32; FINE_BANDS]]) -> Vec<[f32; FINE_BANDS]> {
    (0..rows.len())
        .map(|t| {
            let (before, after) = (&rows[t.saturating_sub(1)], &rows[(t + 1).min(rows.len() - 1)]);
            array::from_fn(|band| before[band] + rows[t][band] + after[band])
        })
        .collect()
}

/// Bit `i` is set if band `i` grew by a greater factor than the band above it.
fn signs<const N: usize>(earlier: &[f32; N], later: &[f32; N]) -> u64 {
    let grew = |i: usize| later[i] * earlier[i + 1] > later[i + 1] * earlier[i];
    (0..N - 1).fold(0u32, |bits, i| bits | u32::from(grew(i)) << i).into()
}

fn quantile(mut values: Vec<f32>, share: f32) -> f32 {
    let rank = (values.len() as f32 * share) as usize;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(rank, f32::total_cmp).1 }
}
