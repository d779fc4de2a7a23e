"""Moving F0 and the formants separately, by `vt.disguise` and by each of `augment`'s changers."""

import numpy as np
import pytest
from scipy import optimize

import voxtrace as vt
from signals import babble, cents, decibels, strongest_hertz
from voices import MEN, vowel
from voxtrace import augment
from voxtrace.dsp.envelope import LeakRepair

SLIDERS = [(5, 0), (-5, 0), (9, 2.5), (-9, -2.5), (0, 3), (2, -3)]


def harmonic_levels(samples, hertz, rate, end_hz):
    middle = samples[rate // 5 : -rate // 5]
    power = np.abs(np.fft.rfft(middle * np.hanning(len(middle)))) ** 2
    numbers = np.rint(np.fft.rfftfreq(len(middle), 1 / rate) / hertz).astype(int)
    return np.log(np.bincount(numbers, power)[1 : int(end_hz / hertz)])


def tract_scale(samples, hertz, formants, rate, end_hz=3300):
    """The factor on the formants of the synthetic vowel whose harmonics are most like these."""
    heard = harmonic_levels(samples, hertz, rate, end_hz)
    slopes = np.c_[np.ones(len(heard)), np.arange(len(heard))]

    def misfit(scale):
        ideal = harmonic_levels(vowel(hertz, formants, scale, rate, 0.6), hertz, rate, end_hz)
        return np.linalg.lstsq(slopes, heard - ideal)[1].sum()

    coarse = min(np.geomspace(0.6, 1.7, 12), key=misfit)
    bounds = coarse / 1.1, coarse * 1.1
    return optimize.minimize_scalar(misfit, bounds=bounds, options={"xatol": 0.002}).x


@pytest.mark.parametrize(("pitch", "formants"), SLIDERS)
@pytest.mark.parametrize(("name", "rate"), [("i", 16000), ("e", 8000), ("a", 22050)])
def test_f0_and_formants_land_where_they_were_asked(pitch, formants, name, rate):
    hertz, scale = (205, 1.15) if pitch < 0 else (115, 1)
    source = vowel(hertz, MEN[name], scale, rate)
    changed = vt.disguise(source, rate, pitch, formants=formants)
    wanted = hertz * 2 ** (pitch / 12)
    strongest = strongest_hertz(changed, rate)
    assert cents(strongest / round(strongest / wanted), wanted) < 5
    assert cents(np.nanmedian(vt.f0(changed, rate).frequencies), wanted) < 5
    band_hz = 0.45 * rate * 2 ** (pitch / 12)  # Lowering F0 leaves no harmonics above this.
    found = tract_scale(changed, wanted, MEN[name], rate, min(3300, band_hz))
    assert found == pytest.approx(scale * 2 ** (formants / 12), rel=0.03)
    assert len(changed) == len(source)
    assert abs(decibels(changed, source)) < 1


@pytest.mark.parametrize(("pitch", "formants"), SLIDERS[:4])
@pytest.mark.parametrize("method", [x for x in augment.CHANGERS if x != "leaky vocoder"])
def test_every_changer_moves_both_sliders(method, pitch, formants):
    hertz, rng = 205 if pitch < 0 else 115, np.random.default_rng(abs(pitch))
    source = vt.Audio(vowel(hertz), 16000)
    changed = augment.change_voice(source, rng, pitch=pitch, formants=formants, method=method)
    wanted = hertz * 2 ** (pitch / 12)
    assert changed.seconds == source.seconds
    assert cents(np.nanmedian(vt.f0(changed.samples, 16000).frequencies), wanted) < 15
    found = tract_scale(changed.samples, wanted, MEN["e"], 16000)
    assert found == pytest.approx(2 ** (formants / 12), rel=0.05)


def test_the_leaky_vocoder_lies_between_keeping_the_formants_and_moving_them():
    source, levels = vt.Audio(vowel(115), 16000), []
    for method, formants in ("phase vocoder", 0), ("leaky vocoder", 0), ("phase vocoder", 5):
        rng = np.random.default_rng(0)
        changed = augment.change_voice(source, rng, pitch=5, formants=formants, method=method)
        levels.append(harmonic_levels(changed.samples, 115 * 2 ** (5 / 12), 16000, 3300))
    kept, leaky, moved = levels
    assert 0.3 < np.polyfit(kept - moved, leaky - moved, 1)[0] < 0.9


@pytest.mark.parametrize("method", augment.CHANGERS)
@pytest.mark.parametrize("length", [0, 1, 7, 300, 5000])
def test_every_changer_takes_short_audio_and_wide_shifts(method, length):
    rng = np.random.default_rng(length)
    for pitch, formants, rate in (24, -24, 8000), (-24, 24, 44100), (0, 0, 16000):
        source = vt.Audio(babble(rng, length), rate)
        changed = augment.change_voice(source, rng, pitch=pitch, formants=formants, method=method)
        assert changed.samples.shape == (length,)
        assert np.isfinite(changed.samples).all()


def test_formants_that_follow_the_pitch_are_the_single_slider():
    source = vowel(120)
    expected = vt.disguise(source, 16000, 4)
    np.testing.assert_array_equal(vt.disguise(source, 16000, 4, formants=4), expected)


def test_formants_are_kept_under_a_change_of_rate():
    changed = vt.disguise(vowel(115), 16000, rate=1.25, formants=0)
    assert tract_scale(changed, 115 * 1.25, MEN["e"], 16000) == pytest.approx(1, rel=0.03)


@pytest.mark.parametrize("gain", [0, 1e-20, 1e9])
def test_the_level_does_not_matter(gain):
    source = babble(np.random.default_rng(0), 8000)
    expected = gain * vt.disguise(source, 16000, formants=3)
    found = vt.disguise(np.float32(gain) * source, 16000, formants=3)
    np.testing.assert_allclose(found, expected, atol=1e-3 * gain)


@pytest.mark.parametrize("formants", [float("nan"), 61, "up"])
def test_a_bad_shift_is_refused(formants):
    with pytest.raises(vt.VoxtraceError, match="formants"):
        vt.disguise(np.zeros(100), 16000, formants=formants)


def test_the_command_gives_the_samples_of_the_function(cli, tmp_path):
    source, target = tmp_path / "in.wav", tmp_path / "out.wav"
    vt.save(source, 0.3 * vowel(115), 16000)
    assert cli("disguise", source, target, "--pitch=7", "--formants=1").exit_code == 0
    expected = vt.disguise(vt.load(source).samples, 16000, 7, formants=1)
    np.testing.assert_allclose(vt.load(target).samples, expected, atol=1e-4)


@pytest.mark.parametrize(("pitch", "rate"), [(5, 16000), (-5, 16000), (4, 8000), (6, 44100)])
def test_a_repaired_leak_is_nearer_to_what_one_slider_gives(pitch, rate):
    hertz, ratio, misses = 205 if pitch < 0 else 115, 2 ** (pitch / 12), np.zeros(2)
    for name in "aei":
        source, rng = vt.Audio(vowel(hertz, MEN[name], 1, rate), rate), np.random.default_rng(0)
        leaky = augment.change_voice(source, rng, pitch=pitch, formants=0, method="leaky vocoder")
        [repaired] = LeakRepair(rate, ratio)(leaky.samples[None])
        ideal = harmonic_levels(
            vowel(hertz * ratio, MEN[name], ratio, rate), hertz * ratio, rate, 3300
        )
        for i, heard in enumerate([leaky.samples, repaired]):
            misses[i] += np.var(harmonic_levels(heard, hertz * ratio, rate, 3300) - ideal)
    assert misses[1] < 0.8 * misses[0]
