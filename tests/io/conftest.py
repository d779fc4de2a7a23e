"""Recordings for the tests of reading and writing."""

import subprocess

import numpy as np
import pytest
import soundfile

from voxtrace.io import examples


@pytest.fixture(scope="session")
def voices():
    """Eight seconds each of two voices, at 16 kHz and on the 16-bit grid."""
    found = [soundfile.read(examples.folder() / f"{name}-1.opus") for name in ("john", "cori")]
    assert {rate for _, rate in found} == {16000}
    return [np.round(samples[:128000] * 2**15).astype("f4") / 2**15 for samples, _ in found]


@pytest.fixture(scope="session")
def speech(voices):
    """Five seconds with a pause of one second in the middle."""
    return np.concatenate([voices[0][:32000], np.zeros(16000, "f4"), voices[0][32000:64000]])


@pytest.fixture(scope="session")
def wav(speech, tmp_path_factory):
    path = tmp_path_factory.mktemp("source") / "speech.wav"
    soundfile.write(path, (speech * 2**15).astype("i2"), 16000)
    return path


@pytest.fixture
def convert(wav, program, tmp_path):
    """`convert("ffmpeg -i IN -c:a aac OUT.m4a")` runs a program on `wav`; gives its output."""

    def run(command):
        name, *words = command.split()
        out = tmp_path / next((word for word in words if word.startswith("OUT")), "piped")
        words = [wav if word == "IN" else out if word == out.name else word for word in words]
        quiet = ["-v", "error", "-y"] if name == "ffmpeg" else []
        done = subprocess.run([program(name), *quiet, *words], capture_output=True)
        if done.returncode:
            pytest.skip(f"{name} cannot make this file: {done.stderr[-200:]}")
        if out.name == "piped":
            out.write_bytes(done.stdout)
        return out

    return run


@pytest.fixture
def file(tmp_path):
    def write(name, text="", encoding="utf-8"):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode(encoding))
        return path

    return write
