"""Writes docs/api.md and docs/cli.md from the source: `python -m tools.reference`."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from voxtrace.cli import main

DOCS = Path(__file__).resolve().parents[1] / "docs"
NOTE = "<!-- `make docs` generates this page from the source. -->"
MODULES = [
    "voxtrace",
    "voxtrace.metrics",
    "voxtrace.validation",
    "voxtrace.augment",
    "voxtrace.compat.librosa.core",
    "voxtrace.compat.librosa.feature",
    "voxtrace.compat.librosa.effects",
    "voxtrace.compat.python_speech_features",
    "voxtrace.compat.python_speech_features.sigproc",
    "voxtrace.compat.kaldi",
    "voxtrace.compat.parselmouth",
    "voxtrace.compat.parselmouth.praat",
    "voxtrace.compat.praat",
]


def public(module_name: str) -> dict[str, Any]:
    """A module's functions and classes: those in `__all__`, or else those that it defines."""
    module = import_module(module_name)
    own = [n for n, v in vars(module).items() if getattr(v, "__module__", "") == module_name]
    names = getattr(module, "__all__", [name for name in own if not name.startswith("_")])
    found = {name: getattr(module, name) for name in names}
    return {n: v for n, v in found.items() if inspect.isclass(v) or inspect.isfunction(v)}


def commands(parent: click.Context | None = None) -> Iterator[click.Context]:
    """A context for every command and group, parents first."""
    context = parent or click.Context(main, None, "voxtrace", terminal_width=100, show_default=True)
    yield context
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            yield from commands(click.Context(group.get_command(context, name), context, name))


def pages() -> dict[Path, str]:
    """The text of both pages."""
    api = ["# Python reference", NOTE, "Examples assume `numpy` as `np` and their module's names."]
    for module in MODULES:
        members = public(module)
        api += [f"## {module}", _prose(import_module(module).__doc__)]
        api.append(", ".join(f"`{name}`" for name in members))
        for name, member in members.items():
            api += [f"### {module.removeprefix('voxtrace.')}.{name}", *_described(member)]
    cli = ["# Command reference", NOTE]
    for context in commands():
        cli += [f"## {context.command_path}", f"```text\n{context.get_help()}\n```"]
    return {DOCS / "api.md": _joined(api), DOCS / "cli.md": _joined(cli)}


def _joined(paragraphs: list[str]) -> str:
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _described(member: Any) -> Iterator[str]:
    """Signature and docstring, and for a class its fields and methods, inherited ones too."""
    if inspect.isfunction(member):
        yield from (_signature(_syntax(member), member.__name__), _prose(member.__doc__))
        return
    bodies = [_syntax(c).body for c in member.__mro__ if c.__module__.startswith("voxtrace")]
    methods: dict[str, ast.FunctionDef] = {}
    for node in (node for body in bodies for node in body if isinstance(node, ast.FunctionDef)):
        methods.setdefault(node.name, node)
    if hasattr(member, "get_params") and "__init__" not in methods:
        methods["__init__"], bodies = _constructor(bodies[0]), []
    if "__init__" in methods:
        yield _signature(methods["__init__"], member.__name__)
    yield _prose(member.__doc__)
    yield "\n".join(field for body in reversed(bodies) for field in _fields(body))
    for name, node in methods.items():
        if not name.startswith("_"):
            yield _signature(node, f"{member.__name__}.{name}")
            yield _prose(ast.get_docstring(node))


def _syntax(member: Any) -> Any:
    """The source is read, because evaluated annotations print differently in each NumPy."""
    return ast.parse(inspect.getsource(member)).body[0]


def _constructor(body: list[ast.stmt]) -> Any:
    """The `__init__` that an estimator's fields stand for."""
    fields = [ast.unparse(node) for node in body if isinstance(node, ast.AnnAssign)]
    parameters = ", ".join(fields).replace("_: KW_ONLY", "*")
    return ast.parse(f"def __init__({parameters}) -> None: ...").body[0]


def _fields(body: list[ast.stmt]) -> Iterator[str]:
    for node, following in pairwise([*body, None]):
        if isinstance(node, ast.AnnAssign) and not node.target.id.startswith("_"):
            note = following.value.value if isinstance(following, ast.Expr) else ""
            yield " ".join([f"- `{ast.unparse(node)}`", *note.split()])


def _signature(node: ast.FunctionDef, name: str) -> str:
    listed = re.sub(r"^(self|cls)(, |$)", "", ast.unparse(node.args))
    parameters = f"({listed.replace('=', ' = ')})"
    if any("property" in ast.unparse(decorator) for decorator in node.decorator_list):
        parameters = ""
    returns = ast.unparse(node.returns)
    text = name + parameters + ("" if returns == "None" else f" -> {returns}")
    # Lines break only after commas.
    unbroken = re.sub(r"(?<!,) ", "\0", text)
    lines = textwrap.fill(unbroken, 100, subsequent_indent="    ", break_on_hyphens=False)
    return "```py\n" + lines.replace("\0", " ") + "\n```"


def _prose(docstring: str | None) -> str:
    """A docstring as Markdown, with its examples fenced."""
    paragraphs = inspect.cleandoc(docstring or "").split("\n\n")
    return "\n\n".join(f"```pycon\n{p}\n```" if p.startswith(">>>") else p for p in paragraphs)


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8", newline="\n")
