"""The report of a case or a comparison: one self-contained HTML page that prints on A4."""

import hashlib
import platform
import shlex
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any, cast

import jinja2
import numpy as np
from matplotlib.figure import Figure

from voxtrace import _native, arguments
from voxtrace.case.analysis import Analysis
from voxtrace.case.analysis_plot import draw_evidence
from voxtrace.case.case_reference import CaseValidation
from voxtrace.case.comparison import SCALE, Comparison
from voxtrace.case.examination import Findings, Result, findings_of
from voxtrace.case.exhibits import Exhibit, files_of
from voxtrace.case.figures import svg_text
from voxtrace.case.performance_plots import tippett_figure
from voxtrace.case.timeline import timeline_figure
from voxtrace.case.trial_cautions import MIXED_SEXES, OTHER_SEX
from voxtrace.errors import InputError, naming
from voxtrace.io.atomic import atomic_path
from voxtrace.io.audio import Audio
from voxtrace.io.file_format import FileFormat
from voxtrace.io.paths import PathLike, as_path, check_unchanged, open_input
from voxtrace.io.recording import SELECTION, Recording
from voxtrace.speaker.comparison_model import SHIPPED
from voxtrace.speaker.conditions import CLASSES
from voxtrace.speaker.diarization import spans_in_words
from voxtrace.speaker.parting import Part

Digest = Callable[[Path], str]
_WIDTH_INCHES = 7.5
_FOOTER_CHARACTERS = 60


def check_report_name(path: Path) -> None:
    """Call this before long work, to refuse at once a name that promises another format."""
    if path.suffix.lower() not in ("", ".html", ".htm"):
        raise InputError(f"{path}: a report is HTML; name it .html, and print it from a browser")


def write_report(
    path: PathLike, found: Comparison | Findings, *, command: str | None = None
) -> None:
    """Write the report of `compare`'s result, or of `read_case(...).examine()`.

    `command` is shown as the way to reproduce it.
    """
    if not isinstance(found, Findings):
        arguments.instance("found, the result of compare,", found, Comparison)
        command, found = command or _python(found), findings_of(found)
    case = found.case
    validation = next(filter(None, (result.validation for result in found.results)), None)
    versions = found.versions | (validation.versions if validation else {})

    @cache
    def digest(file: Path) -> str:
        """The hash of the bytes that gave the findings, or an error if they have changed since."""
        with naming(file), open_input(file) as opened:
            hashed = hashlib.file_digest(cast(Any, opened), "sha256").hexdigest()
        check_unchanged(file, versions[as_path(file)])
        return hashed

    several = len(case.known) > 1
    known = [
        _exhibit(digest, f"Known {i}" if several else "Known", exhibit, [(x.part, x.in_words())])
        for i, (exhibit, x) in enumerate(zip(case.known, found.known, strict=True), 1)
    ]
    questioned = [_questioned(digest, result) for result in found.results]
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    page = templates.get_template("report.html").render(
        found=found,
        case=case,
        known=known,
        questioned=questioned,
        cautions=_cautions(questioned),
        footer=_css_text(case.name or Path(questioned[0]["name"]).name),
        reference=validation and _reference(digest, validation),
        scale=SCALE[::-1],
        shipped=found.model_path == SHIPPED,
        digest=digest,
        command=command or shlex.join(["voxtrace", "case", str(case.path), "--report", str(path)]),
        versions=f"voxtrace {_native.VERSION} ({_native.simd_level()}), "
        f"Python {platform.python_version()}, NumPy {np.__version__}",
        date=datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"),
    )
    inputs = [*files_of(case.known + case.questioned), found.model_path, case.path]
    with atomic_path(path, [*inputs, *(validation.recordings if validation else ())]) as temporary:
        temporary.write_text(page, "utf-8", "backslashreplace")


def _exhibit(
    digest: Digest, role: str, exhibit: Exhibit, voices: Sequence[tuple[Part, dict[str, str]]]
) -> dict[str, Any]:
    file, part = exhibit.source, {} if exhibit.voice is None else {"voice": exhibit.voice}
    if isinstance(file, Audio):
        name, stored = "audio in memory", f"float32 samples, {file.sample_rate:,} Hz"
        hashes = {"": hashlib.sha256(file.samples.data).hexdigest()}
    else:
        # A case file's own words for a path hold wherever the case's folder is moved.
        name, stored = (
            file.name if exhibit.title else str(file.path),
            FileFormat.of(file).in_words(),
        )
        part, hashes = _part(file) | part, {"": digest(file.path)}
        if file.annotation_file:
            hashes["TextGrid" if file.textgrid else "Segments"] = digest(file.annotation_file)
    turns = voices[0][0].diarization if voices else None
    is_eventful = turns and (turns.voices > 1 or turns.left_out)
    return {
        "title": exhibit.title or role,
        "heading": f"{role.split()[0]}, {exhibit.title}" if exhibit.title else role,
        "name": name,
        "format": stored,
        "part": part,
        "hashes": hashes,
        "timeline": turns and is_eventful and svg_text(timeline_figure(turns, width=_WIDTH_INCHES)),
        "voices": [words | {"Times used": spans_in_words(x.stretches)} for x, words in voices],
    }


