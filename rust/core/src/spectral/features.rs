//! The one chain from samples to spectrogram, filter-bank or cepstral features.

use super::spectra::Spectra;
use super::{Analysis, FilterBank, Grid, Logarithm, Shape};
use crate::signal::each_channel;
use crate::simd::{Select, Simd, SimdBase, SimdFloat, exp, ln, zeros};
use crate::{Result, parallel, require, vectorize};

/// A projection does this many products in the time that the FFT spends on one sample.
const PRODUCTS_PER_SAMPLE: usize = 32;

/// Where a frame's energy is measured.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Energy {
    /// Before the frame's pre-emphasis and window.
    Raw,
    Windowed,
}

/// The stages in order. Those that are `None` are left out.
pub struct Features {
    pub analysis: Analysis,
    /// The exponent of the magnitude: 2 for power.
    pub exponent: f32,
    pub bank: Option<FilterBank>,
    /// Appends the frame's energy as one more band.
    pub energy: Option<Energy>,
    pub logarithm: Option<Logarithm>,
    /// The DCT, with any lifter and reordering folded in.
    pub projection: Option<FilterBank>,
    /// Sums up all of a frame's values in one.
    pub shape: Option<Shape>,
}

impl Features {
    fn bands(&self) -> usize {
        let filters = self.bank.as_ref().map_or(self.analysis.bins(), FilterBank::outputs);
        filters + usize::from(self.energy.is_some())
    }

    fn projected(&self) -> usize {
        self.projection.as_ref().map_or(self.bands(), FilterBank::outputs)
    }

    /// The number of values for each frame.
    pub fn width(&self) -> usize {
        if self.shape.is_some() { 1 } else { self.projected() }
    }

    /// A frame takes about as long as this many samples of FFT.
    fn frame_effort(&self) -> usize {
        let products = self.projection.as_ref().map_or(0, |dct| dct.inputs() * dct.outputs());
        self.analysis.size() + self.width() + products / PRODUCTS_PER_SAMPLE
    }

    /// Like [`Self::compute`], for each channel and its equal share of `out`.
    pub fn compute_channels(&self, channels: &[&[f32]], out: &mut [f32]) -> Result<()> {
        let effort = self.frame_effort() / self.width().max(1);
        each_channel(channels, effort.max(1), out, |channel, out| self.compute(channel, out))
    }

    /// Fills `out` with as many frames as it holds.
    pub fn compute(&self, samples: &[f32], out: &mut [f32]) -> Result<()> {
        let takes = |bank: &Option<FilterBank>, inputs| {
            bank.as_ref().is_none_or(|bank| bank.inputs() == inputs && bank.outputs() > 0)
        };
        require!(takes(&self.bank, self.analysis.bins()), "the filters do not fit the spectrum");
        require!(takes(&self.projection, self.bands()), "the projection does not fit the bands");
        let fits = |shape: &Shape| shape.frequencies.len() == self.projected();
        require!(self.shape.as_ref().is_none_or(fits), "there must be a frequency for each bin");
        let frames = Grid::run_frames(self.frame_effort(), out.len() / self.width());
        parallel::for_each(
            out.chunks_mut(frames * self.width()).enumerate(),
            || (),
            |(), (task, out)| vectorize!(simd => self.run(simd, samples, task * frames, out)),
        )
    }

    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, samples: &[f32], first: usize, out: &mut [f32]) {
        let frames = first..first + out.len() / self.width();
        let mut spectra = Spectra::new(simd, &self.analysis, samples, frames);
        let mut power = zeros(simd, self.analysis.bins());
        let plain = self.bank.is_none() && self.energy.is_none();
        let mut bands = zeros(simd, if plain { 0 } else { self.bands() });
        let mut projected = zeros(simd, self.projection.as_ref().map_or(0, FilterBank::outputs));
        while spectra.advance() {
            if let Some(energy) = self.energy {
                bands[self.bands() - 1] = spectra.energy(energy == Energy::Windowed);
            }
            let mut values = &mut power[..];
            spectra.power(values);
            raise(simd, values, self.exponent / 2.0);
            if !plain {
                match &self.bank {
                    Some(bank) => bank.apply(simd, values, &mut bands),
                    None => bands[..values.len()].copy_from_slice(values),
                }
                values = &mut bands;
            }
            if let Some(logarithm) = self.logarithm {
                logarithm.apply(simd, values);
            }
            if let Some(projection) = &self.projection {
                projection.apply(simd, values, &mut projected);
                values = &mut projected;
            }
            if let Some(shape) = &self.shape {
                values[0] = shape.of_rows(simd, values);
            }
            spectra.reader.write(&values[..self.width()], out);
        }
    }
}

#[inline(always)]
pub(super) fn raise<S: Simd>(simd: S, rows: &mut [S::f32s], exponent: f32) {
    if exponent == 0.5 {
        for row in rows {
            *row = row.sqrt();
        }
    } else if exponent == 2.0 {
        for row in rows {
            *row *= *row;
        }
    } else if exponent != 1.0 {
        for row in rows {
            let raised = exp(simd, ln(simd, row.max(f32::MIN_POSITIVE)) * exponent);
            *row = row.simd_eq(0.0).select(*row, raised);
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array1, Array2, aview1};

    use super::*;
    use crate::spectral::spectra::plain_power;
    use crate::spectral::{Conditioning, triangles};
    use crate::{signal::noise, simd::levels};

    #[test]
    fn the_chain_matches_f64_at_every_level() {
        let (length, hop, size, frames, cepstra) = (50, 20, 64, 37, 3);
        let samples = noise(frames * hop + length);
        let bins: Vec<_> = (0..=size / 2).map(|bin| bin as f64).collect();
        let weights = triangles(&[1.0, 2.5, 6.0, 11.0, 20.0, 32.0], &bins);
        let bands = weights.nrows() + 1;
        let mixing = Array2::from_shape_vec((cepstra, bands), noise(cepstra * bands)).unwrap();
        let features = Features {
            analysis: Analysis::new(vec![1.0; length], hop, 0, size, Conditioning::default())
                .unwrap(),
            exponent: 2.0,
            bank: Some(FilterBank::new(weights.view())),
            energy: Some(Energy::Raw),
            logarithm: Some(Logarithm { floor: 0.0, silence: 0.0 }),
            projection: Some(FilterBank::new(mixing.view())),
            shape: None,
        };
        let plain_cepstra = |frame: &[f32]| {
            let filtered = weights.mapv(f64::from).dot(&aview1(&plain_power(frame, size)));
            let energy = frame.iter().map(|&x| f64::from(x).powi(2)).sum();
            let logs: Array1<f64> = filtered.into_iter().chain([energy]).map(f64::ln).collect();
            mixing.mapv(f64::from).dot(&logs)
        };
        for (name, level) in levels() {
            let mut out = vec![f32::NAN; frames * cepstra];
            vectorize!(level, simd => features.run(simd, &samples, 0, &mut out));
            for (i, found) in out.chunks(cepstra).enumerate() {
                for (&found, expected) in
                    found.iter().zip(plain_cepstra(&samples[hop * i..][..length]))
                {
                    assert!((f64::from(found) - expected).abs() < 1e-5, "{name}: frame {i}");
                }
            }
        }
    }
}
