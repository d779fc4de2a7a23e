import numpy as np
import pytest

import voxtrace as vt
from voxtrace.speech.front_end import CASEWORK, RATE


def interpolated(call):
    return np.interp(np.arange(2 * len(call)) / 2, np.arange(len(call)), call)


def with_codec_noise(call):
    wide = vt.resample(call, 8000, RATE)
    return wide + 0.003 * np.abs(wide) * np.random.default_rng(0).normal(size=len(wide))


@pytest.mark.parametrize("store", [interpolated, lambda call: call.repeat(2), with_codec_noise])
def test_a_call_stored_wide_is_still_a_call(example, store):
    call = vt.load(example("norman-2"), 8000)
    before, after = (
        vt.compare(example("john-1"), audio)
        for audio in (call, vt.Audio(store(call.samples), RATE))
    )
    assert after.conditions == before.conditions
    assert after.questioned.bandwidth_hz < 4100
    assert after.log10_lr == pytest.approx(before.log10_lr, abs=0.25)


@pytest.mark.parametrize("semitones", [0, -6])
def test_wideband_speech_keeps_its_top(example, semitones):
    speech = vt.disguise(vt.load(example("cori-1"), RATE).samples, RATE, semitones)
    np.testing.assert_array_equal(CASEWORK.telephone_band(speech, RATE), speech)
