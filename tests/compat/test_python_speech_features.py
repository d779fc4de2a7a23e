import inspect
from operator import attrgetter

import numpy as np
import pytest

from signals import assert_within_range, babble, draw
from voxtrace.compat import python_speech_features as ours

peer = pytest.importorskip("python_speech_features")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")


SIGPROC = ["framesig", "deframesig", "magspec", "powspec", "logpowspec", "preemphasis"]


@pytest.mark.parametrize(
    "name", ["mfcc", "fbank", "logfbank", "ssc", "delta", *(f"sigproc.{name}" for name in SIGPROC)]
)
def test_signatures_match(name):
    def described(module):
        found = inspect.signature(attrgetter(name)(module)).parameters.values()
        return [(each.name, None if each.name == "winfunc" else each.default) for each in found]

    assert described(ours) == described(peer)


@pytest.mark.parametrize("seed", range(80))
def test_features(seed):
    rng = np.random.default_rng(seed)
    signal = np.r_[babble(rng, rng.integers(50, 12000)), np.zeros(rng.choice([0, 2000]))]
    signal = (signal * 20000).astype(np.int16) if seed % 2 else signal
    options = draw(
        rng,
        samplerate=[8000, 16000, 22050, 44100],
        winlen=[0.02, 0.025, 0.032],
        winstep=[0.01, 0.0125, 0.04],
        nfilt=[13, 26, 40, 80],
        nfft=[400, 512, 551, 1024, 2048],
        lowfreq=[0, 64, 300],
        highfreq=[None, 3400],
        preemph=[0, 0.95, 0.97],
    )
    assert_within_range(ours.logfbank(signal, **options), peer.logfbank(signal, **options))
    options |= draw(rng, winfunc=[np.ones, np.hamming, np.hanning])
    found, expected = ours.fbank(signal, **options), peer.fbank(signal, **options)
    assert_within_range(np.column_stack(found), np.column_stack(expected))
    with np.errstate(invalid="ignore"):  # an empty filter has no centroid
        found, expected = ours.ssc(signal, **options), peer.ssc(signal, **options)
    np.testing.assert_allclose(found, expected, atol=1e-4 * options["samplerate"] / 2, strict=True)
    options |= draw(rng, numcep=[12, 13, 20], ceplifter=[0, 22], appendEnergy=[True, False])
    expected = peer.mfcc(signal, **options)
    assert_within_range(ours.mfcc(signal, **options), expected)
    np.testing.assert_allclose(
        ours.delta(expected, seed % 4 + 1), peer.delta(expected, seed % 4 + 1), atol=1e-12
    )


@pytest.mark.parametrize("seed", range(24))
def test_sigproc(seed):
    rng = np.random.default_rng(seed)
    signal = (babble(rng, rng.integers(50, 6000)) * 20000).astype(rng.choice(["i2", "f4", "f8"]))
    framing = draw(rng, frame_len=[400, 220.5], frame_step=[160, 110.25], winfunc=[np.hamming])
    frames, size = peer.sigproc.framesig(signal, **framing), int(rng.choice([256, 401, 512]))
    for name, given, options, share in [
        ("preemphasis", [signal, 0.9], {}, 1e-6),
        ("framesig", [signal], framing, 0),
        ("deframesig", [frames, len(signal) * (seed % 2)], framing, 1e-12),
        ("magspec", [frames, size], {}, 1e-5),
        ("powspec", [frames, size], {}, 1e-5),
        ("logpowspec", [frames, size, seed % 2], {}, 1e-3),
    ]:
        found, expected = (getattr(each.sigproc, name)(*given, **options) for each in (ours, peer))
        assert_within_range(found, expected, share)


def test_other_names_are_the_originals():
    assert ours.hz2mel is peer.hz2mel
    assert ours.sigproc.round_half_up is peer.sigproc.round_half_up
