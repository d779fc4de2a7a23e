"""MFCCs and their relatives, and the drop-ins for Kaldi and python_speech_features."""

from collections.abc import Iterator
from functools import partial
from operator import attrgetter
from typing import Any

import kaldi_native_fbank as knf
import librosa
import numpy as np
import python_speech_features as psf

import voxtrace as vt
from benches.case import Case
from benches.cases.librosa_calls import same_values
from voxtrace.compat import kaldi
from voxtrace.compat import python_speech_features as our_psf
from voxtrace.dsp.cepstra import power_spectrogram


def same_features(ours: Any, theirs: Any, peer: str) -> None:
    if peer == "Kaldi":
        theirs = np.array([theirs.get_frame(i) for i in range(theirs.num_frames_ready)])
    if isinstance(theirs, tuple):
        ours, theirs = np.column_stack(ours), np.column_stack(theirs)
    same_values(ours, theirs, peer)


def run_kaldi(computer: Any, options: Any, samples: list[float]) -> Any:
    """Only the C++ is timed: it is given the list that it reads fastest, and keeps its frames."""
    options.frame_opts.dither = 0
    online = computer(options)
    online.accept_waveform(options.frame_opts.samp_freq, samples)
    online.input_finished()
    return online


def our_convention() -> Any:
    options = knf.MfccOptions()
    options.frame_opts.window_type, options.mel_opts.num_bins = "hamming", 26
    options.use_energy, options.cepstral_lifter = False, 0
    return options


def cases(inputs: Any) -> Iterator[Case]:
    rate = inputs.sample_rate
    for size, unscaled in inputs.sizes.items():
        # At the scale of 16-bit values, which Kaldi's floor on the logarithm assumes.
        sound = unscaled * 32768
        listed = sound.tolist()
        case = partial(Case, size=size, amount=len(sound) / rate, unit="x real time")
        yield case(
            "mfcc, 25/10 ms",
            ours=partial(vt.mfcc, sound, rate),
            # Of the peers, only Kaldi can be set to compute the same numbers.
            peers={"Kaldi": partial(run_kaldi, knf.OnlineMfcc, our_convention(), listed)},
            agree=same_features,
            target=4,
        )
        for work, peer, ours, theirs in drop_ins(sound, listed, rate):
            target = 4 if "mfcc" in work else None
            agree = partial(same_values, share=0.05) if "logpowspec" in work else same_features
            yield case(work, ours=ours, peers={peer: theirs}, agree=agree, target=target)
        cepstra = vt.mfcc(sound, rate)
        slopes = partial(librosa.feature.delta, cepstra, width=5, axis=0, mode="nearest")
        yield case(
            "deltas",
            ours=partial(vt.deltas, cepstra),
            peers={"librosa": slopes},
            agree=same_features,
        )
        plain = {"NumPy": lambda c=cepstra: (c - c.mean(0)) / c.std(0)}
        yield case("cmvn", ours=partial(vt.cmvn, cepstra), peers=plain, agree=same_features)
        yield case("power_spectrogram", ours=partial(power_spectrogram, sound, rate))
        yield case("detect_speech", ours=partial(vt.detect_speech, sound, rate))


def drop_ins(sound: Any, listed: list[float], rate: int) -> Iterator[tuple[str, str, Any, Any]]:
    frames = our_psf.sigproc.framesig(sound, 400, 160)
    for path, values in [
        *((name, (sound, rate)) for name in ("mfcc", "fbank", "logfbank", "ssc")),
        ("delta", (our_psf.mfcc(sound, rate), 2)),
        ("sigproc.preemphasis", (sound,)),
        ("sigproc.framesig", (sound, 400, 160)),
        ("sigproc.deframesig", (frames, 0, 400, 160)),
        *((f"sigproc.{name}", (frames, 512)) for name in ("magspec", "powspec", "logpowspec")),
    ]:
        ours, theirs = (partial(attrgetter(path)(each), *values) for each in (our_psf, psf))
        yield f"compat.{psf.__name__} {ours.func.__name__}", psf.__name__, ours, theirs
    for ours, computer, options in [
        (kaldi.mfcc, knf.OnlineMfcc, knf.MfccOptions()),
        (kaldi.fbank, knf.OnlineFbank, knf.FbankOptions()),
    ]:
        theirs = partial(run_kaldi, computer, options, listed)
        yield f"compat.kaldi {ours.__name__}", "Kaldi", partial(ours, sound, rate), theirs
