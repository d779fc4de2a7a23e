"""Odd arguments to the mixture and supervector code give a finite result or our own error."""

from contextlib import suppress

import numpy as np
import pytest
from sklearn.base import clone

import voxtrace as vt
from voxtrace.dsp.products import gram, matmul
from voxtrace.models.mixture import Mixture, train_mixture
from voxtrace.models.nap import fit_nap

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
GOOD = np.random.default_rng(0).normal(size=(8, 3))
SPEAKERS = [0, 1] * 4
ARRAYS = [
    *(GOOD * factor for factor in (np.nan, np.inf, 0, 1e-42, 1e-20, 1e11, 1e38, 1e300, 1j)),
    *(GOOD[:0], GOOD[:, :0], GOOD[:1], GOOD[0], GOOD[None], GOOD.T, GOOD[::-1, ::-1], GOOD > 0),
    *(GOOD.astype(kind) for kind in (">f4", "f2", "i1", object, str)),
    np.broadcast_to(np.float32(1), (2**40, 3)),
]
OTHERS = [None, "text", b"x", {}, [[1], [1, 2]], -1, 0, 0.5, 10**30, np.nan, np.inf, True, object()]


def survives(call, *values):
    with suppress(vt.VoxtraceError):
        result = call(*values)
        assert not isinstance(result, np.ndarray) or np.isfinite(result).all()


@pytest.mark.parametrize("odd", ARRAYS + OTHERS, ids=lambda _: "")
def test_odd_values(odd):
    model, nap = train_mixture(GOOD, 2), fit_nap(GOOD, SPEAKERS, 1)
    mixture = vt.GaussianMixture(2, covariance_type="diag").fit(GOOD)
    projector, recordings = vt.NAP(1).fit(GOOD, SPEAKERS), [GOOD + i for i in range(8)]
    verifier = vt.SpeakerVerifier(n_components=2, nap_rank=1, iterations=1).fit(
        recordings, SPEAKERS
    )
    for call in [
        *(model.log_likelihood, model.posteriors, model.labels, model.adapt, model.supervector),
        *(nap.project, nap.kernel, projector.transform, projector.kernel),
        *(mixture.predict, mixture.predict_proba, mixture.score, mixture.bic, mixture.sample),
        *(verifier.scores, vt.SpeakerVerifier.load, vt.Supervectors.load),
        lambda x: (matmul(x, GOOD.T), gram(x)),
        lambda x: Mixture(model.weights, x, x),
        lambda x: model.supervector(GOOD, x),
        lambda x: train_mixture(x, 2).means,
        lambda x: train_mixture(GOOD, x).means,
        lambda x: fit_nap(x, SPEAKERS, 2).directions,
        lambda x: fit_nap(GOOD, x, 2).directions,
        lambda x: fit_nap(GOOD, SPEAKERS, x).directions,
        lambda x: clone(mixture).fit(x).precisions_,
        lambda x: clone(projector).fit(x, SPEAKERS).components_,
        lambda x: clone(verifier).fit([x] * 4, SPEAKERS[:4]).scores([GOOD]),
        lambda x: clone(verifier).fit(recordings, x),
        lambda x: verifier.scores([x]),
        lambda x: verifier.enrol(5, [x]).scores([GOOD]),
        lambda x: verifier.enrol(x, [GOOD]),
    ]:
        survives(call, odd)


@pytest.mark.parametrize("odd", OTHERS, ids=lambda _: "")
def test_odd_parameters(odd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for estimator, data in [
        (vt.GaussianMixture(2, covariance_type="diag"), GOOD),
        (vt.NAP(1), GOOD),
        (vt.SpeakerVerifier(n_components=2, nap_rank=1, iterations=1), [GOOD] * 8),
    ]:
        for name in estimator.get_params():
            survives(clone(estimator).set_params(**{name: odd}).fit, data, SPEAKERS)
