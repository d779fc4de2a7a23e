"""Opens a recording with the decoder that its format needs."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import BinaryIO

from voxtrace import arguments, limits
from voxtrace.errors import InputError, naming
from voxtrace.io import containers
from voxtrace.io.decoding import Decoder, plain_decoder
from voxtrace.io.paths import PathLike, open_input
from voxtrace.io.surroundings import HEADER, read_at

# The suffixes of telephone systems that fix a format: FFmpeg's name, and any rate it needs.
_HEADERLESS: dict[str, tuple[str, int | None]] = {
    **dict.fromkeys((".ulaw", ".ul", ".ulw", ".mulaw", ".mu", ".pcmu", ".g711u"), ("mulaw", 8000)),
    **dict.fromkeys((".alaw", ".al", ".alw", ".pcma", ".g711a"), ("alaw", 8000)),
    **dict.fromkeys((".sln", ".slin"), ("s16le", 8000)),
    **{f".sln{rate}": ("s16le", 1000 * rate) for rate in (12, 16, 24, 32, 48, 96, 192)},
    ".sln44": ("s16le", 44100),
    ".gsm": ("gsm", 8000),
    ".g722": ("g722", None),
    ".g729": ("g729", None),
}
# A guess at these could be wrong in its rate, and would then look like a disguise.
_AMBIGUOUS = {
    **dict.fromkeys((".raw", ".pcm"), "PCM"),
    **dict.fromkeys((".g726", ".g726-16", ".g726-24", ".g726-32", ".g726-40"), "G.726"),
    ".vox": "Dialogic ADPCM (VOX)",
    ".adpcm": "ADPCM",
    ".g711": "G.711",
    ".g721": "G.721",
    ".g723": "G.723",
}
HEADERLESS_SUFFIXES = frozenset({*_HEADERLESS, *_AMBIGUOUS})
_FOREIGN = {
    rb".?#!SILK": "a SILK voice message",
    rb".(ds2|enc)": "a DSS Pro (DS2) dictation",
    rb".dss": "a DSS dictation of a kind",
    rb"MS_VOICE": "a Sony dictation (MSV or DVF)",
    rb"#!AMR(-WB)?_MC": "multichannel AMR",
    rb"#!EVS": "an EVS recording",
    rb"#!EVRC": "an EVRC recording",
    rb"#!iLBC": "an iLBC recording",
    rb"RIFF....QLCM": "a Qualcomm PureVoice (QCP) recording",
    rb"\xc0\xde\xc2": "a Codec 2 recording",
    rb"ajkg": "a bare Shorten file",
    rb"MThd": "a MIDI score",
}


@contextmanager
def decoder_for(
    path: PathLike, channel: int | None = None, file: BinaryIO | None = None
) -> Iterator[Decoder]:
    """Decode the file at `path`, or else an open `file` of that name. Errors start with the name.

    `channel` chooses the track in a file that has several.
    """
    with nullcontext(file) if file else open_input(path) as opened, naming(path):
        try:
            with closing(_decoder(opened, path, channel)) as decoder:
                check_rate(decoder.sample_rate)
                if not 0 < decoder.channels <= limits.MAX_CHANNELS:
                    raise InputError(
                        f"has {decoder.channels} channels; the limit is {limits.MAX_CHANNELS}"
                    )
                if channel and channel >= decoder.first_channel + decoder.channels:
                    raise InputError(
                        f"has no channel {channel}: it has {decoder.channels}, counted from 0"
                    )
                decoder.check_length(decoder.frames or 0)
                yield decoder
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror or error}") from None


def check_rate(sample_rate: int) -> None:
    """Refuse a rate that no recording has, before it makes seconds of sound into hours."""
    if not limits.MIN_RECORDING_RATE <= sample_rate <= limits.MAX_SAMPLE_RATE:
        raise InputError(
            f"states a sample rate of {sample_rate} Hz; that of a recording lies from "
            f"{limits.MIN_RECORDING_RATE} to {limits.MAX_SAMPLE_RATE} Hz"
        )


def _decoder(file: BinaryIO, path: PathLike, channel: int | None) -> Decoder:
    """libsndfile and `wave` for what they read in full, and FFmpeg for everything else."""
    layout = containers.inspect(file)
    if layout.plain and (decoder := plain_decoder(layout)):
        return decoder
    head, suffix = read_at(layout.parts[0], 0, 1024), os.path.splitext(path)[1].lower()  # noqa: PTH122
    if head.startswith(b"NIST") and b"embedded-shorten" in head:
        return _shorten(file if layout.ragged else layout.parts[0])
    from voxtrace.io.ffmpeg import FfmpegDecoder

    start = read_at(file, 0, 20)
    has_header = HEADER.search(start) or start.startswith((b"ID3", b"APETAGEX"))
    foreign = next((name for sign, name in _FOREIGN.items() if re.match(sign, start, re.S)), None)
    if suffix in HEADERLESS_SUFFIXES and not has_header and not foreign:
        if suffix in _AMBIGUOUS:
            raise InputError(
                f"is headerless {_AMBIGUOUS[suffix]}, and its name does not fix its rate and "
                "coding; convert it to WAV with the settings of the system that made it"
            )
        return FfmpegDecoder(containers.Layout([file]), channel, _HEADERLESS[suffix])
    try:
        return FfmpegDecoder(layout, channel)
    except InputError:
        if foreign:
            raise InputError(
                f"is {foreign} that voxtrace cannot decode; export it as WAV from the program "
                "that made it"
            ) from None
        raise


def _shorten(file: BinaryIO) -> Decoder:
    """NIST SPHERE packed with Shorten. FFmpeg lacks its mu-law, and never notices a cut."""
    import desphere

    fields = containers.sphere_fields(read_at(file, 0, 1024))
    arguments.within_memory("the recording", fields["sample_count"] * fields["channel_count"])
    try:
        wav = desphere.transcode_bytes(read_at(file, 0, file.seek(0, 2)))
    except desphere.DesphereError as error:
        raise InputError(f"is NIST SPHERE with Shorten that cannot be decoded: {error}") from None
    return _decoder(io.BytesIO(wav), "", None)
