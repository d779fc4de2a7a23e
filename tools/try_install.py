"""Installs voxtrace as a user would, outside the checkout: `python tools/try_install.py TRIAL...`.

Each trial gets a new virtual environment of this Python, and ends with `voxtrace demo`.

wheel    the wheel in dist/, with Rust off the PATH
sdist    the source distribution in dist/
git      the last commit of this checkout, by its git URL
oldest   the wheel with the oldest dependencies that it allows; also runs the Python tests
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import tomllib
import venv
from pathlib import Path
from zipfile import ZipFile

ROOT = Path(__file__).resolve().parents[1]
MAX_WHEEL_BYTES = 25_000_000
TRIALS = ["wheel", "sdist", "git", "oldest"]


def built(pattern: str) -> Path:
    found = list((ROOT / "dist").glob(pattern))
    if len(found) != 1:
        raise SystemExit(f"dist/ holds {len(found)} files like {pattern}: run `make wheel`")
    return found[0]


def checked_wheel() -> Path:
    """The wheel, if it is portable, small, and holds the notices and every file of the package."""
    wheel = built("voxtrace-*-abi3-*.whl")
    with ZipFile(wheel) as archive:
        names = archive.namelist()
    tracked = subprocess.check_output(["git", "ls-files"], cwd=ROOT / "python", text=True)
    wanted = [*tracked.splitlines(), "licenses/LICENSE", "licenses/THIRD-PARTY-NOTICES.md"]
    faults = [f"lacks {file}" for file in wanted if not any(n.endswith(file) for n in names)]
    if "-linux_" in wheel.name:
        faults.append("is not a manylinux wheel")
    if wheel.stat().st_size > MAX_WHEEL_BYTES:
        faults.append(f"is larger than {MAX_WHEEL_BYTES:,} bytes")
    if faults:
        raise SystemExit(f"{wheel.name} {'; '.join(faults)}")
    return wheel


def oldest_requirements() -> list[str]:
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    project = settings["project"]
    extras = project["optional-dependencies"]
    declared = project["dependencies"] + extras["dask"] + extras["neural"]
    return [each.replace(">=", "==") for each in declared] + settings["dependency-groups"]["test"]


def without_rust() -> dict[str, str]:
    folders = [each for each in os.get_exec_path() if not shutil.which("cargo", path=each)]
    return {**os.environ, "PATH": os.pathsep.join(folders)}


def attempt(trial: str, folder: Path) -> None:
    if trial in ("wheel", "oldest"):
        source, environment = checked_wheel(), without_rust()
    else:
        source = built("voxtrace-*.tar.gz") if trial == "sdist" else f"git+{ROOT.as_uri()}"
        environment = dict(os.environ)
    environment.pop("PYTHONPATH", None)
    venv.create(folder / "venv", with_pip=True, symlinks=os.name != "nt")
    scripts = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")

    def run(program: str, *words: str | Path) -> None:
        if subprocess.run([scripts / program, *words], cwd=folder, env=environment).returncode:
            raise SystemExit(f"{trial}: {program} failed")

    pins = oldest_requirements() if trial == "oldest" else []
    run("pip", "install", "--quiet", "--no-compile", source, *pins)
    run("voxtrace", "demo")
    if trial == "oldest":
        run("pytest", "--quiet", "-p", "no:cacheprovider", ROOT / "tests")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("trials", nargs="+", choices=TRIALS)
    for trial in parser.parse_args().trials:
        with tempfile.TemporaryDirectory() as folder:
            attempt(trial, Path(folder))
        print(f"{trial}: passed", flush=True)


if __name__ == "__main__":
    main()
