"""`voxtrace disguise` and `voxtrace soundstretch`."""

import io
import re
import subprocess
import sys

import numpy as np
import pytest
import soundfile

import voxtrace as vt
from signals import cents, decibels, strongest_hertz, tone
from voxtrace.io import examples


@pytest.fixture
def stereo(tmp_path):
    path = tmp_path / "in.wav"
    soundfile.write(path, np.c_[tone(150, 3, 22050), tone(300, 3, 22050)], 22050, "PCM_24")
    return path


@pytest.mark.parametrize(
    "flags",
    [
        "-pitch=4",
        "-pitch=-7.5 -speech",
        "-tempo=+35 -quick",
        "-tempo=-50",
        "-rate=-20 -naa",
        "-PITCH=4 -tempo=10 -rate=15",
    ],
)
def test_matches_soundstretch_in_format_length_pitch_and_level(cli, program, stereo, flags):
    ours, theirs = stereo.with_name("ours.wav"), stereo.with_name("theirs.wav")
    subprocess.run(
        [program("soundstretch"), stereo, theirs, *flags.split()], check=True, capture_output=True
    )
    assert cli("soundstretch", stereo, ours, *flags.split()).exit_code == 0
    assert soundfile.info(ours).subtype == soundfile.info(theirs).subtype
    (found, rate), (expected, their_rate) = soundfile.read(ours), soundfile.read(theirs)
    assert rate == their_rate
    assert abs(len(found) - len(expected)) <= 1
    for channel, other in zip(found.T, expected.T, strict=True):
        assert cents(strongest_hertz(channel, rate), strongest_hertz(other, rate)) < 3
        assert abs(decibels(channel, other)) < 0.3


def test_soundstretch_pipes(cli, stereo):
    result = cli("soundstretch", "stdin", "stdout", "-tempo=50", input=stereo.read_bytes())
    assert soundfile.read(io.BytesIO(result.stdout_bytes))[0].shape == (44100, 2)


@pytest.mark.parametrize("flag", ["-bpm", "-bpm=120", "-tempo=-96", "-pitch=nan", "-pitch=x"])
def test_soundstretch_refuses_what_it_cannot_do(cli, stereo, flag):
    assert cli("soundstretch", stereo, stereo.with_name("out.wav"), flag).exit_code != 0
    assert not stereo.with_name("out.wav").exists()


def test_disguise_combines_its_options(cli, stereo):
    out = stereo.with_name("out.flac")
    assert cli("disguise", stereo, out, "--pitch", -4, "--tempo", 1.2, "--rate", 0.9).exit_code == 0
    found, rate = soundfile.read(out)
    assert found.shape == (round(3 * rate / 1.08), 2)
    assert cents(strongest_hertz(found[:, 0], rate), 150 * 0.9 * 2 ** (-4 / 12)) < 3


def test_many_files_keep_their_names_and_a_bad_one_costs_only_itself(cli, stereo, example):
    calls, out = stereo.with_name("calls"), stereo.with_name("out")
    (calls / "ann").mkdir(parents=True)
    soundfile.write(calls / "ann/1.flac", tone(200), 16000)
    soundfile.write(calls / "ann/2.voc", tone(200), 16000)
    (calls / "broken.wav").write_bytes(b"RIFF")
    result = cli("disguise", calls, stereo, "--out-dir", out, "--pitch", 3)
    assert result.exit_code == 1
    assert "broken.wav" in result.stderr
    written = sorted(path.relative_to(out).as_posix() for path in out.rglob("*.*"))
    assert written == ["ann/1.flac", "ann/2.wav", stereo.name]
    cli("disguise", stereo, alone := stereo.with_name("alone.wav"), "--pitch", 3)
    assert (out / stereo.name).read_bytes() == alone.read_bytes()


def test_many_files_replace_neither_an_input_nor_each_other(cli, stereo):
    (other := stereo.with_name("other")).mkdir()
    (twin := other / stereo.name).write_bytes(before := stereo.read_bytes())
    for words, message in [
        ([stereo, "--out-dir", stereo.parent], "would replace the input"),
        ([stereo, twin, "--out-dir", other / "new"], "is named for two outputs"),
        ([stereo, "--out-dir", other], "exists already"),
        ([other, "--out-dir", other / "new"], "lies inside"),
        ([stereo, stereo, twin], "--out-dir"),
    ]:
        assert message in cli("disguise", *words, "--pitch", 3).output
    assert stereo.read_bytes() == twin.read_bytes() == before
    assert list(other.iterdir()) == [twin]


def test_disguise_imports_no_other_command(stereo):
    words = ["-m", "voxtrace", "disguise", stereo, stereo.with_name("out.wav")]
    run = subprocess.run([sys.executable, "-v", *words], capture_output=True, text=True, check=True)
    assert set(re.findall(r"import 'voxtrace\.cli\.([a-z]\w+)'", run.stderr)) == {"disguise"}


def test_overshoot_clips_and_never_wraps(cli, tmp_path):
    soundfile.write(tmp_path / "in.wav", np.r_[np.zeros(100), np.ones(4000)], 8000, "PCM_16")
    cli("disguise", tmp_path / "in.wav", tmp_path / "out.wav", "--rate", 0.7)
    assert soundfile.read(tmp_path / "out.wav")[0].min() > -0.2


@pytest.mark.parametrize("command", ["disguise", "soundstretch"])
def test_the_input_is_never_replaced(cli, stereo, command):
    before = stereo.read_bytes()
    assert "would replace the input" in cli(command, stereo, stereo).output
    assert stereo.read_bytes() == before


@pytest.mark.parametrize("flag", ["-pitch=4", "-pitch=-4", "-tempo=-30", "-tempo=50"])
def test_speech_stays_as_harmonic_as_with_soundstretch(cli, program, tmp_path, flag):
    parselmouth = pytest.importorskip("parselmouth")
    source, ours, theirs = (str(tmp_path / f"{name}.wav") for name in ("in", "ours", "theirs"))
    vt.save(source, vt.load(examples.folder() / "john-1.opus", 16000).samples, 16000)
    subprocess.run([program("soundstretch"), source, theirs, flag], check=True, capture_output=True)
    cli("soundstretch", source, ours, flag)
    found, expected = (
        parselmouth.Sound(path).to_harmonicity_ac().values for path in (ours, theirs)
    )
    assert found[found > 0].mean() > expected[expected > 0].mean() - 0.5
