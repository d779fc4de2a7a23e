"""`make bench`: times every case beside its peers. With `--page`, it writes docs/speed.md."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import click

from benches import machine, page
from benches.measure import SUBJECTS, Result, measure
from benches.table import summary, table
from voxtrace import VoxtraceError, _native

_THREAD_LIMITS = ["OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON"]
# What holds each side to AVX2. The other peers have no code for AVX-512.
_AVX2 = {
    "VOXTRACE_SIMD": "avx2",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "",
}


@click.command()
@click.option(
    "--audio",
    type=click.Path(exists=True, path_type=Path),
    help="Speech to run on: a recording, a folder or a manifest. Default: the bundled recordings.",
)
@click.option("--subject", "subjects", multiple=True, type=click.Choice(SUBJECTS))
@click.option("--text", default="", help="Only rows whose work or input holds this text.")
@click.option("--seconds", default=0.2, show_default=True, help="Least time spent timing a row.")
@click.option("--page", "for_page", is_flag=True, help="Time the rows of the docs, and write them.")
def main(
    audio: Path | None, subjects: tuple[str, ...], text: str, seconds: float, for_page: bool
) -> None:
    """Print the table."""
    # The first two hold OpenBLAS to slower kernels, which would flatter us. With the third, every
    # process would compile a checkout's modules anew, as it does no installed package's.
    for name in "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE":
        os.environ.pop(name, None)
    os.environ.update({f"{name}_NUM_THREADS": "1" for name in _THREAD_LIMITS})
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    if for_page and (subjects or text):
        raise click.UsageError("--page chooses its own rows")

    wanted = page.shown if for_page else partial(_holds, text)
    chosen = page.SUBJECTS if for_page else subjects or SUBJECTS
    results = _in_new_process(measure, audio, chosen, wanted, seconds, None, not for_page)
    if not results:
        raise click.ClickException(f'no row holds "{text}"')
    speech = f"`{audio.name}`" if audio else "the bundled synthetic recordings"
    setting = (
        f"- Hardware: {machine.hardware()}.\n"
        f"- Versions: {_in_new_process(machine.versions)}.\n"
        f"- Speech: {speech}, at 16 kHz."
    )
    if _native.simd_level() == "avx512":
        results = _with_avx2(results, audio, seconds, every_row=for_page)
    if for_page:
        click.echo(f"{page.publish(setting, results)}\n\n{setting}")
        return
    peak = machine.peak_flops()
    click.echo(
        f"{setting}\n- One core peaks at {peak / 1e9:.0f} GFLOP/s.\n"
        f"- `import voxtrace` takes {1000 * machine.import_seconds():.0f} ms beyond NumPy.\n\n"
        f"{summary(results)}\n\n{table(results, peak)}"
    )


def _holds(text: str, work: str, size: str) -> bool:
    return text.lower() in f"{work}, {size}".lower()


def _in_new_process(function: Any, *arguments: Any) -> Any:
    """Libraries read their threads and kernels from the environment once, when they load."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        try:
            return pool.submit(function, *arguments).result()
        except VoxtraceError as error:
            raise click.ClickException(str(error)) from None


def _with_avx2(
    results: list[Result], audio: Path | None, seconds: float, every_row: bool
) -> list[Result]:
    """Race the fastest peers again, with both sides held to AVX2: by default, for the targets."""
    rematch = {r.key: r.peer for r in results if r.peer and (r.target or every_row)}
    subjects = sorted({subject for subject, _, _ in rematch})
    with patch.dict(os.environ, _AVX2):
        anything = partial(_holds, "")
        again = _in_new_process(measure, audio, subjects, anything, seconds / 2, rematch, False)
    ratios = {result.key: result.ratio for result in again}
    return [replace(result, avx2_ratio=ratios.get(result.key)) for result in results]


if __name__ == "__main__":
    main()
