"""An output whose name was forgotten must not take the next file on the line."""

import shutil

import pytest


@pytest.mark.parametrize(
    "words",
    [
        "link --csv",
        "link --plot",
        "analyze --csv",
        "diarize --rttm",
        "diarize --praat",
        "diarize --audacity",
        "train ubm -o",
        "enrol -o",
    ],
)
def test_no_output_takes_the_name_of_a_recording(cli, example, tmp_path, words):
    shutil.copy(example("john-1"), first := tmp_path / "first.OPUS")
    result = cli(*words.split(), first, example("john-2"), example("john-3"))
    assert (result.exit_code, "first.OPUS" in result.stderr) == (1, True)
    assert first.read_bytes() == example("john-1").read_bytes()


def test_no_table_takes_the_name_of_a_list(cli, example, tmp_path):
    (listed := tmp_path / "other.safetensors").write_bytes(b"speakers")
    result = cli("search", example("john-1"), example("john-2"), "--csv", listed)
    assert "other.safetensors: names a model or list" in result.stderr
    assert listed.read_bytes() == b"speakers"
