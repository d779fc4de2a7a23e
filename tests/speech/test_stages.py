"""Each stage that Rust does for a passage, against its plain reference."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import plain_stages as plain
import voxtrace as vt
from voxtrace import _native
from voxtrace.dsp.cepstra import power_spectrogram
from voxtrace.io import examples
from voxtrace.speaker.diarizer import Windowing, shipped_diarizer
from voxtrace.speech.cepstral_view import CepstralView, Denoising
from voxtrace.speech.filter_bank import FilterBank
from voxtrace.speech.front_end import CASEWORK, RATE
from voxtrace.speech.passages import Speech
from voxtrace.speech.scene import Scene
from voxtrace.speech.texture import textures
from voxtrace.voice.head import frame_votes
from voxtrace.voice.splices import rhythm, seam_features
from voxtrace.voice.traces import frame_traces
from voxtrace.voice.voice_model import voice_model

BANK = FilterBank((110, 3800), knee_hz=300, filters=21)
VIEW = CepstralView(BANK, cepstra=13, delta_orders=2, delta_reach=3, floor=5e-3)


@cache
def speech(name):
    """A man; and a woman on a noisy telephone, with digital silence in the middle."""
    audio = vt.load(examples.folder() / f"{name}.opus", RATE)
    if name == "cori-1":
        samples = audio.resampled(8000).resampled(RATE).samples
        noisy = samples + np.random.default_rng(0).normal(0, 0.05 * samples.std(), len(samples))
        audio = vt.Audio(np.insert(noisy, 3 * RATE, np.zeros(RATE)), RATE)
    return Speech(audio)


@pytest.fixture(params=["john-1", "cori-1"])
def name(request):
    return request.param


@pytest.fixture
def whole(name):
    [passage] = speech(name).passages(CASEWORK)
    return passage


@pytest.fixture(params=[1, 2, None], ids=["one frame", "two frames", "all"])
def passage(request, whole):
    first = int(whole.voiced.argmax())
    return whole.only(slice(first, first + request.param)) if request.param else whole


@pytest.mark.parametrize("semitones", [0, -3.5])
@pytest.mark.parametrize(
    "settings",
    [
        {"pauses": "cut first"},
        {"pauses": "cut last", "delta_orders": 1},
        {"pauses": "kept", "delta_orders": 0, "floor": 0, "least_power": 1e-4},
        {"denoising": Denoising(kept=0.02, restored=0.3, frame_floor=0.01, voice_reach=7)},
    ],
)
def test_cepstral_views(whole, settings, semitones):
    view = replace(VIEW, **settings)
    found = view.frames(whole, semitones)
    assert_allclose(found, plain.cepstral_frames(view, whole, semitones), atol=2e-4)
    assert found.shape == (len(view.rows(whole)), view.width)


def test_the_spectral_view(passage):
    view = shipped_diarizer().embedder.view
    assert_allclose(view.frames(passage, 2.5), plain.spectral_frames(view, passage, 2.5), atol=1e-5)


def test_the_features_of_the_voice_model(passage):
    features = voice_model(None).features
    assert_allclose(features(passage), plain.frame_features(features, passage), atol=5e-5)


def test_the_features_of_seams(passage):
    traces = frame_traces(passage)
    assert_allclose(seam_features(passage, traces), plain.seam_features(passage, traces), atol=5e-5)


def test_a_trace_is_the_same_at_another_sample_rate(whole):
    samples = vt.Audio(whole.samples, RATE).resampled(8000).samples
    narrow = replace(whole, samples=samples, front_end=replace(CASEWORK, sample_rate=8000))
    assert_allclose(frame_traces(narrow), frame_traces(whole), atol=1e-3)


def test_the_shares_of_copies(whole):
    traces = 4 * np.random.default_rng(0).standard_normal(frame_traces(whole).shape, np.float32)
    assert_allclose(_native.speech.copy_shares(traces), plain.copy_shares(traces))


def test_the_tracks_of_seams(passage):
    outputs = np.random.default_rng(0).standard_normal((len(passage.frames), 2), np.float32)
    found = _native.speech.seam_tracks(outputs, -1.6, passage.frames)
    assert_allclose(found, plain.seam_tracks(outputs - 1.6, passage.frames), atol=1e-6)


def test_votes():
    outputs = 5 * np.random.default_rng(0).standard_normal((200, 7), np.float32)
    assert_allclose(frame_votes(outputs), plain.votes(outputs), rtol=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_steps_and_turns(seed):
    rng, windowing = np.random.default_rng(seed), Windowing(6, 0, 3, margin=2, longest_pause=8)
    frames = rng.choice([1, 2, 3, 4, 8, 9, 20], 10**seed // 9 + 1, p=[0.88, *[0.02] * 6]).cumsum()
    for found, wanted in zip(windowing.steps(frames), plain.steps(windowing, frames), strict=True):
        assert_array_equal(found, wanted)
    speech = frames, rng.integers(3, size=len(frames)), frames[-1] + 5
    assert_array_equal(windowing.spread(*speech), plain.spread(windowing, *speech))


@pytest.mark.parametrize("end_hz", [900, 3400, 6000, 9000])
def test_where_the_band_ends(whole, end_hz):
    hertz, pause = CASEWORK.bin_hertz, np.float64(whole.background)
    speech = whole.power.mean(axis=0) / (1 + (hertz / end_hz) ** 80)
    assert _native.speech.reach(speech, pause) == plain.reach(speech, pause)
    assert _native.speech.cliff(speech, hertz[1]) == plain.cliff(hertz, speech)


@pytest.mark.parametrize("length", [1, 15, 16, 1001])
def test_the_extremes_of_a_block(length):
    block = np.random.default_rng(length).standard_normal((2, length), np.float32).clip(-1, 2)
    for samples, (peaks, counts) in zip(block, _native.speech.peaks(block, 0.1), strict=True):
        high, low, margin = samples.max(), samples.min(), 0.1 * np.ptp(samples)
        assert _native.speech.extremes(samples) == [high, low]
        assert peaks == [high, -low]
        assert counts == [sum(samples > high - margin), sum(samples < low + margin)]


def test_the_first_move_is_more_than_a_millionth_of_the_range():
    assert _native.speech.first_move(np.float32([0, 1e-7, -1e-7, 1e-5, 1])) == 3
    assert _native.speech.first_move(np.ones(20, np.float32)) is None


@pytest.mark.parametrize("hop_ms", [5, 10, 16])
@pytest.mark.parametrize("length", [2, 170, 171, 1500])
def test_rhythm(length, hop_ms):
    track = np.random.default_rng(length).normal(size=length) + (np.arange(length) % 7 == 0)
    assert rhythm(track, hop_ms) == pytest.approx(plain.rhythm(track, hop_ms), abs=1e-4)


@pytest.mark.parametrize("length", [3000, 6200, 6 * RATE])
def test_textures(name, length):
    samples = vt.load(examples.folder() / f"{name}.opus", RATE).samples[RATE:][:length]
    for found, wanted in zip(textures(samples), plain.textures(samples), strict=True):
        assert_allclose(found, wanted, atol=2e-4)


def test_the_scene(name, whole):
    scene = Scene.of(speech(name), CASEWORK)
    for measure, wanted in plain.scene(whole).items():
        assert_allclose(getattr(scene, measure), wanted, atol=2e-4, err_msg=measure)


def test_the_likeness_to_a_voice(whole):
    found = _native.speech.voice_likeness(whole, BANK.weights(CASEWORK))
    assert_allclose(found, plain.voice_likeness(whole, BANK), rtol=1e-4)


def test_the_quietest_frames(whole):
    arguments = whole.spectra, CASEWORK.loudness_weights, 1e-8, 12
    assert_allclose(_native.speech.quietest_mean(*arguments), plain.quietest_mean(*arguments), 1e-5)


def test_steady_tones():
    rng, kinds = np.random.default_rng(0), CASEWORK.steady_tones
    steps = rng.normal(size=3000) * rng.choice([1e-4, 3e-4, 1e-2], 100).repeat(30)
    hertz = np.float32(200 * np.exp(steps.cumsum()))
    hertz[rng.integers(3000, size=30)] = np.nan
    wanted = plain.steady_tones(hertz, kinds)
    assert_array_equal(_native.speech.steady_tones(hertz, kinds), wanted)
    assert 0.2 < wanted.mean() < 0.8


@pytest.mark.parametrize("frames", [9, 20, 33])
def test_whines(frames):
    rng = np.random.default_rng(frames)
    power = np.float32(rng.lognormal(0, 3.5, 900) * rng.lognormal(0, 0.8, (frames, 900)))
    power[3] = 0
    wanted = plain.whines(power, 13, [10, 2, 1e5])
    assert_array_equal(_native.speech.whines(power, 13, [10, 2, 1e5]), wanted)
    assert len(wanted) > 5


def test_a_call_is_told_at_the_thresholds(whole):
    power = power_spectrogram(whole.samples, RATE, hop_ms=50, preemphasis=0.97)
    emptiness, mirroring = plain.emptiness_and_mirroring(power)
    for margin in -1e-3, 1e-3:
        assert _native.speech.is_call(power, 31.25, emptiness * (1 + margin), 1) == (margin > 0)
        assert _native.speech.is_call(power, 31.25, 0, mirroring + margin) == (margin < 0)


@pytest.mark.parametrize("count", [1, 2, 11, 100])
def test_quantiles_are_those_of_numpy(count):
    values = np.float32([np.nan, *np.random.default_rng(count).normal(size=count)])
    for share in 0, 0.1, 0.5, 1:
        wanted = np.nanquantile(values, share)
        assert _native.speech.quantile(values, share) == pytest.approx(wanted, abs=1e-6)


def test_a_passage_whose_parts_do_not_fit_is_an_error(whole):
    for fault in (
        {"frames": whole.frames + 9999},
        {"frames": whole.frames - 9999},
        {"f0": whole.track},
    ):
        with pytest.raises(vt.InputError):
            VIEW.frames(replace(whole, **fault))
