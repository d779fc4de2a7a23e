import subprocess
from dataclasses import replace

import numpy as np
import pytest

import voxtrace as vt
from voxtrace import augment
from voxtrace.dsp.stretching import change, planned
from voxtrace.speech.front_end import CASEWORK, RATE
from voxtrace.voice.splices import DROPPED, N_SPLICE_TERMS, REPEATED, rhythm, splice_terms
from voxtrace.voice.traces import frame_traces
from voxtrace.voice.voice_model import voice_model

SPLICING = voice_model(None).sliders.splicing


@pytest.fixture(scope="module")
def talk(example):
    takes = [vt.load(example(f"kristin-{i}"), RATE).samples for i in "123"]
    return vt.Audio(np.concatenate(takes), RATE)


def terms(passage):
    return splice_terms(SPLICING.seams, passage, frame_traces(passage))


def ratios(audio):
    return SPLICING.ratios(terms(CASEWORK.passage(audio.resampled(RATE).samples)))


@pytest.mark.parametrize(("kind", "semitones"), [(DROPPED, -5), (REPEATED, 4)])
def test_splices_count_for_a_shift_and_a_change_of_rate_does_not(talk, kind, semitones):
    assert ratios(augment.shift(talk, "pitch", semitones))[kind] > 3
    assert ratios(augment.shift(talk, "rate", semitones))[kind] < 1


def test_the_seams_of_another_program_are_found_through_a_telephone(talk, program, tmp_path):
    vt.save(tmp_path / "in.wav", talk.samples / 2, RATE)
    words = [program("sox"), tmp_path / "in.wav", tmp_path / "out.wav", "pitch", "400"]
    subprocess.run(words, check=True)
    raised, rng = vt.load(tmp_path / "out.wav"), np.random.default_rng(0)
    assert ratios(augment.telephone(raised, rng))[REPEATED] > 3
    assert ratios(augment.telephone(talk, rng))[REPEATED] < 1


def test_a_plan_knows_where_its_seams_lie():
    ramp = np.arange(2 * RATE, dtype=np.float32) / RATE
    plan = planned(len(ramp), RATE, pitch=-4)
    first, period = plan.seams
    slopes = np.diff(change(ramp, plan)) * RATE / plan.step
    middles = np.rint(first + period * np.arange(2, 12)).astype(int)
    assert (np.abs(slopes[middles] - 1) > 0.2).all()
    np.testing.assert_allclose(slopes[middles + round(period / 2)], 1, atol=0.02)


@pytest.mark.parametrize("seed", range(5))
def test_a_train_of_peaks_has_a_rhythm_that_noise_and_a_codecs_frames_lack(seed):
    rng, times = np.random.default_rng(seed), np.arange(1000)
    noise, period = rng.normal(size=len(times)), rng.uniform(4, 12)
    peaks = np.exp(-2 * ((times + rng.uniform(0, 12)) % period - period / 2) ** 2)
    assert rhythm(noise + 1.5 * peaks, hop_ms=10) > 4.2
    assert rhythm(noise, hop_ms=10) < 4
    assert rhythm(noise + 3 * (times % 2), hop_ms=10) < 4


@pytest.mark.parametrize("rows", [slice(50, 51), slice(50, 52), slice(50, 200, 90)])
def test_a_few_frames_give_finite_terms(talk, rows):
    assert np.isfinite(terms(CASEWORK.passage(talk.samples).only(rows))).all()


def test_splices_count_for_no_more_than_changes_of_tempo_allow():
    coefficients = np.outer([-1.0, 1.0], np.eye(1 + N_SPLICE_TERMS)[1])
    splicing = replace(SPLICING, coefficients=coefficients, pitch_share=0.5, tempo_share=0.2)
    np.testing.assert_allclose(splicing.ratios(np.zeros(N_SPLICE_TERMS)), [1, 1])
    # Nine in ten raisings by pitch repeat pieces, and one in ten of the other recordings.
    sure = splicing.ratios(np.full(N_SPLICE_TERMS, 99.0))
    assert 4.7 < sure[REPEATED] < 0.5 + 0.5 * 9
