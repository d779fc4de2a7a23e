"""Time and peak memory at scale, on synthetic data. Run one job to a process.

python -m benches.scale ubm HOURS [COMPONENTS]     needs 60 MB of temporary disk an hour
python -m benches.scale analyze HOURS              needs 115 MB of temporary disk an hour
python -m benches.scale diarize MINUTES            the same
python -m benches.scale verifier RECORDINGS [COMPONENTS]
"""

import resource
import sys
import tempfile
import time
from contextlib import contextmanager

import numpy as np

DIMENSIONS = 39
SOUNDS = 3 * np.random.default_rng(0).standard_normal((500, DIMENSIONS), np.float32)


def minute(seed):
    """6,000 frames, scattered about the same few hundred sounds."""
    rng = np.random.default_rng(seed)
    return rng.choice(SOUNDS, 6000) + 4 * rng.random((6000, DIMENSIONS), np.float32)


def ubm(hours, components=64):
    from voxtrace.models.cache import cached_features
    from voxtrace.models.ubm import train_ubm

    with cached_features(minute, range(60 * hours)) as cache:
        yield "features cached"
        train_ubm(cache, components, iterations=3)
        yield "k-means and 3 EM iterations"


def verifier(recordings, components=1024):
    from voxtrace.models.nap import fit_nap
    from voxtrace.papers.svm import SpeakerSvms

    rng, width = np.random.default_rng(0), components * DIMENSIONS
    speakers, vectors = np.arange(recordings) // 10, np.empty((recordings, width), np.float32)
    # A speaker's voice and a recording's channel each span a subspace; the rest is noise.
    voices, channels = (rng.standard_normal((n, width), np.float32) / n**0.5 for n in (200, 40))
    for own in np.split(vectors, range(10, recordings, 10)):
        own[:] = rng.standard_normal(200, np.float32) @ voices + 4 * rng.random(
            own.shape, np.float32
        )
        own += rng.standard_normal((len(own), 40), np.float32) @ channels - 2
    yield "supervectors made"
    left = fit_nap(vectors, speakers, 40).project(channels)
    yield f"NAP fitted, leaving {np.square(left).sum() / np.square(channels).sum():.2%} of channel"
    SpeakerSvms.train("nap", vectors, speakers, np.ones(width, np.float32), 40, 10.0)
    yield f"NAP, Gram matrix and {speakers[-1] + 1} SVMs"


@contextmanager
def long_recording(pattern, minutes):
    """The path of the bundled recordings whose names match, over and over."""
    import soundfile

    import voxtrace as vt
    from voxtrace.io import examples

    parts = [vt.load(path, 16000).samples for path in sorted(examples.folder().glob(pattern))]
    speech = np.resize(np.concatenate(parts), 60 * 16000)
    with tempfile.TemporaryDirectory() as folder:
        with soundfile.SoundFile(path := f"{folder}/long.wav", "w", 16000, 1) as file:
            for _ in range(minutes):
                file.write(speech)
        yield path


def analyze(hours):
    import voxtrace as vt

    with long_recording("john-1.opus", 60 * hours) as path:
        yield "recording written"
        yield f"{vt.analyze(path).seconds / 3600:.1f} hours analysed"


def diarize(minutes):
    import voxtrace as vt

    with long_recording("[cn]*.opus", minutes) as path:
        yield "recording written"
        found = vt.diarize(path)
        yield f"{len(found.turns)} turns of {found.voices} voices found"


def main():
    wall, processor = time.perf_counter(), time.process_time()
    jobs = {job.__name__: job for job in (ubm, verifier, analyze, diarize)}
    for stage in jobs[sys.argv[1]](*map(int, sys.argv[2:])):
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
        times = f"{time.perf_counter() - wall:.1f} s ({time.process_time() - processor:.1f} s busy)"
        print(f"{stage}: {times}, peak {megabytes:.0f} MB", flush=True)
        wall, processor = time.perf_counter(), time.process_time()


if __name__ == "__main__":
    main()
