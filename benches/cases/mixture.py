"""Gaussian mixtures, NAP and the supervector systems, beside scikit-learn and NumPy."""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from click.testing import CliRunner
from sklearn.mixture import GaussianMixture

import voxtrace as vt
from benches.case import Case
from voxtrace.cli import main
from voxtrace.dsp.products import gram, matmul
from voxtrace.io.corpus import read_corpus
from voxtrace.models.mixture import train_mixture


def close(ours, theirs, peer, tolerance=1e-3):
    scale = np.abs(theirs).max()
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * scale, err_msg=peer)


def cases(inputs) -> Iterator[Case]:
    frames = {size: speech_frames(x, inputs.sample_rate) for size, x in inputs.sizes.items()}
    for components in 1024, 48:
        ubm = train_mixture(frames["4 min"], components, iterations=3)
        for size, own in frames.items():
            yield from statistics(ubm, own, size)
            yield from methods(ubm, own, size)
    yield from fitting(frames["4 min"])
    yield from products()
    yield from systems(inputs)


def speech_frames(samples, sample_rate):
    cepstra = vt.mfcc(samples, sample_rate)
    return vt.cmvn(np.hstack([cepstra, vt.deltas(cepstra), vt.deltas(vt.deltas(cepstra))]))


def as_sklearn(ubm):
    model = GaussianMixture(len(ubm.weights), covariance_type="diag")
    model.weights_, model.means_, model.covariances_ = ubm.weights, ubm.means, ubm.variances
    model.precisions_cholesky_ = ubm.variances**-0.5
    return model


def blocked(ubm):
    """One product to score and one to sum, on blocks whose scores stay in the cache."""
    precisions = 1 / ubm.variances
    spread = np.log(2 * np.pi * ubm.variances) + ubm.means**2 * precisions
    constants = np.log(ubm.weights) - 0.5 * spread.sum(axis=1)
    terms = np.vstack([constants, (ubm.means * precisions).T, -0.5 * precisions.T])
    step = 2**17 // len(constants)

    def moments(frames, columns):
        powers, sums = expand(frames), np.zeros((len(constants), columns))
        for start in range(0, len(frames), step):
            block = powers[start : start + step]
            scores = block @ terms
            scores -= scores.max(axis=1, keepdims=True)
            np.exp(np.maximum(scores, -50, out=scores), out=scores)
            sums += scores.T @ (block[:, :columns] / scores.sum(axis=1, keepdims=True))
        return sums

    return moments


def expand(frames):
    return np.hstack([np.ones((len(frames), 1), np.float32), frames, frames**2])


def statistics(ubm, frames, size):
    (components, dimensions), theirs, moments = ubm.means.shape, as_sklearn(ubm), blocked(ubm)

    def agree(ours, sums, peer):
        counts = ours.counts[:, None]
        found = [counts, ours.first + counts * ubm.means]
        if ours.second is not None:
            found.append(ours.second + ubm.means * (ours.first + found[1]))
        close(np.hstack(found), sums, peer)

    def whole(frames, columns):
        return theirs.predict_proba(frames).T @ expand(frames)[:, :columns]

    for name, order in ("EM", 2), ("MAP", 1):
        peers = {"scikit-learn": whole, "blocked NumPy": moments}
        yield Case(
            f"{name} statistics, {components:,} x {dimensions}",
            size,
            partial(ubm.statistics, frames, second_order=order == 2),
            {peer: partial(work, frames, 1 + order * dimensions) for peer, work in peers.items()},
            agree,
            amount=len(frames),
            unit="frames/s",
            target=2.5,
            flop=4 * len(frames) * ubm.means.size,  # scoring alone: our sums are sparse
        )


def methods(ubm, frames, size):
    theirs = as_sklearn(ubm)
    ours = vt.GaussianMixture.from_sklearn(theirs)

    def agree(found, wanted, peer):
        assert np.isclose(found, wanted, 1e-3, 1e-3).mean() > 0.99, peer

    for method in "score_samples", "predict_proba", "predict":
        yield Case(
            f"GaussianMixture.{method}, {len(ubm.weights):,} components",
            size,
            partial(getattr(ours, method), frames),
            {"scikit-learn": partial(getattr(theirs, method), frames)},
            agree,
            amount=len(frames),
            unit="frames/s",
        )


