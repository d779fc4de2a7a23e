"""`parselmouth.praat`: Praat's commands, by the names in its menus."""

from typing import Any

from voxtrace.compat._original import UnsupportedError, installed, other_names
from voxtrace.compat.parselmouth._handover import HandedOver, Thing, adapted
from voxtrace.compat.parselmouth.praat._commands import COMMANDS

__all__ = ["call"]


def call(*args: Any, **kwargs: Any) -> Any:
    """Run `call(objects, command, *arguments)`, here or else in the installed Parselmouth.

    >>> import numpy as np
    >>> from voxtrace.compat.parselmouth import Sound
    >>> sound = Sound(np.sin(np.arange(8000) * 2 * np.pi / 100), 16000)
    >>> pulses = call(sound, "To PointProcess (periodic, cc)", 75, 500)
    >>> round(call(pulses, "Get jitter (local)", 0, 0, 0.0001, 0.02, 1.3), 4)
    0.0
    """
    try:
        return _run_here(args, kwargs)
    except UnsupportedError as lacking:
        original = installed("parselmouth.praat", lacking).call
    return adapted(original)(*args, **kwargs)


def _run_here(args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    if len(args) > 1 and isinstance(name := args[1], str) and not options:
        things = list(args[0]) if isinstance(args[0], list | tuple) else [args[0]]
        if all(isinstance(thing, Thing) and not isinstance(thing, HandedOver) for thing in things):
            things.sort(key=lambda thing: thing.class_name, reverse=True)
            classes = " & ".join(thing.class_name for thing in things)
            command = COMMANDS.get(classes, {}).get(name.removesuffix("..."))
            if command and command.__code__.co_argcount == len(things) + len(args) - 2:
                return command(*things, *args[2:])
    words = [word for word in args[:2] if isinstance(word, str)]
    raise UnsupportedError(f"this use of the command {' '.join(words[:1])!r}")


def __getattr__(name: str) -> Any:
    return adapted(other_names("parselmouth.praat")(name))
