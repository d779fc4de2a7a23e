"""Learns what sets the reference population apart from the other corpora of a manifest."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from voxtrace.arguments import Floats
from voxtrace.speaker.novelty import Novelty
from voxtrace.speaker.voiceprint import Voiceprint

_TYPICAL_SECONDS = 5


def fit_novelty(
    occupancies: Floats, foreign: NDArray[np.bool_], reference: Sequence[Voiceprint]
) -> Novelty:
    """Fit to background recordings, and scale by `reference` ones that took no part in that."""
    typical = [x for x in reference if x.assessment.quality.speech_seconds >= _TYPICAL_SECONDS]
    if foreign.all() or not foreign.any() or len(typical) < 2:
        return Novelty(np.zeros(occupancies.shape[1] + 1))
    # Strong shrinkage favours what the other corpora share over what marks out each one.
    fitted = LogisticRegression(C=1.0, class_weight="balanced", max_iter=500)
    weights = fitted.fit(occupancies - occupancies.mean(axis=0), foreign).coef_[0]
    values = Novelty(np.append(weights, 0.0)).of(typical)
    return Novelty(np.append(weights, -values.mean()) / values.std())
