"""From recordings to long-term formants."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from voxtrace import arguments, batch
from voxtrace.arguments import Floats
from voxtrace.dsp.formants import PRESETS, formants
from voxtrace.dsp.pitch import f0
from voxtrace.io.audio import Audio
from voxtrace.models.contract import TakesRecordings, as_list
from voxtrace.papers.formant_mlp import require_frames
from voxtrace.papers.formant_training import measured


@dataclass(repr=False, eq=False)
class FormantFeatures(TakesRecordings, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Gives each recording its median formant frequencies, bandwidths and intensities.

    A recording is a path, a `Recording` or an `Audio`; one without a voice is refused. The medians
    are over voiced frames, for the lowest `n_formants` of a `preset` of `formants`. Intensities are
    in dB about their mean, so gain does not matter. A formant that no frame has is NaN.

    >>> from voxtrace.io import examples
    >>> FormantFeatures().fit_transform([examples.folder() / "john-1.opus"]).shape
    (1, 12)
    """

    _: KW_ONLY
    preset: str = "zhang2024"
    n_formants: int = 4

    def fit(self, X: Iterable[Any], y: object = None) -> Self:
        """Check the parameters. There is nothing to learn."""
        self._count()
        return self

    def fit_transform(self, X: Iterable[Any], y: object = None) -> Floats:
        """The same as `transform`."""
        return self.transform(X)

    def transform(self, X: Iterable[Any]) -> Floats:
        """The (recordings, 3 * n_formants) features, in the order of `get_feature_names_out`."""
        count = self._count()
        work = partial(measured, partial(_medians, self.preset, count))
        rows = list(batch.each(work, as_list(X), "Formants"))
        return np.array(rows, np.float32).reshape(-1, 3 * count)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[Any]:
        """F1, F2, ..., B1, B2, ..., I1, I2, ..."""
        return np.array([f"{kind}{n + 1}" for kind in "FBI" for n in range(self._count())], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    def _count(self) -> int:
        most = 5 if arguments.choice("preset", self.preset, PRESETS) == "praat" else 4
        return arguments.integer("n_formants", self.n_formants, 1, most)


def _medians(preset: str, count: int, audio: Audio) -> Floats:
    found = formants(audio.samples, audio.sample_rate, preset=preset, hop_ms=10)
    pitch = f0(audio.samples, audio.sample_rate)
    voiced = np.interp(found.times, pitch.times, np.isfinite(pitch.frequencies)) > 0.5
    require_frames(voiced.sum(), "voiced frames")
    tracks = np.stack([found.frequencies, found.bandwidths, found.intensities])[:, voiced, :count]
    present = np.isfinite(tracks[0]).any(axis=0)
    medians = np.full((3, count), np.nan, np.float32)
    medians[:, present] = np.nanmedian(tracks[..., present], axis=1)
    medians[2] -= medians[2, present].mean()
    return medians.ravel()
