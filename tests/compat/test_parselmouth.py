import copy
import inspect
import pickle
import sys
from contextlib import suppress

import numpy as np
import pytest
import soundfile

import voxtrace as vt
from signals import babble, cents
from voxtrace.compat import parselmouth as ours
from voxtrace.compat.parselmouth.praat._commands import COMMANDS
from voxtrace.io import examples

peer = pytest.importorskip("parselmouth")
PERIODS = 0.0001, 0.02, 1.3


def sounds(name="john-1", rate=16000, channels=1, seconds=1.5):
    """The same sound in both libraries: with an offset, a late start and an odd length."""
    samples = vt.load(examples.folder() / f"{name}.opus", rate).samples
    part = samples[rate // 2 :][: int(seconds * rate) + 7] + 0.01
    values = [part, 0.3 * np.roll(part, 5)][:channels]
    return [module.Sound(np.array(values), rate, 0.25) for module in (ours, peer)]


def assert_same_frames(found, expected):
    for name in "xmin", "xmax", "nx", "dx", "x1":
        assert getattr(found, name) == pytest.approx(getattr(expected, name), abs=1e-12), name


SOUNDS = [
    ("john-1", 16000, 1),
    ("cori-1", 8000, 1),
    ("kristin-2", 44100, 1),
    ("norman-1", 22050, 2),
]


@pytest.mark.parametrize("source", SOUNDS)
@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("to_pitch", ()),
        ("to_pitch", (0.004, 60, 300)),
        ("to_pitch", ("CC", 0.01)),
        ("to_pitch_ac", (None, 100, 4, False, 0.1, 0.6, 0.05, 0.2, 0.3, 350)),
        ("to_pitch_ac", (0.02, 70, 15, True)),
        ("to_pitch_cc", (None, 90)),
    ],
)
def test_pitch(source, method, settings):
    found, expected = (getattr(sound, method)(*settings) for sound in sounds(*source))
    assert_same_frames(found, expected)
    assert found.to_array().shape == expected.to_array().shape
    found, expected = found.selected_array, expected.selected_array
    assert found.dtype == expected.dtype
    assert np.mean((found["frequency"] > 0) == (expected["frequency"] > 0)) > 0.99
    voiced = found["frequency"] * expected["frequency"] > 0
    errors = cents(found["frequency"][voiced], expected["frequency"][voiced])
    assert np.mean(errors < 0.5) > 0.95
    assert np.mean(errors < 5) > 0.99
    assert np.percentile(np.abs(found["strength"] - expected["strength"]), 98) < 1e-4


@pytest.mark.parametrize("source", SOUNDS)
def test_intensity(source):
    for settings in (), (75, 0.01, False), (333, 0.0011):
        found, expected = (sound.to_intensity(*settings) for sound in sounds(*source))
        assert_same_frames(found, expected)
        np.testing.assert_allclose(found.values, expected.values, atol=0.01, strict=True)


@pytest.mark.parametrize("source", SOUNDS)
def test_harmonicity(source):
    for settings in (), (0.02, 100, 0.03, 4.5):
        found, expected = (s.to_harmonicity_cc(*settings) for s in sounds(*source, seconds=0.8))
        assert_same_frames(found, expected)
        assert np.mean(np.abs(found.values - expected.values) < 0.05) > 0.95


@pytest.mark.parametrize("source", SOUNDS)
def test_a_voice_report(source):
    def report(call, sound):
        pulses = call(sound, "To PointProcess (periodic, cc)", 75, 500)
        count = call(pulses, "Get number of points")
        times = [call(pulses, "Get time from index", i + 1) for i in range(count)]
        jitters = [name for name in COMMANDS["PointProcess"] if "period" in name or "jit" in name]
        values = []
        for span in (0, 0), (0.4, 1.1), (5, 6):
            values += [call(pulses, name, *span, *PERIODS) for name in jitters]
            for name in COMMANDS["Sound & PointProcess"]:
                values.append(call([pulses, sound], name, *span, *PERIODS, 1.6))
        return times, values

    found, expected = map(report, (ours.praat.call, peer.praat.call), sounds(*source))
    np.testing.assert_allclose(found[0], expected[0], atol=1e-6, rtol=0)
    np.testing.assert_allclose(found[1], expected[1], rtol=1e-3)


