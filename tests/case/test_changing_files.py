"""Findings and hashes never come from different states of a file."""

import os
import shutil

import pytest

import voxtrace as vt
from voxtrace.case.report import write_report
from voxtrace.io import examples
from voxtrace.io.corpus import as_stream
from voxtrace.speaker.comparison_model import SHIPPED

GRID = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n' + "\n".join(
    ["0", "9", "<exists>", "1", '"IntervalTier"', '"who"', "0", "9", "1", "0", "9", '"john"', ""]
)


def replaced(path):
    shutil.copy2(path, new := path.with_name("new"))
    flipped(new)
    new.replace(path)


def flipped(path):
    """Overwrite in place, and put back the time of modification."""
    before, data = path.stat(), path.read_bytes()
    while path.stat().st_ctime_ns == before.st_ctime_ns:  # until the file system's clock ticks
        with path.open("r+b") as file:
            file.seek(len(data) - 2)
            file.write(bytes([data[-2] ^ 1]))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.fixture
def call(tmp_path):
    audio = vt.load(examples.folder() / "john-1.opus")
    vt.save(path := tmp_path / "call.wav", audio.samples, audio.sample_rate)
    return path


@pytest.mark.parametrize("change", [replaced, flipped])
def test_a_stream_refuses_a_change_during_or_between_passes(change, call):
    blocks = as_stream(call).blocks(seconds=1)
    next(blocks)
    change(call)
    with pytest.raises(vt.InputError, match=r"call\.wav: changed while"):
        list(blocks)
    list((stream := as_stream(call)).blocks())
    change(call)
    with pytest.raises(vt.InputError, match=r"call\.wav: changed while"):
        stream.read()


@pytest.mark.parametrize("change", [replaced, flipped])
@pytest.mark.parametrize("name", ["call.wav", "turns.TextGrid", "model.safetensors"])
def test_a_report_refuses_a_file_that_changed_after_the_comparison(change, name, call, tmp_path):
    (grid := tmp_path / "turns.TextGrid").write_text(GRID)
    model = shutil.copy(SHIPPED, tmp_path / "model.safetensors")
    questioned = vt.Recording("call", call, textgrid=grid)
    comparison = vt.compare(examples.folder() / "john-2.opus", questioned, model=model)
    change(tmp_path / name)
    with pytest.raises(vt.InputError, match=f"{name}: changed while"):
        write_report(tmp_path / "report.html", comparison)
    assert not (tmp_path / "report.html").exists()
