"""Disguises that one fixed slider does not describe."""

import subprocess

import numpy as np
import pytest

import voxtrace as vt
from voxtrace import augment
from voxtrace.case.analysis_plot import analysis_figure
from voxtrace.speech.passages import Speech
from voxtrace.voice.voice_model import voice_model

RATE = 16000


@pytest.fixture(scope="module")
def voices(example):
    return {
        name: [vt.load(example(f"{name}-{i}"), RATE) for i in range(1, 5)]
        for name in ("john", "ljspeech")
    }


def joined(parts, shifts, lead=0):
    shifted = [augment.shift(x, "pitch", s).samples for x, s in zip(parts, shifts, strict=False)]
    return vt.Audio(np.concatenate([np.zeros(lead * RATE), *shifted]), RATE)


def semitones(audio, reference):
    tracks = (vt.f0(x.samples, RATE).frequencies for x in (audio, reference))
    return 12 * np.log2(np.divide(*map(np.nanmedian, tracks)))


@pytest.mark.parametrize("method", ["psola", "phase vocoder", "resynthesis"])
@pytest.mark.parametrize(("name", "sign"), [("john", 1), ("ljspeech", -1)])
def test_passing_for_the_other_sex_is_neither_natural_nor_that_sex(voices, method, name, sign):
    source, rng, pitch = voices[name][0], np.random.default_rng(0), 10 * sign
    audio = augment.change_voice(source, rng, pitch=pitch, formants=2.5 * sign, method=method)
    found = vt.analyze(audio)
    assert found.disguise != "natural"
    assert found.sex != ("female" if name == "john" else "male")
    assert found.f0_semitones_low <= pitch <= found.f0_semitones_high


def test_f0_alone_is_found_and_restored_alone(voices):
    source, rng = voices["ljspeech"][0], np.random.default_rng(0)
    audio = augment.change_voice(source, rng, pitch=-7, formants=0, method="psola")
    found, restored = vt.analyze(audio), vt.restore(audio)
    assert (found.kind, found.sex) == ("apart", "female")
    assert found.formant_semitones == pytest.approx(0, abs=1.5)
    assert found.f0_semitones_low < -7 < found.f0_semitones_high
    assert "F0 -" in found.in_words()["Shift"]
    assert semitones(restored, audio) == pytest.approx(-found.f0_semitones, abs=0.3)
    np.testing.assert_allclose(vt.analyze(restored).formants_hz, found.restored_formants_hz, 0.1)


@pytest.mark.parametrize(("name", "pitch"), [("john", 6), ("ljspeech", -5)])
def test_rubber_bands_half_kept_formants_are_found_and_repaired(
    voices, name, pitch, program, tmp_path
):
    known, source = joined(voices[name][1:], [0] * 3), voices[name][0]
    vt.save(plain := tmp_path / "in.wav", source.samples / 2, RATE)
    words = [program("rubberband"), "-2", "-F", "-p", str(pitch), plain, call := tmp_path / "c.wav"]
    subprocess.run(words, check=True, capture_output=True)
    found = vt.analyze(call)
    assert found.shifts[0].is_leaky
    assert found.formant_semitones == pytest.approx(0, abs=0.3)
    assert found.f0_semitones_low < pitch < found.f0_semitones_high
    assert "partly moved" in found.in_words()["Shift"]
    assert semitones(vt.restore(call), vt.load(call)) == pytest.approx(-found.f0_semitones, abs=0.3)
    assert vt.compare(known, call).log10_lr > 0.5


@pytest.mark.parametrize("name", ["john", "ljspeech"])
def test_one_fixed_slider_is_told_from_the_rest(voices, name):
    natural, shifted = (vt.analyze(joined(voices[name], [shift] * 4)) for shift in (0, -6))
    assert (natural.changes, shifted.changes, shifted.disguise) == (0, 0, "disguised")
    assert natural.kind in ("none", "undecided")
    assert shifted.kind in ("together", "undecided")
    assert not shifted.shifts[0].is_apart
    assert shifted.f0_semitones == pytest.approx(shifted.formant_semitones, abs=0.2)


@pytest.mark.parametrize("shifts", [(5, -4), (0, -6, 0), (6, 0, -6, 6)])
def test_each_stretch_of_a_moving_shift_is_found_and_undone(voices, shifts):
    parts = voices["john"][: len(shifts)]
    audio, edges = joined(parts, shifts, lead=3), 3 + np.cumsum([0, *(x.seconds for x in parts)])
    found, restored = vt.analyze(audio), vt.restore(audio)
    assert (found.kind, found.sex, found.changes) == ("moving", "male", len(shifts) - 1)
    assert [x.end for x in found.shifts] == pytest.approx(edges[1:], abs=1)
    assert [x.together.semitones for x in found.shifts] == pytest.approx(shifts, abs=2)
    assert any("another person" in caution for caution in found.cautions)
    assert restored.seconds == audio.seconds
    for part, start in zip(parts, edges, strict=False):
        own = restored.samples[round(start * RATE) :][: len(part.samples)]
        assert semitones(vt.Audio(own, RATE), part) == pytest.approx(0, abs=2)


def test_a_stretch_runs_through_several_passages_and_has_its_own_candidates(voices):
    first = joined(voices["john"] * 2, np.repeat([5, 6], 4))
    audio = vt.Audio(np.r_[first.samples, joined(voices["john"], [-5] * 4).samples], RATE)
    raised, lowered = voice_model(None).assess(Speech(audio)).stretches
    assert list(raised.span.frames) == [0, 1]
    assert raised.span.frames[1].stop == lowered.span.frames[1].start
    assert lowered.span.frames[1].start / 100 + 60 == pytest.approx(lowered.span.start, abs=0.01)
    assert lowered.span.start == pytest.approx(first.seconds, abs=2)
    for stretch, truth in (raised, 5.5), (lowered, -5):
        shifts, logs = stretch.posterior.candidates(1, 0.05)
        assert shifts[logs.argmax()] == pytest.approx(truth, abs=2)


def test_the_plot_and_the_command_cover_all_of_a_moving_shift(voices, cli, tmp_path):
    audio = joined(voices["john"], (6, 6, -5, -5))
    vt.save(call := tmp_path / "call.wav", 0.5 * audio.samples, RATE)
    axes = analysis_figure(call, vt.analyze(call)).axes[1]
    assert axes.get_xlim() == pytest.approx((0, audio.seconds), abs=1e-3)
    assert axes.patches[1].get_data().values == pytest.approx([6, -5], abs=2)
    result = cli("restore", call, out := tmp_path / "out.wav")
    assert "each shift undone" in result.output
    np.testing.assert_allclose(vt.load(out).samples, vt.restore(call).samples, atol=1e-4)
