"""`voxtrace demo`."""

import filecmp
import os
import shlex
from pathlib import Path
from typing import Any

import click

import voxtrace as vt
from voxtrace.cli._output import echo
from voxtrace.errors import InputError
from voxtrace.io import examples

_RATE = 16_000


@click.command
@click.option("--out", "-o", type=Path, default="voxtrace-demo", help="The folder to write to.")
@click.option("--papers", is_flag=True, help="Also run both published methods on the recordings.")
@click.pass_context
def demo(ctx: click.Context, out: Path, papers: bool) -> None:
    """Work a whole case on the bundled synthetic recordings.

    It disguises a recording, analyses it, compares it with the right speaker and a wrong one, and
    writes a report. Then it works a call of two people around music on hold. Each step shows the
    command that does it. It replaces files only in the folder of an earlier demo.

    \b
    Example:
      voxtrace demo
    """
    folder = out / "examples"
    call, manifest = out / "call.wav", folder / "manifest.csv"
    two = out / "two-people.wav"
    steps: list[tuple[str, list[Any]]] = [
        ("Disguise a woman's voice", ["disguise", folder / "cori-2.opus", call, "--pitch", -5]),
        ("Analyse it", ["analyze", call, "--plot", out / "call.png"]),
        ("Undo the shift, for listening", ["restore", call, out / "restored.wav"]),
        (
            "Compare it with the right speaker",
            ["compare", folder / "cori-1.opus", call, "--report", out / "report.html"],
        ),
        ("Compare it with a wrong speaker", ["compare", folder / "kristin-1.opus", call]),
        (
            "Find who speaks when in a call of two people, one of them disguised",
            ["diarize", two, "--praat", out / "two-people.TextGrid", "--plot", out / "turns.png"],
        ),
        (
            "Ask whether the known speaker is one of them",
            ["compare", folder / "cori-1.opus", two, "--report", out / "two-people.html"],
        ),
    ]
    if papers:
        table = ["--components", 32, "--nap-rank", 2, "--csv", out / "xing2010.csv"]
        steps += [
            (
                "The NAP kernel; five voices only show that it runs",
                ["reproduce", "xing2010", manifest, *table],
            ),
            ("The formant MLP, likewise", ["reproduce", "zhang2024", manifest]),
        ]
    paths = [word for _, words in steps for word in words if isinstance(word, Path)]
    _require_own(manifest, [*paths, *(folder / x.name for x in examples.folder().iterdir())])
    examples.copy_to(folder)
    _write_call(two)
    for number, (title, words) in enumerate(steps, 1):
        arguments = [str(word) for word in words]
        echo(f"{number}. {title}", bold=True, fg="cyan")
        echo(f"$ voxtrace {shlex.join(arguments)}", dim=True)
        ctx.find_root().command.main(arguments, "voxtrace", standalone_mode=False)
        echo()
    echo(f"Open {out / 'report.html'} and {out / 'two-people.html'}. All the voices are synthetic.")


def _write_call(path: Path) -> None:
    import numpy as np

    from voxtrace import augment

    def voice(name: str) -> vt.Audio:
        takes = [vt.load(examples.folder() / f"{name}-{take}.opus", _RATE) for take in (3, 4)]
        return vt.Audio(np.concatenate([take.samples for take in takes]), _RATE)

    rng, voices = (
        np.random.default_rng(0),
        [augment.shift(voice("cori"), "pitch", -5), voice("norman")],
    )
    call, _ = augment.conversation(voices, rng, turn_seconds=(3, 6), hold=augment.music(rng, 6))
    vt.save(path, call.samples, call.sample_rate)


def _require_own(manifest: Path, outputs: list[Path]) -> None:
    """The demo's files have common names, so they may be a case's and not an earlier demo's."""
    if not filecmp.cmpfiles(manifest.parent, examples.folder(), [manifest.name], shallow=False)[0]:
        for path in filter(os.path.lexists, outputs):
            raise InputError(f"{path}: the demo would replace it; choose another folder with --out")
