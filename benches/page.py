"""The rows of docs/speed.md, and the README's summary of them."""

from collections.abc import Sequence
from pathlib import Path

from benches.machine import ROOT
from benches.measure import Result
from benches.table import factor, markdown, ratio, speed

SHORT = "2 s"
_LONG, _FILES, _BATCH = "4 min", "200 files of 2 s", "40 files of 30 s"
ROWS = {
    "A librosa feature script, whole process": _FILES,
    "A Parselmouth voice report, whole process": _FILES,
    "compat.librosa mfcc": _LONG,
    "compat.librosa mfcc, 10 ms": _LONG,
    "compat.librosa melspectrogram": _LONG,
    "compat.librosa stft": _LONG,
    "compat.librosa spectral_centroid": _LONG,
    "compat.librosa lpc, order 16": _LONG,
    "compat.librosa yin": _LONG,
    "compat.librosa pyin": _LONG,
    "compat.parselmouth to_pitch": _LONG,
    "compat.parselmouth to_intensity": _LONG,
    "compat.parselmouth to_harmonicity_cc": _LONG,
    "compat.parselmouth to_formant_burg": _LONG,
    "compat.parselmouth get_value_at_time, formant": "1,000 times",
    "compat.python_speech_features mfcc": _LONG,
    "compat.kaldi fbank": _LONG,
    "f0": _LONG,
    "formants": _LONG,
    "resample, 44100 to 16000 Hz": _LONG,
    "disguise, tempo 1.25": _LONG,
    "disguise, pitch 4": _LONG,
    "voxtrace disguise, whole process": _FILES,
    "voxtrace soundstretch, whole process": _LONG,
    "load, WAV": _LONG,
    "load, FLAC": _LONG,
    "save, WAV": _LONG,
    "GaussianMixture.fit, 1,024 x 39, k-means and 10 iterations": _LONG,
    "EM statistics, 1,024 x 39": _LONG,
    "NAP fit and Gram": "530 x 39,936",
    "analyze": "30 s",
    "compare": "2 x 30 s",
    "analyze, a batch": _BATCH,
    "score, half disguised": _BATCH,
    "search": _BATCH,
}
"""Each work with its input. Where there is a row for 2 s too, the page shows its ratios beside."""
SUBJECTS = [
    *("many_files", "librosa_calls", "praat_calls", "spectral", "voice"),
    *("signal", "files", "mixture", "casework", "batches"),
]
_COLUMNS = ["work", "input", "voxtrace", "fastest peer", "ratio", "AVX2", "on 2 s", "on 2 s, AVX2"]
_START, _END = "<!-- `make bench-page` writes from here -->", "<!-- to here. -->"


def shown(work: str, size: str) -> bool:
    return work in ROWS and size in (ROWS[work], SHORT)


def publish(setting: str, results: Sequence[Result]) -> str:
    """Rewrite both pages, and return the table."""
    found = {(result.work, result.size): result for result in results}
    rows = [_row(found[key], found.get((key[0], SHORT))) for key in ROWS.items()]
    table = markdown([*_COLUMNS, "target", "two threads"], rows)
    _replace(ROOT / "docs" / "speed.md", f"{table}\n\n{setting}")
    _replace(ROOT / "README.md", _summary({work: found[work, size] for work, size in ROWS.items()}))
    return table


def _row(main: Result, short: Result | None) -> list[str]:
    pair = [main, short] if short and short is not main else [main]
    ratios = [ratio(value, each.target) for each in pair for value in (each.ratio, each.avx2_ratio)]
    peers = "; ".join(dict.fromkeys(each.peer or "" for each in pair))
    cells = [main.work.removeprefix("compat."), main.size, speed(main), peers, *ratios, "", ""]
    return [*cells[: len(_COLUMNS)], factor(main.target), factor(main.two_thread_gain)]


def _summary(results: dict[str, Result]) -> str:
    def times(work: str) -> str:
        return f"{results[work].ratio or 0:.0f}"

    def real_time(work: str) -> str:
        return f"{round(results[work].speed, -1):,.0f}"

    script, report = (times(work) for work in ROWS if work.startswith("A "))
    return (
        f"On one core, with only its import changed, a librosa feature script runs {script} times "
        f"as fast, and a\nParselmouth voice report {report} times. Against the fastest peer, MFCCs "
        f"are {times('compat.librosa mfcc')} times as fast, F0 {times('f0')} and\nformants "
        f"{times('formants')} times. `analyze` runs at {real_time('analyze')} times real time, "
        f"and `compare` at {real_time('compare')}."
    )


def _replace(path: Path, text: str) -> None:
    page = path.read_text("utf-8")
    before, after = page[: page.index(_START)], page[page.index(_END) :]
    path.write_text(f"{before}{_START}\n\n{text}\n\n{after}", "utf-8")
