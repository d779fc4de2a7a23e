"""The benchmark leaves nothing out, and times nothing that disagrees with its peer."""

import inspect
import re

import click
import pytest

from tools import reference

pytest.importorskip("parselmouth", reason="needs the peers: run `make peers`")

from benches import measure, page
from benches.case import Case
from benches.inputs import prepare


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    return [case for _, case in measure.collect(prepare(tmp_path_factory.mktemp("bench")))]


def row_patterns():
    """How the row of each public function, estimator and command must start."""
    for module in reference.MODULES:
        for name, member in reference.public(module).items():
            if inspect.isfunction(member) or hasattr(member, "fit"):
                if module == "voxtrace":
                    yield name
                elif "compat" in module:
                    yield f"compat.{module.split('.')[2]} {name}"
                else:
                    yield f"{module.removeprefix('voxtrace.')}.{name}"
    for context in reference.commands():
        if not isinstance(context.command, click.Group):
            yield context.command_path


def test_every_public_function_estimator_and_command_has_a_row(cases):
    works = "\n".join(case.work for case in cases)
    flags = re.IGNORECASE | re.MULTILINE
    assert [name for name in row_patterns() if not re.search(rf"^{name}\b", works, flags)] == []


def test_rows_are_distinct_and_every_peer_is_checked(cases):
    assert len({(case.work, case.size) for case in cases}) == len(cases)
    assert [case.work for case in cases if case.peers and not case.agree] == []


def test_the_page_shows_exactly_its_rows_and_each_is_a_case(cases):
    assert set(page.ROWS.items()) <= {(case.work, case.size) for case in cases}
    lines = (reference.DOCS / "speed.md").read_text("utf-8").splitlines()
    shown = [tuple(line[2:].split(" | ")[:2]) for line in lines if line.startswith("| ")]
    assert shown[2:] == [(work.removeprefix("compat."), size) for work, size in page.ROWS.items()]


def test_a_disagreement_stops_the_run_before_any_timing(monkeypatch):
    def equal(ours, theirs, peer):
        assert ours == theirs

    calls = []
    right = Case("right", "", lambda: calls.append("right"), {"peer": lambda: None}, equal)
    wrong = Case("wrong", "", lambda: 1, {"peer": lambda: 2}, equal)
    monkeypatch.setattr(measure, "prepare", lambda *_: None)
    monkeypatch.setattr(measure, "collect", lambda *_: [("", right), ("", wrong)])
    with pytest.raises(click.ClickException, match=r"wrong.*no agreement with peer"):
        measure.measure(None, [], lambda work, size: True, 0)
    assert calls == ["right"]
