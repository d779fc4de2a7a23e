"""The librosa drop-ins for spectra and periods, beside librosa, sonara and audioflux."""

from collections.abc import Callable, Iterator
from functools import partial
from operator import attrgetter
from typing import Any

import librosa
import numpy as np
import sonara

from benches.case import Case
from benches.inputs import Inputs
from voxtrace.compat import librosa as our_librosa

try:
    import audioflux
except ImportError:  # it is large, so only `make bench` installs it
    audioflux = None

_SPEECH = {"n_fft": 512, "hop_length": 160, "n_mels": 40}
_FFT_BITS, _HOP = 11, 512


def same_values(ours: Any, theirs: Any, peer: str, share: float = 1e-4) -> None:
    """Equal shapes, and values within a share of the peer's range."""
    assert np.shape(ours) == np.shape(theirs), f"{peer} gives another shape"
    span = np.ptp(np.abs(theirs) if np.iscomplexobj(theirs) else theirs)
    assert np.abs(ours - theirs).max() <= share * span, f"{peer} gives other values"


def _same_bins(ours: Any, theirs: Any, peer: str) -> None:
    assert np.mean(ours == theirs) > 0.98, f"{peer} gives other bins"


def _same_periods(ours: Any, theirs: Any, peer: str) -> None:
    """The peers' difference functions vary, so F0 is compared in the median voiced frame."""
    if isinstance(ours, tuple):
        ours, theirs = ours[0], theirs[0]
    assert ours.shape == theirs.shape, f"{peer} gives other frames"
    difference = np.nanmedian(np.abs(ours[theirs > 0] / theirs[theirs > 0] - 1))
    assert difference < 0.02, f"F0 differs from {peer}'s by a median of {difference:.1%}"


def _first_parts(ours: Any, theirs: Any, peer: str) -> None:
    same_values(ours[0], theirs[0], peer)


def cases(inputs: Inputs) -> Iterator[Case]:
    for (size, sound), wav in zip(
        inputs.sizes.items(), (inputs.short_wav, inputs.long_wav), strict=True
    ):
        yield from _calls(sound, inputs.sample_rate, size, wav)


def _calls(y: Any, rate: int, size: str, wav: Any) -> Iterator[Case]:
    def row(
        path: str,
        *args: Any,
        note: str = "",
        agree: Callable[..., None] = same_values,
        target: float | None = None,
        more: dict[str, Callable[[], Any]] | None = None,
        **options: Any,
    ) -> Case:
        name = path.rpartition(".")[2]
        peers = {"librosa": partial(attrgetter(path)(librosa), *args, **options)}
        if name in ("mfcc", "melspectrogram", "stft", "rms", "spectral_centroid"):
            peers["sonara"] = partial(getattr(sonara, name), *args, **options)
        ours = partial(attrgetter(path)(our_librosa), *args, **options)
        work, seconds = f"compat.librosa {name}{note}", len(y) / rate
        return Case(work, size, ours, peers | (more or {}), agree, seconds, "x real time", target)

    given, pitches = {"y": y, "sr": rate}, {"fmin": 65, "fmax": 500, "sr": rate}
    # Peers that do not centre their frames get a padded signal, and are not timed for padding it.
    padded = np.pad(y, 2 ** (_FFT_BITS - 1))
    transforms, trackers = {}, {"sonara": partial(sonara.yin, padded, **pitches)}
    if audioflux:
        transform = audioflux.STFT(_FFT_BITS, audioflux.type.WindowType.HANN, _HOP)
        tracker = audioflux.PitchYIN(rate, pitches["fmin"], pitches["fmax"], _FFT_BITS, _HOP, 1024)
        transforms["audioflux"] = partial(transform.stft, padded)
        trackers["audioflux"] = lambda: tracker.pitch(padded)[0]

    for path in "feature.mfcc", "feature.melspectrogram":
        yield row(path, target=4, **given)
        yield row(path, note=", 10 ms", target=4, **given, **_SPEECH)
    yield row("stft", y, target=2, more=transforms)
    yield row("yin", y, agree=_same_periods, target=4, more=trackers, **pitches)
    # sonara's pyin is left out: its F0 is several semitones from that of every other tracker.
    yield row("pyin", y, agree=_same_periods, target=4, **pitches)
    spectra, mel = our_librosa.stft(y), our_librosa.feature.melspectrogram(**given)
    yield row("istft", spectra)
    yield row("power_to_db", mel)
    yield row("amplitude_to_db", np.abs(spectra))
    yield row("feature.delta", our_librosa.feature.mfcc(**given, **_SPEECH))
    yield row("feature.rms", y=y)
    yield row("feature.zero_crossing_rate", y)
    yield row("feature.spectral_centroid", **given)
    yield row("feature.spectral_bandwidth", **given)
    yield row("feature.spectral_rolloff", agree=_same_bins, **given)
    yield row("feature.spectral_flatness", agree=partial(same_values, share=1e-3), y=y)
    yield row("effects.preemphasis", y)
    yield row("effects.trim", y, agree=_first_parts)
    yield row("effects.split", y, top_db=20)
    yield row("load", wav, agree=_first_parts, sr=None)
