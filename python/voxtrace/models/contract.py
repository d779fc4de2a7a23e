"""scikit-learn's checks, raising errors that are ours as well as the types that it promises."""

from collections.abc import Iterator
from contextlib import contextmanager
from operator import length_hint
from typing import Any

from sklearn import exceptions
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from voxtrace import arguments
from voxtrace.errors import InputError, VoxtraceError


class NotFittedError(InputError, exceptions.NotFittedError):  # type: ignore[misc]
    """The estimator was used before `fit`."""


class InputTypeError(InputError, TypeError):
    """An argument has the wrong type."""


@contextmanager
def our_errors() -> Iterator[None]:
    """Wrap calls to scikit-learn's validation."""
    try:
        yield
    except VoxtraceError:
        raise
    except exceptions.NotFittedError as error:
        raise NotFittedError(str(error)) from None
    except (TypeError, ValueError, OverflowError) as error:
        raise (InputTypeError if isinstance(error, TypeError) else InputError)(str(error)) from None


def require_fitted(estimator: Any) -> None:
    """Refuse an estimator that has not been through `fit`."""
    with our_errors():
        check_is_fitted(estimator)


class TakesRecordings:
    """Tells scikit-learn that X is a list of recordings, and no matrix."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.two_d_array, tags.input_tags.string = False, True
        return tags


def seed_of(random_state: Any) -> int:
    """A whole number that stands for a `random_state` parameter."""
    with our_errors():
        return int(check_random_state(random_state).randint(2**31))


def as_list(recordings: Any) -> list[Any]:
    """Return a collection of recordings as a list."""
    if isinstance(recordings, str | bytes) or not hasattr(recordings, "__iter__"):
        raise InputError(f"expected a list of recordings, not {recordings!r:.80}")
    with our_errors():
        arguments.integer("the number of recordings", length_hint(recordings), 0, 10**7)
        return list(recordings)
