"""How a recording is stored, as a report states it."""

import math
import re
from dataclasses import dataclass
from typing import Self

from voxtrace.io.formats import decoder_for
from voxtrace.io.paths import as_path
from voxtrace.io.recording import Recording
from voxtrace.io.stream import Stream

# What the decoders call a codec, and what a reader does.
_CODEC_NAMES = {
    r"gsm(610|_ms)?": "GSM telephone audio",
    r"amr_?(nb|wb)": "AMR mobile telephone audio",
    r"(pcm_)?(m?u-?law)": "G.711 mu-law telephone audio",
    r"(pcm_)?a-?law": "G.711 A-law telephone audio",
    r".*adpcm.*": "ADPCM",
    r"pcm_[su]?(\d+)([lb]e)?": r"uncompressed \1-bit PCM",
    r"float|double|pcm_f\d+[lb]e": "uncompressed floating-point PCM",
    r"mp3(float)?|mpeg_layer_iii": "MP3",
    r"(lib)?opus": "Opus",
    r"(lib)?vorbis": "Vorbis",
}


def codec_in_words(codec: str) -> str:
    """The name under which a reader would know or look up a decoder's codec."""
    for pattern, words in _CODEC_NAMES.items():
        if found := re.fullmatch(pattern, codec):
            return found.expand(words)
    return codec.upper()


@dataclass(frozen=True)
class FileFormat:
    """Of a whole file, whatever part of it is selected."""

    codec: str
    """The decoder's name for it, in lower case."""
    sample_rate: int
    channels: int
    seconds: float
    size: int
    """In bytes."""

    @classmethod
    def of(cls, recording: Recording) -> Self:
        """Of the track that holds the recording's channel."""
        path = as_path(recording.path)
        seconds = Stream(path, channel=recording.channel).file_seconds(math.inf)
        with decoder_for(path, recording.channel) as decoder:
            stored = decoder.codec.lower(), decoder.sample_rate, decoder.channels
        return cls(*stored, seconds, path.stat().st_size)

    @property
    def kilobits(self) -> float:
        """A second, for each channel."""
        return 8 * self.size / 1000 / self.seconds / self.channels

    def in_words(self) -> str:
        """On one line."""
        channels = "mono" if self.channels == 1 else f"{self.channels} channels"
        length = f"{self.seconds:,.1f} s, {self.size:,} bytes"
        codec, _, container = self.codec.partition(" in ")
        stored = codec_in_words(codec)
        if container == "flac":  # which one decoder calls PCM
            stored = "lossless FLAC"
        elif container not in ("", codec):
            stored += f" ({'MP4' if 'mp4' in container else container.split(',')[0].upper()} file)"
        return f"{stored}, {self.sample_rate:,} Hz, {channels}, {length}"
