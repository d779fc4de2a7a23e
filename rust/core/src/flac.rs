//! Symphonia's FLAC decoder, for files in which everything is as the header says.
//!
//! Symphonia passes over damage without a word. So this reader checks that each block follows on
//! the one before and that the blocks fill the file, and gives up at anything else. Naming the
//! fault is left to the caller.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use symphonia_bundle_flac::{FlacDecoder, FlacReader};
use symphonia_core::audio::{Audio, GenericAudioBufferRef};
use symphonia_core::codecs::audio::AudioDecoder;
use symphonia_core::formats::FormatReader;
use symphonia_core::io::MediaSourceStream;

/// Symphonia shifts samples of any width to the top of an `i32`.
const SCALE: f32 = 1.0 / (1u64 << 31) as f32;
/// A block's header and checksum, and the headers of its channels.
const MAX_HEADER_BYTES: usize = 64;
const MAX_METADATA_PIECES: usize = 256;

#[derive(Clone, Copy)]
pub struct Header {
    pub sample_rate: u32,
    pub channels: usize,
    pub bits: u32,
    pub frames: u64,
}

pub struct Reader {
    pub header: Header,
    /// The first frame that is lost, if it gave up because blocks are missing.
    pub gap: Option<u64>,
    packets: FlacReader<'static>,
    decoder: FlacDecoder,
    /// The frames in a block, if the header gives one number for all.
    block_frames: Option<u64>,
    /// The frames in all blocks so far, and those of the last that are not yet handed out.
    decoded: u64,
    left: usize,
    /// The bytes after the last block, if none were passed over.
    unread_bytes: u64,
}

impl Reader {
    /// None unless the file is FLAC of 16 or 24 bits that states its length.
    pub fn open(path: &Path) -> Option<Self> {
        let mut file = File::open(path).ok()?;
        let unread_bytes = file.metadata().ok()?.len().checked_sub(metadata_end(&mut file)?)?;
        file.rewind().ok()?;
        let source = MediaSourceStream::new(Box::new(file), Default::default());
        let open = AssertUnwindSafe(|| FlacReader::try_new(source, Default::default()));
        let packets = catch_unwind(open).ok()?.ok()?;
        let track = packets.tracks().first()?;
        let codec = track.codec_params.as_ref()?.audio()?;
        let header = Header {
            sample_rate: codec.sample_rate?,
            channels: codec.channels.as_ref()?.count(),
            bits: codec.bits_per_sample.filter(|bits| [16, 24].contains(bits))?,
            frames: track.num_frames.filter(|&frames| frames > 0)?,
        };
        let decoder = FlacDecoder::try_new(codec, &Default::default()).ok()?;
        let [least, most] = *codec.extra_data.as_ref()?.as_chunks().0.first_chunk()?;
        let block_frames = (least == most).then_some(u16::from_be_bytes(least).into());
        let (gap, decoded, left) = (None, 0, 0);
        Some(Self { header, gap, packets, decoder, block_frames, decoded, left, unread_bytes })
    }

    /// Fills `out` with the next frames, their channels interleaved. False if it has to give up.
    pub fn fill(&mut self, out: &mut [f32]) -> bool {
        matches!(catch_unwind(AssertUnwindSafe(|| self.try_fill(out))), Ok(Some(())))
    }

    fn try_fill(&mut self, mut out: &mut [f32]) -> Option<()> {
        let channels = self.header.channels;
        while out.len() >= channels {
            if self.left == 0 {
                self.decode_block()?;
            }
            let GenericAudioBufferRef::S32(block) = self.decoder.last_decoded() else {
                return None;
            };
            let count = self.left.min(out.len() / channels);
            let frames = out.split_off_mut(..count * channels)?;
            for channel in 0..channels {
                let samples = &block.plane(channel)?[block.frames() - self.left..];
                let scale = |(out, &sample): (&mut f32, &i32)| *out = sample as f32 * SCALE;
                match channels {
                    // Without a step, the loop vectorises.
                    1 => frames.iter_mut().zip(samples).for_each(scale),
                    _ => {
                        frames[channel..].iter_mut().step_by(channels).zip(samples).for_each(scale)
                    }
                }
            }
            self.left -= count;
        }
        Some(())
    }

    fn decode_block(&mut self) -> Option<()> {
        let packet = self.packets.next_packet().ok()??;
        let start = u64::try_from(packet.pts.get()).ok()?;
        let follows = start == self.decoded;
        // That a file numbers its blocks in the usual way is clear after two in order, or after one
        // of the stated size.
        let is_numbered = self.decoded > self.decoder.last_decoded().frames() as u64
            || self.block_frames == Some(self.decoded);
        self.gap = (is_numbered && start > self.decoded).then_some(self.decoded);
        self.left = self.decoder.decode(&packet).ok()?.frames();
        self.decoded += self.left as u64;
        self.unread_bytes = self.unread_bytes.checked_sub(packet.data.len() as u64)?;
        let Header { channels, bits, frames, .. } = self.header;
        // A longer packet has swallowed further blocks, whose checksums also come to zero.
        let uncompressed = (self.left * channels * (bits as usize + 1)).div_ceil(8);
        let is_single = packet.data.len() <= uncompressed + MAX_HEADER_BYTES;
        let is_within = self.decoded < frames || (self.decoded, self.unread_bytes) == (frames, 0);
        (follows && is_single && is_within).then_some(())
    }
}

/// Where the sound starts. Each piece of metadata opens with a flag for the last, and its length.
fn metadata_end(file: &mut File) -> Option<u64> {
    let (mut end, mut header) = (b"fLaC".len() as u64, [0; 4]);
    for _ in 0..MAX_METADATA_PIECES {
        file.seek(SeekFrom::Start(end)).and_then(|_| file.read_exact(&mut header)).ok()?;
        end += header.len() as u64 + u64::from(u32::from_be_bytes(header) & 0xff_ffff);
        if header[0] & 0x80 != 0 {
            return Some(end);
        }
    }
    None
}
