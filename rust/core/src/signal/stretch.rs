//! Time stretching by waveform-similarity overlap-add (WSOLA; Verhelst and Roelands 1993).
//!
//! The splice points are chosen first. The stretched signal is then rendered a span at a time as
//! the resampler asks for it, and never held whole. A [`Stretcher`] does both a piece at a time,
//! so that the input need not be held whole either.

use std::ops::Range;

use super::resample::{Part, input_of, resample_from};
use super::similarity::Search;
use super::{each_channel, read_padded};
use crate::simd::level;
use crate::{Result, parallel, require, vectorize};

/// A chain of splices takes about this many multiplications, or [`MAX_CHAIN`] splices.
const CHAIN_WORK: usize = 1 << 25;
const MAX_CHAIN: usize = 256;

/// The sizes of WSOLA, in samples.
#[derive(Debug, Clone, Copy)]
pub struct Splicing {
    /// The length of a copied piece, its two cross-fades included.
    pub sequence: usize,
    /// The width of the search for each piece.
    pub seek: usize,
    /// The length of a cross-fade.
    pub overlap: usize,
    /// How much of each end of the signal is copied as it is.
    pub edge: usize,
}

/// From sample `output` on, the stretched signal fades over to the input from sample `input` on.
#[derive(Clone, Copy)]
struct Splice {
    output: usize,
    input: usize,
}

/// Stretches each channel to `stretched` samples and resamples it by `step` into its row of `out`.
///
/// The channels have one length, and share their splice points.
pub fn disguise(
    channels: &[&[f32]],
    sizes: Splicing,
    stretched: usize,
    step: f64,
    out: &mut [f32],
) -> Result<()> {
    if out.is_empty() {
        return Ok(());
    }
    let length = channels.first().map_or(0, |channel| channel.len());
    let total = out.len() / channels.len().max(1);
    Stretcher::new([channels.len(), length], sizes, stretched, step, total)?.next(channels, 0, out)
}

impl Splicing {
    /// Shrinks the sizes until pieces fit in the signal and cross-fades cannot meet.
    fn fitted(self, length: usize, stretched: usize) -> Self {
        let sequence = self.sequence.min(length / 3).max(1);
        let overlap = self.overlap.min(sequence / 3).min(stretched / 3);
        let seek = self.seek.min(2 * (sequence - 2 * overlap) - 1).min(length / 3);
        let edge = self.edge.min((length.min(stretched) - overlap) / 2);
        Self { sequence, seek, overlap, edge }
    }
}

/// Gives the result of [`disguise`] in successive pieces, each from an excerpt of the input.
pub struct Stretcher {
    channels: usize,
    length: usize,
    sizes: Splicing,
    stretched: usize,
    step: f64,
    /// The next piece of the output.
    part: Part,
    /// The first `settled` are final, and the rest are guesses.
    splices: Vec<Splice>,
    settled: usize,
    /// The splices in a chain.
    chain: usize,
}

impl Stretcher {
    /// For input of shape `[channels, length]`, and `total` samples of output in each channel.
    pub fn new(
        [channels, length]: [usize; 2],
        sizes: Splicing,
        stretched: usize,
        step: f64,
        total: usize,
    ) -> Result<Self> {
        require!(channels > 0 && length > 0 && stretched > 0, "there are no samples to stretch");
        let sizes = sizes.fitted(length, stretched);
        let Splicing { sequence, seek, overlap, edge } = sizes;
        let chain = (CHAIN_WORK / (channels * (overlap + 1) * (seek + 1))).clamp(2, MAX_CHAIN);
        let (part, splices) = (Part { first: 0, total }, vec![Splice { output: 0, input: 0 }]);
        let mut new =
            Self { channels, length, sizes, stretched, step, part, splices, settled: 0, chain };
        if stretched == length {
            new.settled = 1;
            return Ok(new);
        }
        let last = (new.end().output + 1).saturating_sub(overlap);
        for output in (edge..last).step_by(sequence - overlap) {
            let input = new.first_candidate(output) + seek.div_ceil(2);
            new.splices.push(Splice { output, input });
        }
        Ok(new)
    }

    /// The input that the next `count` samples need. Its start never moves back.
    pub fn needs(&self, count: usize) -> Range<usize> {
        let (span, slack) = (input_of(self.step, self.part.first, count), self.slack());
        let end = span.end.max(self.splices[self.to_settle(count) - 1].output);
        let input = |output: usize| (output as f64 * self.speed()) as usize;
        let start = input(span.start.saturating_sub(slack)).min(self.length).saturating_sub(slack);
        start..(input(end + slack) + slack).min(self.length)
    }

