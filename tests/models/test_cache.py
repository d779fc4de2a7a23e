"""Features are made again when the user edits the code that extracts them."""

import subprocess
import sys

import pytest

SCRIPT = """
import helper
from voxtrace.models.cache import cached_features

def extract(number):
    return [[helper.scaled(min(number, {limit}))]]

with cached_features(extract, [1, 5], "cache") as cache:
    print(*(entry.read().item() for entry in cache.entries))
"""


@pytest.fixture
def run(tmp_path):
    def edited(limit=9, gain=1):
        (tmp_path / "script.py").write_text(SCRIPT.format(limit=limit))
        (tmp_path / "helper.py").write_text(f"def scaled(number): return {gain} * number")
        printed = subprocess.check_output([sys.executable, "-B", "script.py"], cwd=tmp_path)
        return list(map(float, printed.split()))

    assert edited() == [1, 5]
    return edited


def test_an_edit_that_changes_only_some_recordings(run):
    assert run(limit=3) == [1, 3]


def test_an_edit_to_a_function_in_another_module(run):
    assert run(gain=2) == [2, 10]
