"""Hands our objects to the installed Parselmouth, for whatever they do not do themselves."""

import inspect
import math
from collections.abc import Callable, Iterable
from functools import cache, wraps
from pathlib import Path
from typing import Any, ClassVar, TypeVar, cast

from voxtrace.compat._original import NotInstalledError, UnsupportedError, installed
from voxtrace.errors import InputError

Method = TypeVar("Method", bound=Callable[..., Any])


class _ThingType(type):
    def __getattr__(cls, name: str) -> Any:
        """Static methods and enumerations, such as `Sound.concatenate`."""
        if name.startswith("_"):
            raise AttributeError(name)
        parselmouth = installed("parselmouth", f"{cls.__name__}.{name}")
        return adapted(getattr(getattr(parselmouth, cls.__name__, parselmouth.Data), name))


class Thing(metaclass=_ThingType):
    """An object that turns into Parselmouth's, with the same numbers, when it has to.

    Praat may change it from then on, so that Parselmouth answers all further queries.
    """

    name: str | None = None
    _file_class: ClassVar[str]
    """The class and version in the header of Praat's text files."""
    _original: Any = None
    _adopters: ClassVar[dict[str, Callable[[Any], "Thing"]]] = {}
    """By class, what makes a result of Parselmouth's one of ours."""

    @property
    def class_name(self) -> str:
        """Praat's name for the class."""
        return type(self).__name__

    def _numbers(self) -> Iterable[float]:
        """The contents, in the order of Praat's text files."""
        raise NotImplementedError

    def _copied(self, parselmouth: Any) -> Any:
        lines = ['File type = "ooTextFile"', f'Object class = "{self._file_class}"', ""]
        lines += ("--undefined--" if math.isnan(x) else f"{x:.17g}" for x in self._numbers())
        return read_back(parselmouth, "\n".join([*lines, ""]).encode())

    def _hand_over(self, lacking: object) -> Any:
        if self._original is None:
            original = self._copied(installed("parselmouth", lacking))
            original.name = self.name or "untitled"
            vars(self)["_original"] = original
            self._follow_original()
        return self._original

    def _follow_original(self) -> None:
        """Called whenever Praat may have changed the original."""
        if not isinstance(self, HandedOver):
            object.__setattr__(self, "__class__", _handed_over(type(self)))

    def _forwarded(self, name: str, lacking: object = None) -> Any:
        value = getattr(self._hand_over(lacking or f"{self.class_name}.{name}"), name)
        return adapted(value, self)

    def __getattr__(self, name: str) -> Any:
        # Asking the class first spares the hand-over when a name is only being probed.
        getattr(type(self), name)
        return self._forwarded(name)

    def __setattr__(self, name: str, value: Any) -> None:
        settable = name != "name" or self._original is not None
        if settable and not name.startswith("_") and name in dir(type(self)):
            setattr(self._hand_over(f"setting {name}"), name, value)
            self._follow_original()
        else:
            vars(self)[name] = value

    def __str__(self) -> str:
        try:
            original = self._original
            return str(self._copied(installed("parselmouth", "")) if original is None else original)
        except NotInstalledError:
            return repr(self)


class HandedOver:
    """Put in front of a `Thing`'s class, it sends every query to the original."""

    def __getattribute__(self, name: str) -> Any:
        # `tracks` is the one public attribute that Parselmouth lacks.
        own = name.startswith("_") or name in ("tracks", "class_name")
        return object.__getattribute__(self, name) if own else self._forwarded(name)


@cache
def _handed_over(kind: type) -> type:
    return type(kind.__name__, (HandedOver, kind), {})


def operator(name: str) -> Callable[..., Any]:
    """A special method, which `__getattr__` would not be asked for, that the original answers."""
    return lambda self, *operands: self._forwarded(f"__{name}__")(*operands)


def read_back(parselmouth: Any, contents: bytes) -> Any:
    """The object that Praat reads from a file with these contents."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder:
        (path := Path(folder, "object")).write_bytes(contents)
        return parselmouth.read(str(path))


def adapted(value: Any, *owners: Thing) -> Any:
    """An attribute of Parselmouth's. A function comes to take and give our objects."""
    if not inspect.isroutine(value):
        return value

    def call(*args: Any, **kwargs: Any) -> Any:
        things = list(owners)

        def converted(argument: Any) -> Any:
            if type(argument) in (list, tuple):
                return [converted(item) for item in argument]
            if not isinstance(argument, Thing):
                return argument
            things.append(argument)
            return argument._hand_over(value.__name__)

        def adopted(result: Any) -> Any:
            if type(result) in (list, tuple):
                return type(result)(map(adopted, result))
            known = (thing for thing in things if thing._original is result)
            adopt = Thing._adopters.get(type(result).__name__)
            return next(known, None) or (adopt(result) if adopt else result)

        try:
            named = {name: converted(argument) for name, argument in kwargs.items()}
            return adopted(value(*map(converted, args), **named))
        except installed("parselmouth", "").PraatError as error:
            raise InputError(str(error)) from None
        finally:
            for thing in things:
                thing._follow_original()

    return call


def or_original(method: Method) -> Method:
    """Leave a call that raises `UnsupportedError` to the original's method."""

    @wraps(method)
    def call(self: Thing, *args: Any, **kwargs: Any) -> Any:
        try:
            return method(self, *args, **kwargs)
        except UnsupportedError as lacking:
            original = self._forwarded(method.__name__, lacking)
        return original(*args, **kwargs)

    return cast(Method, call)


def option(value: Any, known: Iterable[str]) -> str:
    """The name of a member of one of Parselmouth's enumerations, which may be given as text."""
    name = getattr(value, "name", value)
    if not isinstance(name, str) or name not in known:
        raise UnsupportedError(f"the option {value!r}")
    return name