def queries(span, time):
    """Arguments for the commands of each class, apart from those of the voice report."""
    extremes = [(name, how) for name in ("minimum", "maximum") for how in ("None", "Parabolic")]
    levels = [(f"Get {name}", *span, how) for name, how in extremes]
    levels += [("Get value at time", time, how) for how in ("Cubic", "linear", "Nearest")]
    levels += [("Get standard deviation", *span)]
    units = "Hertz", "mel", "ERB", "logHertz"
    return {
        ("To Pitch (ac)", 0, 75, 15, "no", 0.03, 0.45, 0.01, 0.35, 0.14, 500): [
            *[(f"Get {name}", *span, "Hertz", how) for name, how in extremes],
            *[("Get mean", *span, unit) for unit in (*units, "semitones re 200 Hz")],
            *[("Get standard deviation", *span, unit) for unit in (*units, "semitones")],
            *[("Get quantile", *span, share, "Hertz") for share in (0.05, 0.5)],
            *[("Get value at time", time, "mel", how) for how in ("Linear", "Nearest")],
            ("Get value in frame", int(time * 50), "Hertz"),
            ("Count voiced frames",),
            ("Get frame number from time", time),
        ],
        ("To Intensity...", 100, 0, "yes"): [
            *levels,
            *[("Get mean", *span, scale) for scale in ("energy", "sones", "dB")],
            ("Get quantile", *span, 0.9),
        ],
        ("To Harmonicity (cc)", 0.01, 75, 0.1, 1.0): [*levels, ("Get mean", *span)],
        ("To Formant (burg)", 0, 5, 5000, 0.025, 50): [
            ("Get value at time", 2, time, "Hertz", "Linear"),
            ("Get bandwidth at time", 1, time, "Bark", "Linear"),
            ("Get mean", 1, *span, "Hertz"),
            ("Get standard deviation", 2, *span, "Bark"),
            ("Get quantile", 3, *span, "Hertz", 0.5),
        ],
    }


def test_queries_are_praats_on_the_same_numbers():
    sound, rng = sounds()[0], np.random.default_rng(0)
    spans = [(0, 0), (0.1, 0.6), (1.2, 9), (7, 8), *np.sort(rng.uniform(0.25, 1.75, (25, 2)))]
    spans += [(start, start + 0.004) for start in rng.uniform(0.25, 1.75, 10)]
    wrong = []
    for analysis in queries((0, 0), 0):
        thing = ours.praat.call(sound, *analysis)
        twin = thing._copied(peer)
        for span in spans:
            for query in queries(span, rng.uniform(0.2, 1.8))[analysis]:
                found, expected = ours.praat.call(thing, *query), peer.praat.call(twin, *query)
                if query[0] == "Get standard deviation" and expected == 0:
                    expected = np.nan  # Praat gives zero for the harmonicity of no frames
                if found != pytest.approx(expected, 1e-6, nan_ok=True):
                    wrong.append((thing.class_name, query, found, expected))
        assert thing._original is None
    assert wrong == []


@pytest.mark.parametrize("make", ["copy", "to_pitch", "to_intensity", "to_harmonicity"])
def test_attributes_and_methods_are_the_originals(make):
    found, expected = (getattr(sound, make)() for sound in sounds(channels=2, seconds=0.4))
    found = pickle.loads(pickle.dumps(found))
    for name in (name for name in dir(found) if not name.startswith(("_", "to_"))):
        own, other = getattr(found, name), getattr(expected, name)
        if callable(own):
            wanted = inspect.signature(own).parameters.values()
            given = [0.4 if p.name == "time" else 9 for p in wanted if p.default is p.empty]
            own, other = own(*given), other(*given)
        if isinstance(own, ours.Sound):
            assert_same_frames(own, other)
            own, other = own.values, other.values
        if name == "selected_array":
            own, other = own["frequency"], other["frequency"]
        if own is None or isinstance(own, str):
            assert own == other, name
        else:
            np.testing.assert_allclose(own, other, rtol=2e-3, err_msg=name)
    assert found._original is None


def test_a_file_and_a_part_of_it(tmp_path):
    stereo = babble(np.random.default_rng(0), 8000).reshape(-1, 2)
    soundfile.write(path := tmp_path / "a.wav", stereo, 11025)
    for span in (), (0.1, 0.2345), (0.1, 0.2, "RECTANGULAR", 1, True), (-1, 0.2), (0, 1, "HANNING"):
        found, expected = (module.Sound(str(path)).extract_part(*span) for module in (ours, peer))
        assert isinstance(found, ours.Sound)
        assert_same_frames(found, expected)
        np.testing.assert_array_equal(found.values, expected.values)


def changed_in_place(module, sound):
    sound.values *= 2
    sound.pre_emphasize()
    sound += 0.1
    sound.start_time = 1.0
    intensity = sound.to_intensity()
    return [*intensity.xs(), *intensity.values[0]]


