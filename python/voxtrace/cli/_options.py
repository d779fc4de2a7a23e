"""The arguments and options that several commands share, as decorators."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from voxtrace.errors import InputError

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _no_recording(_: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    """In `--csv calls/*.wav`, the first call stands where the output's name was forgotten."""
    if path is not None:
        from voxtrace.io.corpus import AUDIO_SUFFIX

        if AUDIO_SUFFIX.fullmatch(path.suffix.lower()):
            raise InputError(f"{path}: names a recording; give {option.opts[0]} a name of its own")
    return path


def _no_model(ctx: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    if path is not None and path.suffix.lower() == ".safetensors":
        raise InputError(f"{path}: names a model or list; give {option.opts[0]} a name of its own")
    return _no_recording(ctx, option, path)


def text_output(flag: str, contents: str) -> Decorator:
    """Add an option that names a text file to write, and never a recording, a model or a list."""
    return click.option(flag, type=Path, callback=_no_model, help=contents)


def csv(contents: str) -> Decorator:
    """Add --csv, with help on what the table holds."""
    return text_output("--csv", contents)


def seed(purpose: str, parameter: str = "seed") -> Decorator:
    """Add --seed, with help on what it decides."""
    return click.option("--seed", parameter, default=0, help=purpose)


def voice(side: str = "") -> Decorator:
    """Add --voice; for a `side`, --SIDE-voice."""
    where = f" in the {side} recording" if side else ""
    return click.option(
        f"--{side}-voice" if side else "--voice",
        type=_voice_number,
        metavar="N",
        help=f"Of several voices{where}, use only this one: 1 or S1 for the first to speak.",
    )


def _voice_number(text: str) -> int:
    if not (number := text.upper().removeprefix("S")).isdecimal() or int(number) < 1:
        raise click.BadParameter(f"{text!r} is no voice; they are 1 or S1, 2 or S2, and so on")
    return int(number)


def given(settings: dict[str, Any]) -> dict[str, Any]:
    """Those of a command's settings that have a value."""
    return {name: value for name, value in settings.items() if value is not None}


def _connect(ctx: click.Context, _: click.Parameter, address: str | None) -> None:
    if address is not None and not ctx.resilient_parsing:
        from voxtrace.cluster import on_cluster

        # The root context is closed even if a later option is refused.
        ctx.find_root().with_resource(on_cluster(address))


scheduler = click.option(
    "--scheduler",
    metavar="ADDRESS",
    expose_value=False,
    callback=_connect,
    help="Spread the work over this Dask cluster. Its workers must see the same files.",
)
report = click.option("--report", type=Path, help="Write a self-contained HTML report.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
population = click.option("--population", help="Who the speakers are, in words, for reports.")
inputs = click.argument("inputs", nargs=-1, required=True, type=Path, metavar="INPUT...")
voice_model = click.option(
    "--model", type=Path, help="A model from `train voice`, and not the shipped one."
)
comparison_model = click.option(
    "--model", type=Path, help="A model from `validate` or `train comparison`."
)
model_output = click.option(
    "--output",
    "-o",
    metavar="MODEL",
    required=True,
    type=Path,
    callback=_no_recording,
    help="The model file to write.",
)
ubm = click.option(
    "--ubm", metavar="FILE", type=Path, help="Use this model from `train ubm`, and train none."
)
encoder = click.option(
    "--encoder",
    metavar="FILE_OR_HUB_NAME",
    help="Compare by this neural speaker encoder: an ONNX file, its folder, or "
    "OWNER/REPOSITORY[@REVISION][:FILE] to download from Hugging Face.",
)
iterations = click.option("--iterations", default=20, help="EM iterations.")
nap_rank = click.option("--nap-rank", default=40, help="Directions that NAP removes.")
