"""Takes a model, a tree of frozen records, apart into JSON and arrays, and builds it again.

The names of the fields are the file format. A field added later needs a default that gives the
answers of the files that lack it, and that default never changes.
"""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, cast, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from voxtrace.errors import InputError

Arrays = dict[str, NDArray[Any]]
Stored = Mapping[str, NDArray[Any]]
_PLAIN: dict[Any, Any] = {str: str, bool: bool, int: int, float: (int, float)}


def flattened(value: Any, arrays: Arrays, name: str = "") -> Any:
    """Return `value` as JSON. Each array in it moves to `arrays`, under its dotted path."""
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, dict):
        return {key: flattened(part, arrays, f"{name}.{key}") for key, part in value.items()}
    if isinstance(value, tuple | list | frozenset):
        parts = sorted(value) if isinstance(value, frozenset) else value
        return [flattened(part, arrays, f"{name}.{i}") for i, part in enumerate(parts)]
    if isinstance(value, np.ndarray):
        # safetensors writes an array's memory as it lies, which would scramble a transposed one.
        arrays[name[1:]] = np.asarray(_halved_if_exact(value), order="C")
        return {"array": name[1:]}
    if isinstance(value, str | int | float | NoneType | np.generic):
        return value.item() if isinstance(value, np.generic) else value
    raise InputError(f"the setting {name[1:]} cannot be saved: {value!r:.80}")


def with_arrays(tree: Any, arrays: Stored) -> Any:
    """Put the arrays back in the result of `flattened`."""
    if isinstance(tree, list):
        return [with_arrays(part, arrays) for part in tree]
    if not isinstance(tree, dict):
        return tree
    if tree.keys() == {"array"}:
        array = arrays[tree["array"]]
        return array.astype(np.float32) if array.dtype == np.float16 else array
    return {key: with_arrays(part, arrays) for key, part in tree.items()}


def built(annotation: Any, tree: Any) -> Any:
    """Make what a type annotation describes. Of several kinds of record, the fields tell which."""
    if type(tree) is annotation:
        return tree
    origin, members = get_origin(annotation), get_args(annotation)
    if origin in (tuple, frozenset):
        each = members if origin is tuple and ... not in members else members[:1] * len(tree)
        return origin(built(member, part) for member, part in zip(each, tree, strict=True))
    if tree is None and NoneType in members:
        return None
    kinds = members if origin is UnionType else (annotation,)
    if not isinstance(tree, dict):
        if not isinstance(tree, _PLAIN.get(kinds[0], np.ndarray if get_origin(kinds[0]) else ())):
            raise InputError(f"{tree!r:.40} stands where {annotation} should")
        return tree
    for kind in filter(is_dataclass, (*kinds, *kinds[0].__subclasses__())):
        types = _field_types(cast(type, kind))
        if tree.keys() <= types.keys():
            return kind(**{name: built(types[name], part) for name, part in tree.items()})  # type: ignore[operator]
    raise InputError(f"this release knows no part with the settings {', '.join(tree)}")


@cache
def _field_types(kind: Any) -> dict[str, Any]:
    """A record that holds its own kind has to name it in quotes."""
    types = {field.name: field.type for field in fields(kind)}
    if any(isinstance(annotation, str) for annotation in types.values()):
        return {name: get_type_hints(kind)[name] for name in types}
    return types


def _halved_if_exact(array: NDArray[Any]) -> NDArray[Any]:
    with np.errstate(over="ignore"):
        halved = array.astype(np.float16) if array.dtype == np.float32 else array
    return halved if np.array_equal(halved, array) else array
