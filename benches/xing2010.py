"""Times `voxtrace reproduce xing2010` beside the same experiment in librosa and scikit-learn.

    python -m benches.xing2010 MANIFEST [--threads 1] [--iterations 20] [--sampled-start]

Each side is a whole process, from WAV files to table. The peer needs about 15 GB at 530 recordings.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np


def features(path):
    import librosa

    samples, rate = librosa.load(path, sr=11_025)
    cepstra = librosa.feature.mfcc(
        y=librosa.effects.preemphasis(samples, coef=0.95),
        sr=rate,
        n_mfcc=13,
        n_mels=26,
        n_fft=512,
        win_length=331,
        hop_length=165,
        window="hamming",
        center=False,
        htk=True,
    )
    first = librosa.feature.delta(cepstra, width=5)
    return np.vstack([cepstra, first, librosa.feature.delta(first, width=5)]).T


def background_model(frames, components, iterations, sampled_start):
    from sklearn.mixture import GaussianMixture

    model = GaussianMixture(components, covariance_type="diag", tol=0, random_state=0)
    model.set_params(reg_covar=1e-3 * float(frames.var(axis=0).min()), warm_start=True)
    with warnings.catch_warnings(action="ignore"):
        if sampled_start:
            size = min(len(frames), max(20_000, 32 * components))
            model.set_params(max_iter=0).fit(np.random.default_rng(0).choice(frames, size, False))
        return model.set_params(max_iter=iterations).fit(frames)


def kernels(offsets, ubm, train, speakers):
    """Yield each kernel's name and its matrix of all recordings by training recordings."""

    def products(vectors):
        matrix = vectors @ vectors[train].T
        power = np.square(vectors).sum(axis=1)
        return matrix / power[train].mean(), power / power[train].mean()

    linear, power = products(offsets)
    yield "linear", linear
    yield "poly", (linear + 1) ** 3
    yield "rbf", np.exp(-(power[:, None] + power[train] - 2 * linear) / (2 * 1.6**2))
    scaled = offsets * np.sqrt(ubm.weights_[:, None] / ubm.covariances_).ravel()
    yield "kl", products(scaled)[0]
    within = scaled[train]
    for speaker in np.unique(speakers):
        within[speakers[train] == speaker] -= within[speakers[train] == speaker].mean(axis=0)
    rank = min(40, len(train) - len(np.unique(speakers)))
    directions = np.linalg.svd(within, full_matrices=False)[2][:rank]
    yield "nap", products(scaled - scaled @ directions.T @ directions)[0]


def peer(manifest, components, iterations, sampled_start=False):
    """Return each kernel's EER and minDCF, on the split that voxtrace uses."""
    from sklearn.metrics import roc_curve
    from sklearn.svm import SVC

    from voxtrace.papers.xing2010 import split

    rows = list(csv.DictReader(manifest.read_text().splitlines()))
    speakers = np.array([row["speaker"] for row in rows])
    train, test = split(speakers.tolist(), seed=0)
    frames = [features(manifest.parent / row["path"]) for row in rows]
    pooled = np.vstack([frames[i] for i in train])
    ubm = background_model(pooled, components, iterations, sampled_start)
    offsets = np.empty((len(rows), ubm.means_.size), np.float32)
    for row, own in zip(offsets, frames, strict=True):
        posteriors = ubm.predict_proba(own)
        counts = posteriors.sum(axis=0)[:, None]
        row[:] = ((posteriors.T @ own - counts * ubm.means_) / (counts + 16)).ravel()
    targets, table = speakers == np.unique(speakers)[:, None], {}
    for name, matrix in kernels(offsets, ubm, train, speakers):
        machines = (SVC(C=10, kernel="precomputed").fit(matrix[train], t[train]) for t in targets)
        scores = np.ravel([machine.decision_function(matrix[test]) for machine in machines])
        alarms, hits, _ = roc_curve(targets[:, test].ravel(), scores)
        eer = np.interp(0, alarms + hits - 1, alarms)
        table[name] = eer, np.min(0.1 * (1 - hits) + 0.99 * alarms)
    return table


def timed(words, threads):
    """Run Python with these arguments. Print its peak memory and return its seconds."""
    limits = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], str(threads))
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, words)], env=os.environ | limits)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"failed: {words}")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"{seconds:.1f} s, {megabytes:.0f} MB\n", flush=True)
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--components", type=int, default=1024)
    parser.add_argument("--iterations", type=int, default=20)
    parser.add_argument(
        "--sampled-start",
        action="store_true",
        help="give the peer's k-means the sample size that ours uses, not every frame",
    )
    parser.add_argument("--peer", action="store_true", help="run the peer alone")
    given = parser.parse_args()
    if given.peer:
        table = peer(given.manifest, given.components, given.iterations, given.sampled_start)
        for kernel, (eer, min_dcf) in table.items():
            print(f"{kernel:6} {100 * eer:6.2f} {min_dcf:7.4f}")
        print("EER %; minDCF with miss cost 10, false alarm cost 1, prior 0.01, not normalised")
        return
    with tempfile.TemporaryDirectory() as folder:
        command = ["-m", "voxtrace", "reproduce", "xing2010", given.manifest]
        sizes = ["--components", given.components, "--iterations", given.iterations]
        ours = timed([*command, *sizes, "--plot", Path(folder, "det.png")], given.threads)
    theirs = timed(["-m", "benches.xing2010", *sys.argv[1:], "--peer"], given.threads)
    print(f"voxtrace is {theirs / ours:.1f} times as fast as librosa and scikit-learn")


if __name__ == "__main__":
    main()