def fitting(frames):
    def fit(kind, rows, components):
        model = kind(components, covariance_type="diag", max_iter=10, tol=0, random_state=0)
        with warnings.catch_warnings(action="ignore"):
            return model.set_params(reg_covar=1e-3).fit(rows).lower_bound_

    for size, rows, components in [
        ("2 s", frames[:200], 4),
        ("4 min", frames, 64),
        ("4 min, float64", frames.astype(float), 64),
        ("4 min", frames, 1024),
    ]:
        yield Case(
            f"GaussianMixture.fit, {components:,} x {rows.shape[1]}, k-means and 10 iterations",
            size,
            partial(fit, vt.GaussianMixture, rows, components),
            {"scikit-learn": partial(fit, GaussianMixture, rows, components)},
            partial(close, tolerance=0.02),
            target=20 if components == 1024 else None,
        )


def products():
    rng, speakers = np.random.default_rng(0), np.arange(530) // 10
    vectors = rng.standard_normal((530, 39_936), np.float32)
    vectors += rng.standard_normal((530, 40), np.float32) @ vectors[:40] / 4

    def through_gram():
        """With far fewer vectors than dimensions, everything follows from their Gram matrix."""
        products = (vectors @ vectors.T).astype(float)
        centring = np.eye(len(vectors)) - (speakers[:, None] == speakers) / 10
        variances, mixes = np.linalg.eigh(centring @ products @ centring)
        mixes = centring @ mixes[:, -40:] / np.sqrt(variances[-40:])
        along = products @ mixes
        return mixes.T.astype(np.float32) @ vectors, products - along @ along.T

    def nap():
        products = (model := vt.NAP(40)).fit_kernel(vectors, speakers)
        return model.components_, products

    def agree(ours, theirs, peer):
        cosines = np.linalg.svd(ours[0] @ theirs[0].T, compute_uv=False)
        close(cosines, np.ones(40), peer)
        close(ours[1], theirs[1], peer)

    size, (a, b) = "530 x 39,936", (vectors[:265], vectors[265:])
    yield Case("NAP fit and Gram", size, nap, {"NumPy": through_gram}, agree, target=1)
    for work, ours, theirs, flop in [
        ("Gram product", partial(gram, vectors), lambda: vectors @ vectors.T, 530 * vectors.size),
        ("Gram product, rectangular", partial(matmul, a, b.T), lambda: a @ b.T, 2 * 265 * a.size),
    ]:
        yield Case(work, size, ours, {"OpenBLAS": theirs}, close, flop / 1e9, "GFLOP/s", 0.9, flop)


def systems(inputs):
    recordings = read_corpus(inputs.manifest)
    speakers, size = [r.speaker for r in recordings], f"{len(recordings)} recordings"
    encoder = vt.Supervectors(64, iterations=5)
    yield Case("Supervectors.fit_transform", size, partial(encoder.fit_transform, recordings))
    for kernel in "nap", "gmm":
        verifier = vt.SpeakerVerifier(kernel, n_components=64, iterations=5)
        fit = partial(verifier.fit, recordings, speakers)
        yield Case(f"SpeakerVerifier.fit, {kernel}", size, fit)
        yield Case(f"SpeakerVerifier.scores, {kernel}", size, partial(fit().scores, recordings))

    def command(*words):
        words = [*map(str, words), str(inputs.manifest), "--components=64", "--iterations=5"]
        result = CliRunner().invoke(main, words)
        assert result.exit_code == 0, result.output

    for kind in "ubm", "verifier":
        train = partial(command, "train", kind, "-o", inputs.folder / f"{kind}.safetensors")
        yield Case(f"voxtrace train {kind}", size, train)
    plot = inputs.folder / "det.png"
    yield Case(
        "voxtrace reproduce xing2010",
        size,
        partial(command, "reproduce", "xing2010", "--plot", plot),
    )
