"""Audio, tables and models are written whole or not at all."""

import csv
import io
import json
import os
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
import safetensors.numpy
import soundfile

import voxtrace as vt
from recordings import channels
from voxtrace.cli._output import print_table
from voxtrace.io.atomic import atomic_batch, atomic_path
from voxtrace.io.corpus import as_audio, as_stream, read_corpus
from voxtrace.io.modelfile import opened_model, save_model
from voxtrace.io.scores import read_scores
from voxtrace.io.tables import write_columns, write_table
from voxtrace.io.trials import read_trials

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits, links or pipes")


@pytest.mark.parametrize("suffix", ["wav", "flac", "aiff", "au", "caf", "w64", "sph"])
@pytest.mark.parametrize("encoding", [None, "PCM_24", "FLOAT"])
def test_lossless_round_trip(suffix, encoding, voices, tmp_path):
    vt.save(path := tmp_path / f"out.{suffix}", voices, 22050, encoding=encoding)
    samples, *form = channels(path)
    np.testing.assert_array_equal(samples, voices)
    kept = "PCM_24" if encoding and suffix in ("flac", "sph") else encoding or "PCM_16"
    assert form == [22050, kept]


@pytest.mark.parametrize("suffix", ["ogg", "opus", "mp3"])
def test_lossy_round_trip(suffix, speech, tmp_path):
    vt.save(path := tmp_path / f"out.{suffix}", speech, 16000)
    found = vt.load(path, 16000).samples
    assert np.corrcoef(found[: len(speech)], speech)[0, 1] > 0.9


@pytest.mark.parametrize("encoding", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "ULAW", "ALAW"])
def test_loud_samples_never_wrap(encoding):
    vt.save(stream := io.BytesIO(), [1.1, -1.1, 1.0, -1.0, 50], 8000, encoding=encoding)
    found, _ = soundfile.read(io.BytesIO(stream.getvalue()))
    np.testing.assert_allclose(found, [1, -1, 1, -1, 1], atol=0.03)


@posix
def test_an_output_never_replaces_an_input(wav, tmp_path):
    (manifest := tmp_path / "m.csv").write_text(f"path\n{wav}\n")
    (tmp_path / "soft").symlink_to(wav)
    (tmp_path / "hard").hardlink_to(wav)
    for name in (wav, manifest, tmp_path / "soft", tmp_path / "hard"):
        with pytest.raises(vt.InputError, match="would replace the input"):
            write_table(name, ["a"], [], inputs=read_corpus(manifest))


@posix
def test_links_modes_and_pipes_survive(tmp_path):
    (real := tmp_path / "real").touch(0o600)
    (link := tmp_path / "link").symlink_to(real)
    write_table(link, ["a"], [[1]])
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        1,
        "a\n1\n",
        0o600,
    )
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_table(pipe, ["a"], [[1]])
        assert reader.read() == b"a\n1\n"


@posix
@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.ogg", "a.mp3", "a.csv", "a.model"])
@pytest.mark.parametrize("share", [0.1, 0.999])
def test_a_full_disk_leaves_the_old_file(name, share, speech, tmp_path):
    import resource

    path = tmp_path / name
    write = {
        ".csv": lambda: write_columns(path, {"x": speech}),
        ".model": lambda: save_model(path, "test", {"x": speech}),
    }.get(path.suffix, lambda: vt.save(path, speech, 16000))
    write()
    size, before = path.stat().st_size, resource.getrlimit(resource.RLIMIT_FSIZE)
    path.write_text("old")
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(share * size), before[1]))
    try:
        with pytest.raises(vt.OutputError, match=f"{name}: cannot be written: File too large"):
            write()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [(name, "old")]


def test_a_kill_or_an_interrupt_leaves_the_old_file(tmp_path):
    (path := tmp_path / "result").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(path):
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path]
    script = (
        "import os, sys; from voxtrace.io.atomic import atomic_path\n"
        "with atomic_path(sys.argv[1]) as new: new.write_text('half'); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", script, path]).returncode in (-9, 9)
    assert path.read_text() == "old"


@pytest.mark.parametrize("in_batch", [False, True])
def test_no_file_gets_its_name_before_it_is_on_the_disk(in_batch, tmp_path, monkeypatch):
    targets, flushed_unnamed = [tmp_path / name for name in "abc"], set()

    def fsync(file):
        named = {path.stat().st_ino for path in targets if path.exists()}
        flushed_unnamed.update({os.fstat(file.fileno()).st_ino} - named)

    monkeypatch.setattr(os, "fsync", fsync)
    if in_batch:
        with atomic_batch(targets) as (temporaries, finish):
            for number, temporary in enumerate(temporaries):
                temporary.write_text("whole")
                finish(number)
    else:
        for target in targets:
            write_table(target, ["whole"], [])
    assert flushed_unnamed == {path.stat().st_ino for path in targets}