def _questioned(digest: Digest, result: Result) -> dict[str, Any]:
    found, ratio = result.comparison, None
    voices = [(analysis.part, analysis.in_words()) for analysis in result.analyses]
    if found:
        ratio = max(voice.log10_lr for voice in found.voices if voice.log10_lr is not None)
        if len(found.voices) > 1:
            voices = [(voice.part, voice.in_words()) for voice in found.voices]
    leading = found.questioned if found else next(iter(result.analyses), None)
    return _exhibit(digest, "Questioned", result.exhibit, voices) | {
        "result": result,
        "cautions": found.cautions() if found else getattr(result.validation, "cautions", ()),
        "leading": leading,
        "evidence": leading and _evidence(leading),
        "trials": _own_trials(result.validation, ratio)
        if result.validation
        else found and _model_trials(found, cast(float, ratio)),
    }


def _cautions(questioned: Sequence[dict[str, Any]]) -> list[tuple[str, list[str]]]:
    """Each caution once, with the exhibits that it is for. A wrong voice voids all, so it leads."""
    titles = defaultdict(list)
    for recording in questioned:
        for caution in dict.fromkeys(recording["cautions"]):
            titles[caution].append(recording["title"])
    return sorted(titles.items(), key=lambda entry: entry[0] not in (OTHER_SEX, MIXED_SEXES))


def _css_text(text: str) -> str:
    """For a page's margin, which only a style sheet can fill. Escaped, no character is code."""
    if len(text) > _FOOTER_CHARACTERS:
        text = text[:_FOOTER_CHARACTERS] + "…"
    return "".join(f"\\{ord(character):06x}" for character in " ".join(text.split()))


def _part(file: Recording) -> dict[str, Any]:
    chosen = {key: value for key in SELECTION if (value := getattr(file, key)) is not None}
    return {key: str(value) if isinstance(value, Path) else value for key, value in chosen.items()}


def _reference(digest: Digest, found: CaseValidation) -> dict[str, Any]:
    """One hash stands for the many recordings: that of their hashes, sorted, one to a line."""
    paths = {x.path for x in found.recordings if found.versions[as_path(x.path)] and not x.error}
    lines = "".join(sorted(f"{digest(path)}\n" for path in paths))
    return {
        "files": len(paths),
        "hash": hashlib.sha256(lines.encode()).hexdigest(),
        "tables": {table: digest(table) for table in found.recordings[0].tables},
        "seed": found.seed,
    }


def _evidence(analysis: Analysis) -> str:
    figure = Figure(figsize=(_WIDTH_INCHES, 2.3), layout="constrained")
    draw_evidence(figure.add_subplot(), analysis)
    return svg_text(figure)


def _own_trials(found: CaseValidation, ratio: float | None) -> dict[str, Any]:
    ratios, is_same = found.validation.recalibrated_log10_lr, found.validation.same
    return _trials(ratios[is_same], ratios[~is_same], [is_same.sum(), (~is_same).sum()], ratio)


def _model_trials(found: Comparison, ratio: float) -> dict[str, Any] | None:
    if not found.validated:
        return None
    cell = CLASSES.index(found.conditions)
    same, different = found.reference.quantiles[cell]
    return _trials(same, different, found.reference.counts[cell], ratio) | {
        "same_below": float(np.mean(same <= ratio)),
        "different_above": float(np.mean(different >= ratio)),
    }


def _trials(same: Any, different: Any, counts: Any, ratio: float | None) -> dict[str, Any]:
    figure = tippett_figure(same, different, case=ratio)
    figure.set_size_inches(_WIDTH_INCHES, 3.0)
    return {
        "figure": svg_text(figure),
        "counts": [int(count) for count in counts],
        "same_misled": float(np.mean(same < 0)),
        "different_misled": float(np.mean(different > 0)),
    }


def _python(found: Comparison) -> str:
    def spelt(file: Recording | Audio) -> str:
        if isinstance(file, Audio):
            return "audio"
        words = "".join(f", {key}={value!r}" for key, value in _part(file).items())
        return f"voxtrace.Recording({file.name!r}, {str(file.path)!r}{words})"

    *known, questioned = (spelt(exhibit.source) for exhibit in found.exhibits)
    own = found.model_path not in (None, SHIPPED)
    settings = {
        "model": str(found.model_path) if own else None,
        "known_voice": found.exhibits[0].voice,
        "questioned_voice": found.exhibits[-1].voice,
    }
    words = "".join(f", {name}={value!r}" for name, value in settings.items() if value)
    if found.validation:
        tables = found.validation.recordings[0].tables
        words += f", reference={repr(str(tables[0])) if tables else 'recordings'}"
        words += f", seed={found.validation.seed}"
    return f"voxtrace.compare([{', '.join(known)}], {questioned}{words})"
