"""Whole jobs on many or long recordings, compressed audio, and a long table."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import av
import numpy as np

import voxtrace as vt
from benches.case import Case
from benches.cases.casework import whole_process
from benches.inputs import Inputs
from voxtrace.arguments import Floats
from voxtrace.augment.conversations import conversation
from voxtrace.io.tables import write_table

_RATES_OF_PLAYBACK = (0.88, 0.94, 1, 1.06, 1.12)
"""Each makes another speaker of a bundled one."""
_CODECS = {".mp3": "mp3", ".m4a": "aac", ".opus": "libopus", ".wav": "pcm_mulaw"}
_TABLE_ROWS = 50_000


def cases(inputs: Inputs) -> Iterator[Case]:
    folder = inputs.folder / "large"
    folder.mkdir()
    yield from _many_recordings(inputs, folder)
    yield from _long_recordings(inputs, folder)
    yield from _reading(inputs, folder)


def _many_recordings(inputs: Inputs, folder: Path) -> Iterator[Case]:
    rate, corpus, rows = inputs.sample_rate, vt.read_corpus(inputs.manifest), []
    for recording in corpus:
        samples = recording.load().samples
        for speed in _RATES_OF_PLAYBACK:
            path = folder / f"{recording.path.stem}-{speed}.wav"
            vt.save(path, vt.resample(samples, speed * rate, rate), rate)
            rows.append([path.name, f"{recording.speaker}-{speed}", recording.session])
    write_table(many := folder / "manifest.csv", ["path", "speaker", "session"], rows)
    known, call, size = corpus[0].path, folder / "call.wav", f"{len(rows)} files"
    vt.save(call, vt.resample(vt.disguise(corpus[1].load().samples, rate, 4), rate, 8000), 8000)
    saved, case = folder / "known.safetensors", folder / "case.toml"
    case.write_text(
        f"case = 'a'\nexaminer = 'b'\nknown.path = '{known}'\nquestioned.path = 'call.wav'\n"
        "reference.path = 'manifest.csv'\n"
    )

    def enrol() -> None:
        saved.unlink(missing_ok=True)
        vt.enrol(many, saved)

    def search() -> list[vt.Match]:
        if not saved.exists():
            enrol()
        return vt.search(call, saved)

    findings = cache(lambda: vt.read_case(case).examine())
    yield Case("enrol", size, enrol)
    yield Case("search, a saved list", size, search)
    yield Case("link", size, partial(vt.link, many))
    yield Case("validate", size, partial(vt.validate, many))
    yield Case("compare, a reference", size, partial(vt.compare, known, call, reference=many))
    yield Case("write_report", size, lambda: vt.write_report(folder / "case.html", findings()))
    yield whole_process("compare", f"a reference of {size}", known, call, "--reference", many)
    yield whole_process("case", f"a reference of {size}", case, "--report", folder / "case.html")
    yield whole_process("link", size, many)
    yield whole_process("validate", size, many, "-o", folder / "validation")
    yield whole_process("features", size, many, "--out", folder / "mfcc.ark")


def _long_recordings(inputs: Inputs, folder: Path) -> Iterator[Case]:
    rate, talk = inputs.sample_rate, folder / "talk.wav"

    @cache
    def long_talk() -> Path:
        takes = [recording.load().samples for recording in vt.read_corpus(inputs.manifest)[:8]]
        # With one tempo and one pitch, the later parts would be found to be repeats.
        voices = [
            np.concatenate(
                [vt.disguise(x, rate, i / 8, 0.8 + i / 20) for i in range(8) for x in own]
            )
            for own in (takes[:4], takes[4:])
        ]
        audio, _ = conversation([vt.Audio(x, rate) for x in voices], np.random.default_rng(0))
        vt.save(talk, audio.samples[: 600 * rate], rate)
        return talk

    size, command = "two voices, 10 min", whole_process("diarize", "two voices, 10 min", talk)
    timed = partial(Case, size=size, amount=600, unit="x real time")
    yield timed("diarize", ours=lambda: vt.diarize(long_talk()))
    yield timed("analyze_voices", ours=lambda: vt.analyze_voices(long_talk()))
    yield Case(command.work, size, lambda: long_talk() and command.ours())
    for size, wav in ("2 s", inputs.short_wav), ("4 min", inputs.long_wav):
        yield whole_process("disguise --pitch 4 --formants 0", size, wav, folder / "kept.wav")
        for kind in "f0", "formants":
            yield whole_process(
                f"features --kind {kind}", size, wav, "--out", folder / "tracks.csv"
            )


def _encode(path: Path, samples: Floats, rate: int) -> None:
    with av.open(path, "w") as container:
        stream = container.add_stream(_CODECS[path.suffix], rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate = rate
        container.mux([*stream.encode(frame), *stream.encode()])


def _reading(inputs: Inputs, folder: Path) -> Iterator[Case]:
    def load(size: str, suffix: str) -> vt.Audio:
        """Encoding takes long, so it waits for the first call, which is only a check."""
        if not (path := folder / f"{size}{suffix}").exists():
            _encode(path, inputs.sizes[size], inputs.sample_rate)
        return vt.load(path)

    for size, samples in inputs.sizes.items():
        timed = partial(
            Case, size=size, amount=len(samples) / inputs.sample_rate, unit="x real time"
        )
        for suffix, codec in _CODECS.items():
            yield timed(
                f"load, {codec.removeprefix('lib')} in {suffix}", ours=partial(load, size, suffix)
            )
    rows = ([f"{i // 10}/{i}.wav", f"speaker {i // 10}", "F", i % 10] for i in range(_TABLE_ROWS))
    write_table(table := folder / "long.csv", ["path", "speaker", "sex", "session"], rows)
    size = f"{_TABLE_ROWS:,} recordings"
    yield Case(
        "read_corpus", size, partial(vt.read_corpus, table), amount=_TABLE_ROWS, unit="rows/s"
    )