    /// Fills a row of `out` for each channel. The `excerpt` of the input starts at `offset`.
    pub fn next(&mut self, excerpt: &[&[f32]], offset: usize, out: &mut [f32]) -> Result<()> {
        let count = out.len() / self.channels;
        require!(excerpt.len() == self.channels, "expected {} channels", self.channels);
        require!(self.part.first + count <= self.part.total, "the output ends before that");
        let (needed, held) = (self.needs(count), offset..offset + excerpt[0].len());
        require!(
            held.start <= needed.start && needed.end <= held.end,
            "the input {needed:?} is needed, not {held:?}"
        );
        self.settle(excerpt, offset, self.to_settle(count))?;
        let overlap = self.sizes.overlap;
        let fade: Vec<_> = (0..overlap).map(|i| (i as f32 + 0.5) / overlap as f32).collect();
        let splices = &self.splices[..self.settled];
        each_channel(excerpt, 1, out, |channel, out| {
            let read =
                |start, span: &mut [f32]| render(channel, offset, splices, &fade, start, span);
            resample_from(level(), &read, self.step, self.part, out)
        })?;
        self.part.first += count;
        Ok(())
    }

    /// Input samples to each stretched one.
    fn speed(&self) -> f64 {
        self.length as f64 / self.stretched as f64
    }

    /// More than any splice, with its piece and its search, strays from a steady speed.
    fn slack(&self) -> usize {
        let Splicing { sequence, seek, overlap, edge } = self.sizes;
        2 * (sequence + seek + overlap) + edge + Search::OVERREACH
    }

    /// The splice to the end of the input, which is copied as it is.
    fn end(&self) -> Splice {
        let copied = self.sizes.edge + self.sizes.overlap;
        Splice { output: self.stretched - copied, input: self.length - copied }
    }

    fn first_candidate(&self, output: usize) -> usize {
        let Splicing { sequence, seek, overlap, .. } = self.sizes;
        // The last piece before the end can run longer than a sequence, and must stay in the signal.
        let latest = self.length.saturating_sub(sequence + overlap + seek + seek / 2);
        let centre = (output + sequence / 2) as f64 * self.speed();
        (centre as usize).saturating_sub((sequence + seek) / 2).min(latest)
    }

    /// How many splices, in whole chains, must be final for the next `count` samples.
    fn to_settle(&self, count: usize) -> usize {
        if self.part.first + count >= self.part.total {
            return self.splices.len();
        }
        let end = input_of(self.step, self.part.first, count).end + self.slack();
        let reached = self.splices.partition_point(|splice| splice.output <= end);
        reached.next_multiple_of(self.chain).max(self.settled).min(self.splices.len())
    }

    /// Makes the first `count` splices final.
    fn settle(&mut self, excerpt: &[&[f32]], offset: usize, count: usize) -> Result<()> {
        if count <= self.settled {
            return Ok(());
        }
        let Splicing { seek, overlap, .. } = self.sizes;
        let mut splices = self.splices[self.settled..count].to_vec();
        let new_search = || Search::new(overlap, seek + 1);
        let follow = |search: &mut Search, previous: Splice, output: usize| {
            let piece = previous.input + output - previous.output - offset;
            let first = self.first_candidate(output) - offset;
            offset + vectorize!(simd => search.best(simd, excerpt, piece, first))
        };

        // Each splice depends on the one before. To use threads, chains of them start from a guess;
        // each chain is then slid along the output until its start matches the end of the last.
        let link = |search: &mut Search, chain: &mut [Splice]| {
            for i in 1..chain.len() {
                chain[i].input = follow(search, chain[i - 1], chain[i].output);
            }
        };
        parallel::for_each(splices.chunks_mut(self.chain), new_search, link)?;
        let (mut search, mut previous) = (None, self.splices[..self.settled].last().copied());
        for chain in splices.chunks_mut(self.chain) {
            if let Some(previous) = previous {
                let guess = chain[0].input;
                let found =
                    follow(search.get_or_insert_with(new_search), previous, chain[0].output);
                chain[0].input = found;
                chain[1..]
                    .iter_mut()
                    .for_each(|splice| splice.output = splice.output + guess - found);
            }
            previous = chain.last().copied();
            parallel::poll_interrupt()?;
        }
        self.splices[self.settled..count].copy_from_slice(&splices);
        self.settled = count;
        if count == self.splices.len() {
            let end = self.end();
            self.splices
                .retain(|splice| splice.output == 0 || splice.output + overlap <= end.output);
            self.splices.push(end);
            self.settled = self.splices.len();
        }
        Ok(())
    }
}

/// Fills `span` with the stretched signal from sample `start` on. `samples` start at `offset`.
fn render(
    samples: &[f32],
    offset: usize,
    splices: &[Splice],
    fade: &[f32],
    start: isize,
    span: &mut [f32],
) {
    let end = start + span.len() as isize;
    let input = |splice: Splice, at: isize| {
        splice.input as isize - offset as isize + at - splice.output as isize
    };
    let first = splices[1..].partition_point(|splice| splice.output as isize <= start);
    let mut from = start;
    for (index, &splice) in splices.iter().enumerate().skip(first) {
        let to = splices.get(index + 1).map_or(end, |next| end.min(next.output as isize));
        let part = &mut span[(from - start) as usize..(to - start) as usize];
        read_padded(samples, input(splice, from), part);
        if index > 0 {
            let old = samples.get(input(splices[index - 1], from) as usize..).unwrap_or_default();
            let fade = fade.get(from as usize - splice.output..).unwrap_or_default();
            for ((new, old), share) in part.iter_mut().zip(old).zip(fade) {
                *new = old + (*new - old) * share;
            }
        }
        if to == end {
            break;
        }
        from = to;
    }
}
