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
from voxtrace.io.atomic import atomic_path

_RATE = 16_000
_CASE = """\
case = "Demonstration"
examiner = "Your name"
notes = "All the voices are synthetic. A real reference needs 20 speakers or more."

[propositions]
same = "The known speaker is heard in the recording."
different = "Another person is heard in the recording."

[[known]]
path = "examples/john-1.opus"

[[questioned]]
path = "threat.wav"

[[questioned]]
path = "examples/john-3.opus"
end = 6

[reference]
path = "reference.csv"
population = "four synthetic voices"
"""


@click.command
@click.option("--out", "-o", type=Path, default="voxtrace-demo", help="The folder to write to.")
@click.option("--papers", is_flag=True, help="Also run both published methods on the recordings.")
@click.pass_context
def demo(ctx: click.Context, out: Path, papers: bool) -> None:
    """Work a whole case on the bundled synthetic recordings.

    It disguises a recording, analyses it, compares it with the right speaker and a wrong one. It
    finds the voices in a call of two people around music on hold. Then it validates on a reference
    and writes a report to sign, from case.toml, which can start a case of your own. Each
    step shows the command that does it. It replaces files only in the folder of an earlier demo.

    \b
    Example:
      voxtrace demo
    """
    folder = out / "examples"
    call, manifest = out / "call.wav", folder / "manifest.csv"
    two, case, reference = out / "two-people.wav", out / "case.toml", out / "reference.csv"
    steps: list[tuple[str, list[Any]]] = [
        ("Disguise a woman's voice", ["disguise", folder / "cori-2.opus", call, "--pitch", -5]),
        ("Analyse it", ["analyze", call, "--plot", out / "call.png"]),
        ("Undo the shift, for listening", ["restore", call, out / "restored.wav"]),
        ("Compare it with the right speaker", ["compare", folder / "cori-1.opus", call]),
        ("Compare it with a wrong speaker", ["compare", folder / "kristin-1.opus", call]),
        (
            "Find who speaks when in a call of two people, one of them disguised",
            ["diarize", two, "--praat", out / "two-people.TextGrid", "--plot", out / "turns.png"],
        ),
        (
            "Ask whether the known speaker is one of them",
            ["compare", folder / "cori-1.opus", two, "--report", out / "two-people.html"],
        ),
        (
            "Disguise a man's voice, as an exhibit for case.toml",
            ["disguise", folder / "john-2.opus", out / "threat.wav", "--pitch", 5],
        ),
        (
            "Work a case with two exhibits; a reference of four voices supports very little",
            ["case", case, "--report", out / "report.html"],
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
    _require_own(
        manifest, [*paths, reference, *(folder / x.name for x in examples.folder().iterdir())]
    )
    examples.copy_to(folder)
    _write_call(two)
    _write_case(case, reference, manifest)
    for number, (title, words) in enumerate(steps, 1):
        arguments = [str(word) for word in words]
        echo(f"{number}. {title}", bold=True, fg="cyan")
        echo(f"$ voxtrace {shlex.join(arguments)}", dim=True)
        ctx.find_root().command.main(arguments, "voxtrace", standalone_mode=False)
        echo()
    echo(f"Open {out / 'report.html'}, made from {case}. All the voices are synthetic.")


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


def _write_case(case: Path, reference: Path, manifest: Path) -> None:
    from voxtrace.io.tables import write_table

    others = [x for x in vt.read_corpus(manifest) if x.speaker != "john"]
    rows = [(f"examples/{x.name}", x.speaker, x.sex, x.session) for x in others]
    write_table(reference, ["path", "speaker", "sex", "session"], rows)
    if not case.exists():  # it may have been edited since an earlier demo
        with atomic_path(case) as temporary:
            temporary.write_text(_CASE, "utf-8")


def _require_own(manifest: Path, outputs: list[Path]) -> None:
    """The demo's files have common names, so they may be a case's and not an earlier demo's."""
    if not filecmp.cmpfiles(manifest.parent, examples.folder(), [manifest.name], shallow=False)[0]:
        for path in filter(os.path.lexists, outputs):
            raise InputError(f"{path}: the demo would replace it; choose another folder with --out")
