"""Writes THIRD-PARTY-NOTICES.md from the crates that Cargo links: `python -m tools.notices`."""

import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NOTICES = ROOT / "THIRD-PARTY-NOTICES.md"
MARKER = "<!-- `make docs` generates everything below. -->\n"


def _cargo(*words: str) -> str:
    command = ["cargo", *words, "--locked"]
    return subprocess.check_output(command, cwd=ROOT, encoding="utf-8")


def _linked_crates() -> list[dict]:
    """The crates in the extension module on any platform; not those that only build or test it."""
    tree = _cargo("tree", "--edges=normal,no-proc-macro", "--target=all", "--prefix=none")
    linked = set(re.findall(r"^(\S+) v(\S+)", tree, re.MULTILINE))
    crates = json.loads(_cargo("metadata", "--format-version=1"))["packages"]
    return [c for c in crates if c["source"] and (c["name"], c["version"]) in linked]


def _licence_files(crate: dict) -> list[Path]:
    files = Path(crate["manifest_path"]).parent.iterdir()
    return sorted(file for file in files if re.match("licen[cs]e", file.name, re.IGNORECASE))


def _licence(crate: dict, crates: list[dict]) -> str:
    """The crate's licence text: its MIT one where it offers a choice."""
    # A small crate may leave the text to the main one of its repository.
    siblings = [
        other
        for other in crates
        if crate["repository"]
        and all(other[key] == crate[key] for key in ("repository", "license"))
    ]
    files = next(filter(None, map(_licence_files, [crate, *siblings])), None)
    if not files:
        raise SystemExit(f"{crate['name']} ships no licence text")
    mit = [file for file in files if "MIT" in file.name.upper()]
    chosen = [] if "AND" in crate["license"] else mit
    text = "\n\n".join(file.read_text("utf-8").strip() for file in chosen or files)
    return re.sub(r"[ \t]+$", "", text, flags=re.MULTILINE)


def notices() -> str:
    """The whole file: its written part, then each distinct licence under the crates that use it."""
    users, crates = defaultdict(list), _linked_crates()
    for crate in crates:
        users[_licence(crate, crates)].append(f"{crate['name']} {crate['version']}")
    sections = [
        f"\n### {', '.join(names)}\n\n```text\n{text}\n```\n" for text, names in users.items()
    ]
    return NOTICES.read_text("utf-8").partition(MARKER)[0] + MARKER + "".join(sections)


if __name__ == "__main__":
    NOTICES.write_text(notices(), "utf-8", newline="\n")
