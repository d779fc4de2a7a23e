"""The arguments and options that several commands share, as decorators."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def csv(contents: str) -> Decorator:
    """Add --csv, with help on what the table holds."""
    return click.option("--csv", type=Path, help=contents)


def seed(purpose: str, parameter: str = "seed") -> Decorator:
    """Add --seed, with help on what it decides."""
    return click.option("--seed", parameter, default=0, help=purpose)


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
inputs = click.argument("inputs", nargs=-1, required=True, type=Path, metavar="INPUT...")
voice_model = click.option(
    "--model", type=Path, help="A model from `train voice`, for the shipped one."
)
comparison_model = click.option(
    "--model", type=Path, help="A model from `validate` or `train comparison`."
)
model_output = click.option(
    "--output", "-o", metavar="MODEL", required=True, type=Path, help="The model file to write."
)
ubm = click.option(
    "--ubm", metavar="FILE", type=Path, help="Use this model from `train ubm`, and train none."
)
iterations = click.option("--iterations", default=20, help="EM iterations.")
nap_rank = click.option("--nap-rank", default=40, help="Directions that NAP removes.")
