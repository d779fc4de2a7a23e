"""`disguise`, `restore` and `features` work piece by piece, and give what the whole gives."""

import tracemalloc

import numpy as np
import pytest
import soundfile

import voxtrace as vt
from voxtrace.case import feature_export
from voxtrace.dsp import stretching
from voxtrace.io import examples, stream


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(stream, "_MOST_HELD_VALUES", 2**16)
    monkeypatch.setattr(stretching, "_PIECE_VALUES", 100_003)
    monkeypatch.setattr(feature_export, "_SAMPLES_AT_ONCE", 50_001)


@pytest.fixture(scope="module")
def sound():
    """Four minutes of two channels at 16 kHz."""
    voices = [vt.load(examples.folder() / f"{name}-1.opus", 16000) for name in ("john", "cori")]
    return np.stack([np.resize(voice.samples, 240 * 16000) for voice in voices])


@pytest.fixture(scope="module")
def call(sound, tmp_path_factory):
    vt.save(path := tmp_path_factory.mktemp("long") / "call.wav", sound, 16000, encoding="FLOAT")
    return path


@pytest.mark.parametrize("seed", range(60))
def test_any_change_in_any_pieces_has_the_bits_of_the_whole(seed, sound, monkeypatch):
    rng = np.random.default_rng(seed)
    reach = 1 if seed % 2 else 5  # octaves
    changes = {
        "pitch": rng.choice([0, 12 * rng.uniform(-reach, reach)]),
        "tempo": rng.choice([1, 2 ** rng.uniform(-2, reach)]),
        "rate": rng.choice([1, 2, 2 ** rng.uniform(-1, reach)]),
        "sequence_ms": rng.choice([None, 3, 400]),
        "seek_ms": rng.choice([None, 0, 60]),
        "formants": [None, None, 0, -3.5][seed // 2 % 4],
    }
    audio = sound[: rng.integers(1, 3), : rng.choice([9, 2000, 300_001, 900_000])]
    whole = vt.disguise(audio, 16000, **changes)
    monkeypatch.setattr(stretching, "_PIECE_VALUES", int(rng.integers(20_000, 200_000)))
    blocks = np.split(audio, np.sort(rng.integers(audio.shape[1], size=40)), axis=1)
    plan = stretching.planned(audio.shape[1], 16000, **changes)
    pieces = [whole[:, :0], *stretching.change_blocks(blocks, audio.shape, plan)]
    np.testing.assert_array_equal(np.concatenate(pieces, axis=1), whole)


def peak_bytes(cli, *words):
    tracemalloc.start()
    result = cli(*words)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.exit_code == 0, result.output
    return peak


@pytest.mark.usefixtures("small_pieces")
def test_disguise(cli, sound, call, tmp_path):
    peak = peak_bytes(
        cli, "disguise", call, out := tmp_path / "out.wav", "--pitch=4", "--tempo=1.1"
    )
    np.testing.assert_array_equal(
        soundfile.read(out, dtype="float32")[0].T, vt.disguise(sound, 16000, pitch=4, tempo=1.1)
    )
    assert peak < sound.nbytes / 2


@pytest.mark.usefixtures("small_pieces")
@pytest.mark.parametrize("method", ["pitch", "rate"])
def test_restore(method, cli, sound, call, tmp_path):
    options = ("--semitones=3", "--method", method, "--start=1")
    peak = peak_bytes(cli, "restore", call, out := tmp_path / "out.wav", *options)
    restored = vt.restore(vt.load(call, start=1), 3, method=method)
    vt.save(expected := tmp_path / "expected.wav", restored.samples, 16000)
    assert out.read_bytes() == expected.read_bytes()
    assert peak < sound.nbytes / 2


@pytest.mark.usefixtures("small_pieces")
@pytest.mark.parametrize("kind", ["mfcc", "f0", "formants"])
def test_features(kind, cli, sound, call, tmp_path):
    out = tmp_path / "out.npy"
    peak = peak_bytes(cli, "features", call, "--channel=1", "--kind", kind, "-o", out)
    whole = getattr(vt, kind)(sound[1], 16000)
    expected = whole if kind == "mfcc" else whole.frequencies.reshape(len(whole.times), -1)
    np.testing.assert_array_equal(np.load(out)[:, : expected.shape[1]], expected)
    assert peak < sound[1].nbytes
