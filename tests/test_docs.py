"""The manual's examples run, its links resolve, and its generated pages are current.

A page's `python` and `console` blocks run in order, in a folder that holds the bundled recordings
as examples/. A command must succeed, unless the output shown under it has a line "Error: ...".
A block marked "toml NAME" is saved under that name. Any other block is only shown.
"""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest
from markdown_it import MarkdownIt

from tools import notices, reference
from voxtrace.io import examples

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
PYTHON = shlex.quote(sys.executable)
# The commands use the interpreter under test, whether or not its environment is activated.
PRELUDE = f'python() {{ {PYTHON} "$@"; }}; voxtrace() {{ python -m voxtrace "$@"; }}; '


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def blocks(page):
    return [token for token in tokens(page) if re.fullmatch("python|console|toml .+", token.info)]


def anchors(page):
    found = tokens(page)
    titles = [found[i + 1].content for i, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=name)
def test_examples_run(page, tmp_path, monkeypatch, program):
    shutil.copytree(examples.folder(), tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for block in blocks(page):
        if block.info.startswith("toml"):
            Path(block.info.split()[1]).write_text(block.content, "utf-8")
            continue
        if block.info == "python":
            lines_above = "\n" * (block.map[0] + 1)
            exec(compile(lines_above + block.content, page, "exec"), namespace)
            continue
        steps = re.split(r"^\$ ", block.content.replace("\\\n", ""), flags=re.MULTILINE)[1:]
        assert steps, f"line {block.map[0] + 1}: no command starts with '$ '"
        for step in steps:
            command, _, shown = step.partition("\n")
            shell = [program("bash"), "-eo", "pipefail", "-c", PRELUDE + command]
            done = subprocess.run(shell, stdin=subprocess.DEVNULL, capture_output=True, text=True)
            fails = "\nError: " in f"\n{shown}"
            assert bool(done.returncode) == fails, f"$ {command}\n{done.stdout}{done.stderr}"
            assert "Traceback" not in done.stderr, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_internal_links_resolve(page):
    inline = [child for token in tokens(page) for child in token.children or []]
    for link in filter(None, (each.attrGet("href") or each.attrGet("src") for each in inline)):
        if not re.match(r"\w+:", link):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


def test_the_references_are_current():
    for path, text in reference.pages().items():
        assert path.read_text("utf-8") == text, f"{path.name} is stale: run `make docs`"


def test_the_notices_are_current(program):
    program("cargo")
    assert notices.NOTICES.read_text("utf-8") == notices.notices(), "run `make docs`"


def test_every_command_shows_an_example():
    for context in reference.commands():
        if not isinstance(context.command, click.Group):
            assert f"  {context.command_path}" in context.command.help, context.command_path
