"""Sex from speech that may be disguised."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score

from voxtrace import arguments, batch
from voxtrace.arguments import Doubles
from voxtrace.errors import InputError
from voxtrace.io.corpus import Source
from voxtrace.io.modelfile import opened_model, save_model
from voxtrace.io.paths import PathLike
from voxtrace.io.recording import named
from voxtrace.io.records import built
from voxtrace.models.contract import as_list, our_errors, require_fitted, seed_of
from voxtrace.papers.formant_mlp import FormantMlp
from voxtrace.papers.formant_training import fit_formant_mlp, measured
from voxtrace.speech.passages import Speech
from voxtrace.voice.voice_model import KIND, SHIPPED, VoiceModel
from voxtrace.voice.voice_training import train_voice_model

_SPELLINGS = {"f": True, "female": True, "m": False, "male": False}
_PAPER = ("hidden_layer_sizes", "activation", "max_iter", "alpha")


@dataclass(repr=False, eq=False)
class SexClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Tells adult women's voices from men's, in a list of paths, `Recording`s or `Audio`.

    Labels are "F" and "M" in any case or spelt out, or true for a woman. There are two presets:

    - "joint" estimates sex and shift together, so it sees through a disguise, and its probabilities
      are calibrated. Fit it to natural speech; it makes its own disguises. `effort` scales the
      training, and by default follows the number of speakers. `analyze` takes its saved file.
    - "zhang2024" is the published MLP on formants, trained by L-BFGS. Only this one uses
      `hidden_layer_sizes`, `activation` ("sigmoid", "tanh" or "relu"), `max_iter` and `alpha`.

    >>> from voxtrace.io import examples
    >>> SexClassifier.load().predict([examples.folder() / "john-1.opus"]).tolist()
    ['M']
    """

    preset: str = "joint"
    _: KW_ONLY
    effort: float | None = None
    hidden_layer_sizes: int | Sequence[int] = (32, 32)
    activation: str = "relu"
    max_iter: int = 1000
    alpha: float = 0.0001
    random_state: Any = 0

    def fit(self, X: Iterable[Source], y: ArrayLike, speakers: ArrayLike | None = None) -> Self:
        """Fit to recordings and their sexes.

        "joint" calibrates on speakers that it holds out, so give `speakers` if some have several
        recordings and those are not `Recording`s that name them.
        """
        recordings = as_list(X)
        classes, groups, meanings = _sexes(y, len(recordings))
        if sorted(meanings) != [False, True]:
            raise InputError(f"y needs one label for women and one for men, not {classes.tolist()}")
        is_female = np.array(meanings)[groups]
        paper = {name: getattr(self, name) for name in _PAPER}
        self.model_: VoiceModel | FormantMlp
        if arguments.choice("preset", self.preset, ("joint", "zhang2024")) == "zhang2024":
            self.model_ = fit_formant_mlp(
                recordings, is_female, **paper, random_state=self.random_state
            )
        elif changed := [x for x in _PAPER if repr(paper[x]) != repr(getattr(SexClassifier(), x))]:
            raise InputError(
                f'{changed[0]} is a setting of the paper\'s MLP; add preset="zhang2024"'
            )
        else:
            own = [
                getattr(x, "speaker", None) or f"recording {i}" for i, x in enumerate(recordings)
            ]
            names, who = arguments.number_speakers(
                own if speakers is None else speakers, len(recordings)
            )
            corpus = recordings, is_female.tolist(), [str(name) for name in names[who]]
            self.model_ = train_voice_model(
                *corpus, effort=self.effort, seed=seed_of(self.random_state)
            )
        self.classes_ = classes
        return self

    def predict_proba(self, X: Iterable[Source]) -> Doubles:
        """The (recordings, 2) probabilities of `classes_`, at equal priors."""
        require_fitted(self)
        work = partial(_p_female, self.model_)
        female = np.array(list(batch.each(work, as_list(X), "Classifying")), np.float64)
        return np.stack(
            [female if _is_female(x) else 1 - female for x in self.classes_.tolist()], 1
        )

    def predict(self, X: Iterable[Source]) -> NDArray[Any]:
        """The likelier label of each recording."""
        likelier = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likelier])

    def score(self, X: Iterable[Source], y: ArrayLike, sample_weight: Any = None) -> float:
        """The share of recordings that are classified rightly, however `y` spells the sexes."""
        recordings = as_list(X)
        _, groups, meanings = _sexes(y, len(recordings))
        predicted = [_is_female(label) for label in self.predict(recordings).tolist()]
        with our_errors():
            truth = np.array(meanings)[groups]
            return float(accuracy_score(truth, predicted, sample_weight=sample_weight))

    def save(self, path: PathLike) -> None:
        """Write a safetensors file."""
        require_fitted(self)
        parameters = {k: v for k, v in self.get_params().items() if k != "random_state"}
        parameters["hidden_layer_sizes"] = np.asarray(self.hidden_layer_sizes).tolist()
        labels = {"classes": self.classes_.tolist(), "parameters": parameters}
        save_model(path, KIND, {"model": self.model_, **labels})

    @classmethod
    def load(cls, path: PathLike | None = None) -> Self:
        """Open a file from `save` or `voxtrace train voice`, or by default the shipped model."""
        with opened_model(SHIPPED if path is None else path, KIND) as saved:
            model = cls(**saved.get("parameters", {}))
            if isinstance(model.hidden_layer_sizes, list):
                model.hidden_layer_sizes = tuple(model.hidden_layer_sizes)
            model.model_ = built(VoiceModel | FormantMlp, saved["model"])
            model.classes_ = np.array(saved.get("classes", ["F", "M"])).reshape(2)
            return model


def _sexes(y: ArrayLike, count: int) -> tuple[NDArray[Any], NDArray[Any], list[bool]]:
    """The distinct labels, each recording's place among them, and which of them mean a woman."""
    try:
        classes, groups = arguments.number_speakers(y, count)
    except InputError:
        raise InputError(f"y must be {count} labels, a sex for each recording") from None
    return classes, groups, [_is_female(label) for label in classes.tolist()]


def _is_female(label: object) -> bool:
    if label in (0, 1):
        return bool(label)
    if (meaning := _SPELLINGS.get(str(label).strip().lower())) is None:
        raise InputError(f'a sex must be "F", "M", "female", "male", true or false, not {label!r}')
    return meaning


def _p_female(model: VoiceModel | FormantMlp, source: Source) -> float:
    if isinstance(model, FormantMlp):
        return measured(model.p_female, source)
    with named(source):
        return model.assess(Speech(source)).posterior.p_female
