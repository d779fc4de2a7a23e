"""What a drop-in does not do itself, it leaves to the library that it stands in for."""

from collections.abc import Callable
from functools import wraps
from importlib import import_module
from types import ModuleType
from typing import Any, ParamSpec, TypeVar

from voxtrace.errors import InputError

P = ParamSpec("P")
T = TypeVar("T")

_DISTRIBUTIONS = {"parselmouth": "praat-parselmouth"}


class UnsupportedError(InputError):
    """The call is valid, but only the original can make it. The text names what is lacking."""


class NotInstalledError(InputError, AttributeError):
    """The original is needed, and missing. As an `AttributeError`, it lets `hasattr` work."""


def installed(module: str, lacking: object) -> ModuleType:
    """Import a module of the original, which is needed for what we are `lacking`."""
    package = module.partition(".")[0]
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != package:
            raise
        raise NotInstalledError(
            f"voxtrace leaves {lacking} to {package}, which is not installed: "
            f"pip install {_DISTRIBUTIONS.get(package, package)}"
        ) from None


def other_names(module: str) -> Callable[[str], Any]:
    """Return the `__getattr__` of a module that takes the names it lacks from `module`."""

    def lookup(name: str) -> Any:
        # Tools probe modules for private names, and must not set off a slow import.
        if name.startswith("_") and name != "__version__":
            raise AttributeError(f"voxtrace's {module} has no attribute {name!r}")
        return getattr(installed(module, f"{module}.{name}"), name)

    return lookup


def backed_by(module: str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Pass a call that raises `UnsupportedError` to the function of the same name in `module`."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> T:
            try:
                return function(*args, **kwargs)
            except UnsupportedError as lacking:
                original: Callable[P, T] = getattr(installed(module, lacking), function.__name__)
            return original(*args, **kwargs)

        return call

    return decorate
