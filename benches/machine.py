"""What the figures were measured on."""

import os
import platform
import re
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from threadpoolctl import threadpool_info

from benches.soundtouch import SoundTouch
from voxtrace import _native

ROOT = Path(__file__).resolve().parents[1]
_PACKAGES = [
    "numpy",
    "scipy",
    "scikit-learn",
    "librosa",
    "sonara",
    "audioflux",
    "praatfan_rust",
    "soxr",
    "soundfile",
    "praat-parselmouth",
    "kaldi-native-fbank",
    "python_speech_features",
]
_IMPORT = (
    "import numpy, time; t = time.perf_counter(); import voxtrace; print(time.perf_counter() - t)"
)


def peak_flops() -> float:
    """The float32 operations a second that one core reaches on multiply-adds alone."""
    command = ["cargo", "run", "--quiet", "--release", "-p", "voxtrace-core", "--example", "peak"]
    return 1e9 * float(subprocess.check_output(command, cwd=ROOT))


def import_seconds() -> float:
    """What `import voxtrace` adds to importing NumPy."""
    return min(float(subprocess.check_output([sys.executable, "-c", _IMPORT])) for _ in range(7))


def hardware() -> str:
    details = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", details.read_text()) if details.exists() else []
    name = names[0] if names else platform.machine()
    return f"{name}, {os.cpu_count()} cores, {_native.simd_level().upper()}, {platform.system()}"


def versions() -> str:
    found = [f"voxtrace {_native.VERSION}", f"Python {platform.python_version()}"]
    for name in _PACKAGES:
        with suppress(PackageNotFoundError):
            found.append(f"{name} {version(name)}")
    found += [
        f"OpenBLAS {library['version']} ({library['architecture']} kernels)"
        for library in threadpool_info()
        if library["internal_api"] == "openblas"
    ][:1]
    try:
        found.append(f"SoundTouch {SoundTouch().version()}")
    except OSError:
        found.append("no SoundTouch (Debian: `apt-get install soundstretch`)")
    return ", ".join(found)
