"""The report of a comparison: one self-contained HTML page that prints well."""

import hashlib
import platform
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, cast

import jinja2
import numpy as np
from matplotlib.figure import Figure

from voxtrace import _native, arguments
from voxtrace.case.analysis import Analysis
from voxtrace.case.analysis_plot import draw_evidence
from voxtrace.case.comparison import Comparison
from voxtrace.case.figures import svg_text
from voxtrace.case.performance_plots import tippett_figure
from voxtrace.case.timeline import timeline_figure
from voxtrace.errors import naming
from voxtrace.io.atomic import atomic_path
from voxtrace.io.audio import Audio
from voxtrace.io.corpus import Recording, Source, as_recording
from voxtrace.io.paths import PathLike, Version, as_path, check_unchanged, open_input
from voxtrace.io.recording import SELECTION
from voxtrace.speaker.comparison_model import SHIPPED
from voxtrace.speaker.conditions import CLASSES
from voxtrace.speaker.diarization import spans_in_words
from voxtrace.speaker.parting import Part


def write_report(path: PathLike, found: Comparison, *, command: str | None = None) -> None:
    """Write the report of `compare`'s result. `command` is shown as the way to reproduce it."""
    arguments.instance("found, the result of compare,", found, Comparison)
    files = [as_recording(x) for x in found.sources if not isinstance(x, Audio)]
    numbers = range(1, len(found.known) + 1)
    roles = [*(f"Known {i}" if len(numbers) > 1 else "Known" for i in numbers), "Questioned"]
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    digests = {file: _digest(file, version) for file, version in found.versions.items()}
    describe = partial(_recording, digests)
    page = templates.get_template("report.html").render(
        found=found,
        recordings=list(map(describe, roles, found.sources, _findings(found))),
        evidence=_evidence(found.questioned),
        trials=_trials(found),
        shipped=found.model_path == SHIPPED,
        model_hash=digests[found.model_path] if found.model_path else None,
        command=command or _python(found),
        versions=f"voxtrace {_native.VERSION} ({_native.simd_level()}), "
        f"Python {platform.python_version()}, NumPy {np.__version__}",
        date=datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"),
    )
    with atomic_path(path, [*files, found.model_path]) as temporary:
        temporary.write_text(page, "utf-8", "backslashreplace")


def _recording(
    digests: dict[Path, str], role: str, source: Source, voices: list[tuple[Part, dict[str, str]]]
) -> dict[str, Any]:
    if isinstance(source, Audio):
        name, part = "audio in memory (the hash is of its float32 samples)", {}
        hashes = {"": hashlib.sha256(source.samples.data).hexdigest()}
    else:
        file = as_recording(source)
        name, part, hashes = str(file.path), _part(file), {"": digests[as_path(file.path)]}
        if file.annotation_file:
            hashes["TextGrid" if file.textgrid else "Segments"] = digests[file.annotation_file]
    turns = voices[0][0].diarization
    is_plain = turns.voices < 2 and not turns.left_out
    return {
        "role": role,
        "name": name,
        "part": part,
        "hashes": hashes,
        "timeline": None if is_plain else svg_text(timeline_figure(turns, width=7.5)),
        "voices": [words | {"Times used": spans_in_words(x.stretches)} for x, words in voices],
    }


def _findings(found: Comparison) -> list[list[tuple[Part, dict[str, str]]]]:
    """For each recording, what was used of each voice and what was found."""
    several = len(found.voices) > 1
    analyses = [*found.known, *[found.questioned] * (not several)]
    voices = [(voice.part, voice.in_words()) for voice in found.voices]
    return [[(x.part, x.in_words())] for x in analyses] + [voices] * several


def _part(file: Recording) -> dict[str, Any]:
    chosen = {key: value for key in SELECTION if (value := getattr(file, key)) is not None}
    return {key: str(value) if isinstance(value, Path) else value for key, value in chosen.items()}


def _digest(path: Path, version: Version) -> str:
    """The hash of the bytes that gave the findings, or an error if the file has changed since."""
    with naming(path), open_input(path) as file:
        digest = hashlib.file_digest(cast(Any, file), "sha256").hexdigest()
    check_unchanged(path, version)
    return digest


def _evidence(analysis: Analysis) -> str:
    figure = Figure(figsize=(7.5, 2.5), layout="constrained")
    draw_evidence(figure.add_subplot(), analysis)
    return svg_text(figure)


def _trials(found: Comparison) -> dict[str, Any] | None:
    if not found.validated:
        return None
    ratio = max(voice.log10_lr for voice in found.voices if voice.log10_lr is not None)
    cell = CLASSES.index(found.conditions)
    same, different = found.reference.quantiles[cell]
    return {
        "figure": svg_text(tippett_figure(same, different, case=ratio)),
        "counts": found.reference.counts[cell].astype(int).tolist(),
        "same_below": float(np.mean(same <= ratio)),
        "different_above": float(np.mean(different >= ratio)),
    }


def _python(found: Comparison) -> str:
    def spelt(source: Source) -> str:
        if isinstance(source, Audio):
            return "audio"
        file = as_recording(source)
        words = "".join(f", {key}={value!r}" for key, value in _part(file).items())
        return f"voxtrace.Recording({file.name!r}, {str(file.path)!r}{words})"

    *known, questioned = map(spelt, found.sources)
    own = found.model_path not in (None, SHIPPED)
    model = f", model={str(found.model_path)!r}" if own else ""
    voices = "".join(f", {name}={number}" for name, number in found.chosen.items())
    return f"voxtrace.compare([{', '.join(known)}], {questioned}{model}{voices})"
