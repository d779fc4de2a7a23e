"""A whole case: one known speaker, several questioned recordings, and a ratio for each."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from voxtrace.case.analysis import Analysis
from voxtrace.case.case_reference import CaseReference, CaseValidation
from voxtrace.case.comparison import Comparison, compared
from voxtrace.case.exhibits import (
    Exhibit,
    Heard,
    files_of,
    model_file,
    require_one_speaker,
    required,
    versions_of,
)
from voxtrace.errors import RefusalError, VoxtraceError
from voxtrace.io.corpus import read_corpus
from voxtrace.io.paths import Version, check_unchanged
from voxtrace.speaker.comparison_model import comparison_model


@dataclass(frozen=True, eq=False)
class Result:
    """What came of one questioned recording."""

    exhibit: Exhibit
    comparison: Comparison | None
    refusal: str | None = None
    """Why there is no `comparison`."""
    analyses: tuple[Analysis, ...] = ()
    validation: CaseValidation | None = None
    """Its voices and its validation, as far as they were reached."""

    def summary(self) -> dict[str, Any]:
        """As plain values, for JSON."""
        refused = {"log10_lr": None, "validation": self.validation and self.validation.summary()}
        findings = self.comparison.summary() if self.comparison else refused
        return {"exhibit": self.exhibit.title, **findings, "error": self.refusal}


@dataclass(frozen=True, eq=False)
class Findings:
    """All that a report holds. The ratios are not independent, and must not be multiplied."""

    case: "Case"
    known: tuple[Analysis, ...]
    results: tuple[Result, ...]
    """One for each questioned recording."""
    model_path: Path | None = field(repr=False)
    settings: str = field(repr=False)
    versions: dict[Path, Version] = field(repr=False)

    def summary(self) -> dict[str, Any]:
        """As plain values, for JSON."""
        return {"case": self.case.name, "questioned": [result.summary() for result in self.results]}


@dataclass(frozen=True, eq=False)
class Case:
    """What a case file says. `read_case` makes one."""

    name: str | None
    examiner: str | None
    known: tuple[Exhibit, ...]
    questioned: tuple[Exhibit, ...]
    propositions: tuple[str, str] | None = None
    """In the examiner's words: that the speaker is the same, and that it is another."""
    reference: Path | None = None
    population: str | None = None
    seed: int = 0
    model: Path | None = None
    date: str | None = None
    notes: str | None = None
    path: Path | None = None
    """That of the case file."""
    versions: dict[Path, Version] = field(default_factory=dict, repr=False)

    def inputs(self) -> list[Any]:
        """Every file of the case, none of which an output may replace."""
        reference = read_corpus(self.reference, require=["speaker"]) if self.reference else []
        return [self.path, self.model, *files_of(self.known + self.questioned), *reference]

    def examine(self) -> Findings:
        """Compare the known speaker with each questioned recording, as `compare` does.

        A questioned recording that can support no ratio gets the reason. Any other fault is raised.
        """
        require_one_speaker(self.known)
        exhibits, model_path = self.known + self.questioned, model_file(self.model)
        versions = self.versions | versions_of(files_of(exhibits), model_path)
        outcomes = Heard.each(exhibits, self.model)
        known = [required("known", *pair) for pair in zip(self.known, outcomes, strict=False)]
        voices, questioned = [x.known_voice for x in known], outcomes[len(known) :]
        for error in questioned:
            if isinstance(error, VoxtraceError) and not isinstance(error, RefusalError):
                raise error
        others = [voice for x in questioned if isinstance(x, Heard) for voice in x.voices]
        reference = None
        if self.reference and others:
            population = self.population or f"the speakers of {self.reference.name}"
            reference = CaseReference(
                self.reference, voices, others, self.model, population, self.seed
            )
        results = tuple(
            self._result(known, heard, reference, versions)
            if isinstance(heard, Heard)
            else Result(exhibit, None, str(heard))
            for exhibit, heard in zip(self.questioned, questioned, strict=True)
        )
        for path, version in versions.items():
            check_unchanged(path, version)
        analyses = tuple(voice.analysis for voice in voices)
        settings = comparison_model(self.model).scorer.describe()
        return Findings(self, analyses, results, model_path, settings, versions)

    def _result(
        self,
        known: list[Heard],
        questioned: Heard,
        reference: CaseReference | None,
        versions: dict[Path, Version],
    ) -> Result:
        analyses, validation = tuple(voice.analysis for voice in questioned.voices), None
        try:
            comparison = compared(known, questioned, self.model, versions)
            if reference:
                validation = reference.validated(questioned.voices)
                comparison = compared(known, questioned, self.model, versions, validation)
        except RefusalError as error:
            return Result(questioned.exhibit, None, str(error), analyses, validation)
        return Result(questioned.exhibit, comparison, None, analyses, validation)


def findings_of(found: Comparison) -> Findings:
    """One comparison as a case with no name."""
    *known, questioned = found.exhibits
    analyses = tuple(voice.analysis for voice in found.voices if voice.analysis)
    result = Result(questioned, found, None, analyses, found.validation)
    case = Case(None, None, tuple(known), (questioned,))
    return Findings(case, found.known, (result,), found.model_path, found.settings, found.versions)
