"""Symphonia reads whole FLAC files, and leaves every other kind to libsndfile."""

import numpy as np
import pytest
import soundfile

import voxtrace as vt
from voxtrace.io import decoding
from voxtrace.io.audio import load_channels

SYNC = b"\xff\xf8\xc5\x08"  # the start of a block of 4,096 samples of 16-bit mono at 16 kHz


@pytest.fixture
def long_flac(speech, tmp_path):
    """More samples than are read at once, so that libsndfile has to take over part of the way."""
    samples = np.tile(speech, 3)
    vt.save(path := tmp_path / "long.flac", samples, 16000)
    return path, samples


@pytest.mark.parametrize("encoding", ["PCM_16", "PCM_24"])
@pytest.mark.parametrize("shape", [(1, 1), (4096, 1), (140_001, 1), (70_001, 2), (9000, 5)])
def test_whole_files_need_no_libsndfile(shape, encoding, tmp_path, monkeypatch):
    samples = np.sin(np.random.default_rng(0).normal(0, 0.1, shape).cumsum(axis=0))
    soundfile.write(path := tmp_path / "é.flac", samples, 44100, encoding)
    expected = soundfile.read(path, dtype="float32", always_2d=True)[0].T
    monkeypatch.delattr(decoding, "_sndfile")
    np.testing.assert_array_equal(load_channels(path)[0], expected)
    np.testing.assert_array_equal(vt.load(path, channel=shape[1] - 1).samples, expected[-1])


def test_a_closing_tag_costs_no_sample(long_flac):
    path, samples = long_flac
    path.write_bytes(path.read_bytes() + b"TAG" + b"title".ljust(125))
    np.testing.assert_array_equal(vt.load(path).samples, samples)


@pytest.mark.parametrize("fault", ["missing", "repeated", "appended", "part appended"])
def test_blocks_out_of_place_are_errors_though_each_is_intact(fault, long_flac):
    path, _ = long_flac
    data = path.read_bytes()
    start, end, later = (data.index(SYNC + bytes([number])) for number in (40, 41, 50))
    faulty = {
        "missing": data[:start] + data[end:],
        "repeated": data[:later] + data[start:],
        "appended": data + data[start:],
        "part appended": data + data[start + 99 :],
    }
    path.write_bytes(faulty[fault])
    with pytest.raises(vt.InputError, match=r"long\.flac: .*(damaged|after its stated end)"):
        vt.load(path)


@pytest.mark.parametrize("lost", [1, 20, 40])
def test_the_sound_before_a_missing_block_can_be_selected(lost, long_flac):
    path, samples = long_flac
    data = path.read_bytes()
    start, end = (data.index(SYNC + bytes([number])) for number in (lost, lost + 1))
    path.write_bytes(data[:start] + data[end:])
    seconds = lost * 4096 / 16000
    rounded_down = int(100 * seconds) / 100
    with pytest.raises(vt.InputError, match=f"only the first {rounded_down} s can be read"):
        vt.load(path)
    np.testing.assert_array_equal(vt.load(path, end=seconds).samples, samples[: lost * 4096])
