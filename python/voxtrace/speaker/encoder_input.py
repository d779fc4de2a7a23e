"""The filter banks that each maker's encoders were trained on. The wrong ones give no error, only
worse embeddings, so a file must say whose they are.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from voxtrace import _native, arguments
from voxtrace.arguments import Floats
from voxtrace.dsp import spectra
from voxtrace.errors import InputError
from voxtrace.speech.front_end import CASEWORK, RATE

_GRID_LENGTH, _HOP = spectra.frame_grid(RATE, CASEWORK.frame_ms, CASEWORK.hop_ms)
_FFT_SIZE = 512
_PREEMPHASIS = 0.97
_KALDI_FLOOR = float(np.finfo(np.float32).eps)
_NEMO_GUARD, _NEMO_LEAST_SPREAD = 2.0**-24, 1e-5
_INT16_SCALE = 2.0**15


@dataclass(frozen=True)
class EncoderInput:
    """Log mel levels, on the frames of the casework front end."""

    recipe: str
    """"kaldi" treats each frame alone, and removes each filter's mean. "nemo" emphasises the whole
    signal, has librosa's filters, and also scales each to a spread of 1."""
    filters: int
    band_hz: tuple[float, float]
    window: str
    frame_ms: float
    scale: float
    """The value of a sample at full scale."""

    def __post_init__(self) -> None:
        arguments.choice("recipe", self.recipe, ("kaldi", "nemo"))
        spectra.filter_count("the encoder's number of filters", self.filters)
        arguments.choice("the encoder's window", self.window, spectra.WINDOWS)
        arguments.number("the encoder's frame, in ms,", self.frame_ms, 10, 32)

    def levels(self, samples: Floats, semitones: float = 0.0) -> Floats:
        """Return (frames, filters) for a voice that was shifted by `semitones`."""
        frames = spectra.whole_frames(len(samples), _GRID_LENGTH, _HOP)
        power = spectra.extract(_features(self, semitones), samples, frames)
        floored = power + _NEMO_GUARD if self.recipe == "nemo" else power.clip(_KALDI_FLOOR)
        return np.asarray(np.log(floored))

    def normalised(self, levels: Floats) -> Floats:
        """What the network takes of (pieces, frames, filters) levels."""
        centred = levels - levels.mean(axis=1, keepdims=True, dtype=np.float64)
        if self.recipe == "nemo":
            centred /= centred.std(axis=1, ddof=1, keepdims=True) + _NEMO_LEAST_SPREAD
            centred = centred.transpose(0, 2, 1)
        return np.ascontiguousarray(centred, np.float32)


def input_of(
    metadata: Mapping[str, str], inputs: Sequence[str], outputs: Sequence[str], width: object
) -> EncoderInput:
    """From what an ONNX file says: sherpa-onnx's metadata, or the names in WeSpeaker's export.

    `width` is the last axis of its first input.
    """
    is_wespeaker_export = (list(inputs), list(outputs)) == (["feats"], ["embs"])
    framework = metadata.get("framework", "wespeaker" if is_wespeaker_export else None)
    if framework not in ("3d-speaker", "wespeaker", "nemo"):
        found = f'is of the framework "{framework}"' if framework else "names no framework"
        raise InputError(
            f"is no speaker encoder that voxtrace knows: it takes {', '.join(inputs)} and {found}. "
            "Use WeSpeaker's export, or sherpa-onnx's of a 3D-Speaker, WeSpeaker or NeMo model"
        )
    stated = {"sample_rate": str(RATE), **metadata} if is_wespeaker_export else metadata
    _require(stated, "sample_rate", str(RATE))
    if framework == "nemo":
        _require(stated, "window_stride_ms", f"{CASEWORK.hop_ms:g}")
        _require(stated, "feature_normalize_type", "per_feature")
        filters, frame_ms = (_whole(stated, key) for key in ("feat_dim", "window_size_ms"))
        window = stated.get("window_type", "")
        return EncoderInput("nemo", filters, (0, RATE / 2), window, frame_ms, scale=1.0)
    if not isinstance(width, int):
        raise InputError("does not say how many filters it takes")
    kaldi = EncoderInput("kaldi", width, (20, RATE / 2), "povey", frame_ms=25.0, scale=1.0)
    if framework == "wespeaker":
        # As its makers do. sherpa-onnx gives these the Povey window, and leaves the mean in.
        return replace(kaldi, window="hamming", scale=_INT16_SCALE)
    _require(stated, "feature_normalize_type", "global-mean")
    return kaldi if _whole(stated, "normalize_samples") else replace(kaldi, scale=_INT16_SCALE)


def _require(metadata: Mapping[str, str], key: str, value: str) -> None:
    if metadata.get(key) != value:
        raise InputError(f"its metadata must have {key} {value}, not {metadata.get(key, 'none')}")


def _whole(metadata: Mapping[str, str], key: str) -> int:
    if not metadata.get(key, "").isdecimal():
        raise InputError(f"its metadata must have a whole number for {key}")
    return int(metadata[key])


@spectra.cached
def _features(settings: EncoderInput, semitones: float) -> spectra.Features:
    """The filters move with the voice, and the frame shrinks as its periods do.

    That resolves the harmonics as in the natural voice, without the splices of restored audio.
    """
    ratio = 2 ** (semitones / 12)
    length = round(settings.frame_ms * RATE / 1000 / ratio)
    size = max(2 * _FFT_SIZE, spectra.fft_size(length)) if semitones else _FFT_SIZE
    hertz = spectra.bin_hertz(RATE, size) / ratio
    if is_nemo := settings.recipe == "nemo":
        edges = spectra.slaney_edges(settings.filters, *settings.band_hz)
        bank = _native.spectral.triangles(edges, hertz)
        bank *= 2 / (edges[2:] - edges[:-2])[:, None]
    else:
        edges = spectra.mel_edges(settings.filters, *settings.band_hz)
        bank = _native.spectral.triangles(spectra.to_mel(edges), spectra.to_mel(hertz))
    return spectra.Features(
        (settings.scale * spectra.WINDOWS[settings.window](length)).astype(np.float32),
        _HOP,
        size,
        first=(_GRID_LENGTH - length) // 2,
        signal_preemphasis=_PREEMPHASIS * is_nemo,
        remove_mean=not is_nemo,
        frame_preemphasis=_PREEMPHASIS * (not is_nemo),
        bank=(bank * (_FFT_SIZE / size)).astype(np.float32),
    )
