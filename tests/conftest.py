"""Fixtures for the whole suite. Tests that need outside data or a peer skip without it."""

import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from voxtrace.cli import main
from voxtrace.io import examples

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # tests may import onnxruntime before voxtrace does


@pytest.fixture(scope="session")
def shared():
    """The folder of real recordings that may sit beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "speech").is_dir():
        pytest.skip("needs the recordings in ../shared")
    return folder


@pytest.fixture(scope="session")
def program():
    """`program("sox")` is the path of that program."""
    return lambda name: shutil.which(name) or pytest.skip(f"needs {name}")


@pytest.fixture
def cli():
    """`cli("analyze", path)` runs a command in this process and returns click's result."""

    def run(*words, **options):
        return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False, **options)

    return run


@pytest.fixture(scope="session")
def example():
    """`example("john-1")` is the path of that bundled recording."""
    return lambda name: examples.folder() / f"{name}.opus"


@pytest.fixture(scope="session")
def manifest():
    """The table of the bundled recordings."""
    return examples.folder() / "manifest.csv"
