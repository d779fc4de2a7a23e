//! Finds the seeds through a hash table, so that no frame is tried against all the others.

use super::alignment::{Alignment, is_seed};
use super::code::Code;
use crate::{Result, parallel, require};

/// Nearer frames are alike because a voice is steady, or was slowed down.
const LEAST_LAG: usize = 20;
/// The codes of a copy's outermost frames also depend on what lies beside it.
const EDGE_FRAMES: usize = 3;
/// Known recordings are indexed about this many frames at a time, which the cache can hold.
const TILE_FRAMES: usize = 1 << 17;

#[derive(Clone, Copy)]
struct Entry {
    code: Code,
    recording: u32,
    frame: u32,
}

/// The voiced frames of some recordings, in buckets by key.
struct Index {
    starts: Vec<u32>,
    entries: Vec<Entry>,
    bits: u32,
}

impl Index {
    fn new(unsorted: Vec<Entry>) -> Self {
        let bits = (2 * unsorted.len() + 2).ilog2();
        let mut starts = vec![0; (1 << bits) + 1];
        for entry in &unsorted {
            starts[bucket(entry.code, bits)] += 1;
        }
        for i in 1..starts.len() {
            starts[i] += starts[i - 1];
        }
        let mut entries = unsorted.clone();
        for entry in unsorted.into_iter().rev() {
            let start = &mut starts[bucket(entry.code, bits)];
            *start -= 1;
            entries[*start as usize] = entry;
        }
        Self { starts, entries, bits }
    }

    /// The entries that may have this code's key, in the order that they were given.
    fn near(&self, code: Code) -> &[Entry] {
        let bucket = bucket(code, self.bits);
        &self.entries[self.starts[bucket] as usize..self.starts[bucket + 1] as usize]
    }
}

/// Fibonacci hashing.
fn bucket(code: Code, bits: u32) -> usize {
    (u64::from(code.key()).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (u64::BITS - bits)) as usize
}

fn voiced(codes: &[u64], recording: usize) -> impl Iterator<Item = Entry> {
    let entry =
        move |(&code, frame)| Entry { code: Code(code), recording: recording as u32, frame };
    codes.iter().zip(0..).map(entry).filter(|entry| entry.code.voiced())
}

/// Marks the frames that are copies of earlier ones.
pub fn repeated(codes: &[u64]) -> Vec<bool> {
    let (index, mut marks) = (Index::new(voiced(codes, 0).collect()), vec![false; codes.len()]);
    for later in voiced(codes, 0) {
        let at_copy = later.frame as usize;
        if marks[at_copy] {
            continue;
        }
        let copy = (index.near(later.code).iter())
            .take_while(|entry| entry.frame as usize + LEAST_LAG <= at_copy)
            .filter(|entry| is_seed(entry.code, later.code))
            .map(|entry| entry.frame as usize)
            .map(|at_original| Alignment { original: codes, copy: codes, at_original, at_copy })
            .find(Alignment::is_repeat);
        if let Some(copy) = copy {
            let extent = copy.extent();
            let end = (extent.end + EDGE_FRAMES).min(codes.len());
            marks[extent.start.saturating_sub(EDGE_FRAMES)..end].fill(true);
        }
    }
    marks
}

/// Whether the recordings of each trial share audio. No answer depends on the other trials.
pub fn shared(recordings: &[&[u64]], known: &[usize], questioned: &[usize]) -> Result<Vec<bool>> {
    require!(known.len() == questioned.len(), "each trial needs two recordings");
    require!(
        known.iter().chain(questioned).all(|&i| i < recordings.len()),
        "a trial names a recording that is not there"
    );
    let mut partners = vec![Vec::new(); recordings.len()];
    for (&known, &questioned) in known.iter().zip(questioned) {
        partners[known].push(questioned as u32);
    }
    let (mut tiles, mut frames) = (Vec::<Vec<usize>>::new(), 0);
    for i in (0..recordings.len()).filter(|&i| !partners[i].is_empty()) {
        match tiles.last_mut() {
            Some(tile) if frames < TILE_FRAMES => tile.push(i),
            _ => {
                tiles.push(vec![i]);
                frames = 0;
            }
        }
        frames += recordings[i].len();
    }
    let found = parallel::map(tiles.iter(), || (), |(), x| in_tile(recordings, x, &partners))?;
    let mut copies = vec![Vec::new(); recordings.len()];
    for (known, questioned) in found.into_iter().flatten() {
        copies[known].push(questioned);
    }
    Ok(known.iter().zip(questioned).map(|(&k, q)| copies[k].binary_search(q).is_ok()).collect())
}

/// The pairs of one of `tile` and a partner of any of them that share audio, by rising partner.
fn in_tile(recordings: &[&[u64]], tile: &[usize], partners: &[Vec<u32>]) -> Vec<(usize, usize)> {
    let members = tile.iter().enumerate();
    let index = Index::new(members.flat_map(|(place, &i)| voiced(recordings[i], place)).collect());
    let mut asked = vec![false; recordings.len()];
    for &partner in tile.iter().flat_map(|&i| &partners[i]) {
        asked[partner as usize] = true;
    }
    let (mut pairs, mut last_copy) = (Vec::new(), vec![None; tile.len()]);
    for (questioned, &copy) in recordings.iter().enumerate().filter(|&(i, _)| asked[i]) {
        for Entry { code, frame, .. } in voiced(copy, questioned) {
            for entry in index.near(code).iter().filter(|entry| is_seed(entry.code, code)) {
                let place = entry.recording as usize;
                let (at_original, at_copy) = (entry.frame as usize, frame as usize);
                let aligned =
                    Alignment { original: recordings[tile[place]], copy, at_original, at_copy };
                if last_copy[place] != Some(questioned) && aligned.is_copy() {
                    last_copy[place] = Some(questioned);
                    pairs.push((tile[place], questioned));
                }
            }
        }
    }
    pairs
}