@pytest.mark.parametrize("seconds", [-1, 100], ids=["each at once", "all at the end"])
def test_an_interrupted_batch_keeps_only_its_finished_files(seconds, tmp_path, monkeypatch):
    monkeypatch.setattr("voxtrace.io.atomic._FLUSH_SECONDS", seconds)
    targets = [tmp_path / name for name in "abc"]
    with suppress(KeyboardInterrupt), atomic_batch(targets) as (temporaries, finish):
        temporaries[0].write_text("whole")
        finish(0)
        assert targets[0].exists() == (seconds < 0)
        temporaries[1].write_text("half")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "whole")]


def test_names_stay_text_and_numbers_stay_numbers(tmp_path):
    names = ["=1+1", "@a", "+b", "-c.wav", " =d", "\t=e", "-1+2"]
    plain = ["a,b", 'q"', "x\ny", "é;=1", "-3.5", ""]
    rows = [(name, -1.5, np.float32(0.1), None) for name in names + plain]
    write_table(path := tmp_path / "t.csv", ["name", "x", "y", "z"], rows)
    with path.open(encoding="utf-8", newline="") as file:
        found = list(csv.reader(file))[1:]
    assert found == [[name, "-1.5", "0.1", ""] for name in ["'" + n for n in names] + plain]


def test_the_terminal_shows_names_as_text(capsys):
    print_table("T", ["name", "x"], [("[red]a\x1b[2J\u202e\n\udcff", -1.23456), ["語"]])
    lines = capsys.readouterr().out.splitlines()
    assert lines[3:] == [r"[red]a\x1b[2J\u202e\n\udcff  -1.235", "語"]


def load_model(path, kind):
    with opened_model(path, kind) as saved:
        return saved


@pytest.fixture
def model(tmp_path):
    arrays = {"w": np.arange(6.0).reshape(2, 3).T, "n": np.int64(3), "big": np.ones(2, ">f4")}
    save_model(path := tmp_path / "m.safetensors", "test", arrays | {"rate": [np.int32(8000)]})
    return path


def test_a_model_round_trips(model):
    found = {name: np.asarray(part).tolist() for name, part in load_model(model, "test").items()}
    assert found == {"w": [[0, 3], [1, 4], [2, 5]], "n": 3, "big": [1, 1], "rate": [8000]}


def test_any_damage_to_a_model_is_noticed(model):
    data = model.read_bytes()
    for at in range(len(data)):
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]):
            model.write_bytes(damaged)
            with pytest.raises(vt.InputError, match=model.name):
                load_model(model, "test")


def test_newer_foreign_and_inconsistent_models(model):
    with pytest.raises(vt.InputError, match="kind 'test', not 'other'"):
        load_model(model, "other")
    with (
        pytest.raises(vt.InputError, match="inconsistent: it lacks 'means'"),
        opened_model(model, "test") as arrays,
    ):
        arrays["means"]
    with pytest.raises(vt.InputError, match="NaN"):
        save_model(model, "test", {"w": np.array([np.nan])})
    for metadata, message in [({"voxtrace": json.dumps({"format": 3})}, "upgrade"), ({}, "not a")]:
        safetensors.numpy.save_file({"w": np.ones(1)}, model, metadata)
        with pytest.raises(vt.InputError, match=message):
            load_model(model, "test")


def test_odd_arguments_give_a_result_or_our_error(wav, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    odd = [None, np.nan, np.inf, -1, 0, 1e300, 10**30, True, "", "a\0", "x" * 999, b"x", [], {}]
    odd += [object(), np.zeros(0), np.ones((3, 2))[::2], [[1], [1, 2]], np.full(3, np.nan), 1j]
    calls = [
        lambda x: vt.load(x),
        *(lambda x, key=key: vt.load(wav, **{key: x}) for key in ("sample_rate", "channel", "end")),
        lambda x: vt.save(x, [0.0], 8000),
        lambda x: vt.save("out.wav", x, 8000),
        lambda x: vt.save("out.flac", [0.0], x),
        lambda x: vt.save("out.wav", [0.0], 8000, encoding=x),
        lambda x: vt.Audio(x, 8000).resampled(16000),
        lambda x: vt.Audio([0.0], 8000).resampled(x),
        lambda x: list(as_stream(wav).blocks(seconds=x)),
        lambda x: read_corpus(wav, require=x),
        lambda x: load_model(x, "test"),
        *(as_audio, read_corpus, read_scores, read_trials),
    ]
    refused = 0
    for call in calls:
        for value in odd:
            try:
                call(value)
            except vt.VoxtraceError:
                refused += 1
    assert refused > 0.8 * len(calls) * len(odd)