def pitch_changed_in_place(module, sound):
    pitch = sound.to_pitch()
    pitch.octave_up(0.3, 0.6)
    assert isinstance(pitch, module.Pitch)
    mean = module.praat.call(pitch, "Get mean", 0, 0, "Hertz")
    return [mean, pitch[3].intensity, *pitch.selected_array["frequency"]]


def report_as_text(module, sound):
    pitch = sound.to_pitch()
    pulses = module.praat.call([sound, pitch], "To PointProcess (cc)")
    text = module.praat.call([sound, pitch, pulses], "Voice report", 0, 0, 75, 600, 1.3, 1.6, 0, 0)
    return [float(line.split()[2].rstrip("%")) for line in text.splitlines() if "(local)" in line]


LEFT_TO_PARSELMOUTH = [
    changed_in_place,
    pitch_changed_in_place,
    report_as_text,
    lambda module, sound: sound.to_spectrogram().values,
    lambda module, sound: sound.resample(8000).to_intensity().values,
    lambda module, sound: sound.to_pitch(module.Sound.ToPitchMethod.SHS).count_voiced_frames(),
    lambda module, sound: sound.to_intensity().get_value(0.5, module.ValueInterpolation.SINC70),
    lambda module, sound: module.Sound.concatenate([sound, sound]).values,
    lambda module, sound: module.praat.call(
        sound.to_formant_burg(), "Get maximum", 1, 0, 0, "Hertz", "None"
    ),
    lambda module, sound: (
        module.praat.call("Create Sound from formula", "a", 1, 0, 1, 99, "x").values
    ),
    lambda module, sound: module.praat.run(sound, "Reverse")[0].values,
]


@pytest.mark.parametrize("use", LEFT_TO_PARSELMOUTH)
def test_the_rest_is_left_to_parselmouth_and_its_absence_is_named(use, monkeypatch):
    found, expected = map(use, (ours, peer), sounds())
    assert np.size(expected)
    np.testing.assert_allclose(found, expected, rtol=1e-3)
    sound = sounds()[0]
    for name in "parselmouth", "parselmouth.praat":
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(vt.InputError, match="not installed: pip install praat-parselmouth"):
        use(ours, sound)


def test_both_libraries_errors_are_caught_as_praat_errors():
    short = ours.Sound(np.ones(100), 16000)
    for mistake in short.to_pitch, short.to_intensity, lambda: ours.praat.call(short, "Sing"):
        with pytest.raises(ours.PraatError):
            mistake()


@pytest.mark.parametrize("level", [0, 0.25])
def test_silence_has_no_voice(level):
    def report(module):
        sound, call = module.Sound(np.full(8000, level), 16000), module.praat.call
        pulses = call(sound, "To PointProcess (periodic, cc)", 75, 500)
        return [
            call(sound.to_pitch(), "Get mean", 0, 0, "Hertz"),
            call(sound.to_harmonicity(), "Get mean", 0, 0),
            call(pulses, "Get jitter (rap)", 0, 0, *PERIODS),
            call([sound, pulses], "Get shimmer (local)", 0, 0, *PERIODS, 1.6),
            sound.to_intensity().get_maximum(),
        ]

    np.testing.assert_allclose(report(ours), report(peer))


def test_bad_settings_give_a_result_or_our_error():
    sound = ours.Sound(babble(np.random.default_rng(0), 2000), 8000)
    bad = [0, -1, 1, 2, 0.5, 1e-300, 3999, 5000, 1e30, np.nan, np.inf, None, [], 1j]
    for method in sound.to_pitch_ac, sound.to_pitch_cc, sound.to_harmonicity_cc, sound.to_intensity:
        for name in inspect.signature(method).parameters:
            for value in bad:
                with suppress(vt.InputError):
                    result = method(**{name: value})
                    if isinstance(result, ours.Pitch):
                        assert np.isfinite(result.selected_array["frequency"]).all()
                        ours.praat.call([sound, result], "To PointProcess (cc)")
                    else:
                        assert np.isfinite(result.values).all(), (name, value)


def test_an_offset_moves_no_frame_of_the_intensity_and_a_copy_has_its_own_samples():
    sound = ours.Sound(0.01 * np.sin(np.arange(32000) / 5), 16000)
    raised = copy.copy(sound)
    raised.values[:] += 0.3
    assert sound.values.mean() == pytest.approx(0, abs=1e-4)
    np.testing.assert_allclose(raised.to_intensity().values, sound.to_intensity().values, atol=1e-3)
