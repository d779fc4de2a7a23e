import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from voxtrace.models.discriminant import discriminant_axes


def test_the_axes_are_scikit_learns():
    rng, groups = np.random.default_rng(0), np.random.default_rng(1).permutation(900) % 30
    rows = rng.normal(size=(30, 5))[groups] + rng.normal(size=(900, 5)) @ rng.normal(size=(5, 5))
    axes, ratios = discriminant_axes(rows.astype(np.float32), groups, shrinkage=0)
    oracle = LinearDiscriminantAnalysis(solver="eigen").fit(rows, groups)
    np.testing.assert_allclose(np.abs(axes), np.abs(oracle.scalings_), atol=1e-2)
    np.testing.assert_allclose(ratios / ratios.sum(), oracle.explained_variance_ratio_, atol=1e-3)
