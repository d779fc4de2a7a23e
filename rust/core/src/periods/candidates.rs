//! Each frame's candidates for the pitch, and the best path through them (Boersma 1993).

use ndarray::Array2;

use crate::{Result, parallel};

/// The costs of a path are stated for frames this many seconds apart.
const STANDARD_STEP: f32 = 0.01;

/// The settings of the search, under the names of Praat's manual.
#[derive(Debug, Clone, Copy)]
pub struct Costs {
    /// In hertz. A candidate at or above it counts as unvoiced.
    pub ceiling: f32,
    /// Seconds between frames.
    pub time_step: f32,
    pub silence_threshold: f32,
    pub voicing_threshold: f32,
    pub octave_cost: f32,
    pub octave_jump_cost: f32,
    pub voiced_unvoiced_cost: f32,
}

pub struct Candidates {
    /// Frequency and strength, one row for each frame: zeros for "unvoiced", NaN for no candidate.
    pub table: Array2<[f32; 2]>,
    /// Each frame's peak amplitude, as a share of the signal's.
    pub intensities: Vec<f32>,
}

/// A candidate that a path can take.
#[derive(Clone, Copy)]
struct Node {
    column: u32,
    /// The place of the best node before it, among its own frame's.
    origin: u32,
    /// Octaves under the ceiling; NaN if unvoiced.
    octaves: f32,
    total: f32,
}

impl Costs {
    /// Adds a voiced candidate to a frame's `filled` ones, or to a full row in place of a weaker.
    #[inline]
    pub(super) fn offer(&self, candidate: [f32; 2], row: &mut [[f32; 2]], filled: &mut usize) {
        if let Some(free) = row.get_mut(*filled) {
            *free = candidate;
            *filled += 1;
            return;
        }
        let worth = |&[hertz, strength]: &[f32; 2]| strength + self.octave_cost * hertz.log2();
        let held = row[1..].iter_mut().map(|held| (worth(held), held));
        if let Some((least, weakest)) = held.min_by(|a, b| a.0.total_cmp(&b.0))
            && worth(&candidate) > least
        {
            *weakest = candidate;
        }
    }

    /// The strength of "unvoiced" in a frame of that intensity (equation 23).
    fn unvoiced_strength(&self, intensity: f32) -> f32 {
        if self.silence_threshold <= 0.0 {
            return self.voicing_threshold;
        }
        let loudness = intensity * (1.0 + self.voicing_threshold) / self.silence_threshold;
        self.voicing_threshold + (2.0 - loudness).max(0.0)
    }

    /// The cost of going from one node to the next (equation 27), at the standard time step.
    fn transition(&self, from: f32, to: f32) -> f32 {
        match (from.is_nan(), to.is_nan()) {
            (true, true) => 0.0,
            (false, false) => self.octave_jump_cost * (from - to).abs(),
            _ => self.voiced_unvoiced_cost,
        }
    }
}

impl Candidates {
    /// Viterbi's search. Each row starts with "unvoiced", and ends up starting with the path's.
    pub(super) fn choose_path(&mut self, costs: &Costs) -> Result<()> {
        let (mut nodes, mut firsts) = (Vec::<Node>::new(), Vec::new());
        let scale = STANDARD_STEP / costs.time_step;
        for (frame, row) in self.table.rows().into_iter().enumerate() {
            let before = firsts.last().copied().unwrap_or(0)..nodes.len();
            // Totals are kept relative to "unvoiced", so that they stay precise however long.
            let base = nodes.get(before.start).map_or(0.0, |node| node.total);
            firsts.push(nodes.len());
            for (column, &[hertz, strength]) in
                row.iter().take_while(|x| !x[0].is_nan()).enumerate()
            {
                let (octaves, strength) = match column {
                    0 => (f32::NAN, costs.unvoiced_strength(self.intensities[frame])),
                    _ if hertz >= costs.ceiling => continue,
                    _ => {
                        let octaves = (costs.ceiling / hertz).log2();
                        (octaves, strength - costs.octave_cost * octaves)
                    }
                };
                let total =
                    |from: &Node| from.total - scale * costs.transition(from.octaves, octaves);
                let (origin, best) = first_best(nodes[before.clone()].iter().map(total));
                let total = best - base + strength;
                nodes.push(Node { column: column as u32, origin: origin as u32, octaves, total });
            }
            if frame % 4096 == 0 {
                parallel::poll_interrupt()?;
            }
        }
        let last = &nodes[firsts.last().copied().unwrap_or(0)..];
        let mut place = first_best(last.iter().map(|node| node.total)).0;
        for (frame, first) in firsts.into_iter().enumerate().rev() {
            let node = nodes[first + place];
            self.table.swap((frame, 0), (frame, node.column as usize));
            place = node.origin as usize;
        }
        Ok(())
    }
}

/// The place and value of the first maximum, or zeros if there are no values.
fn first_best(values: impl Iterator<Item = f32>) -> (usize, f32) {
    values
        .enumerate()
        .reduce(|best, next| if next.1 > best.1 { next } else { best })
        .unwrap_or_default()
}
