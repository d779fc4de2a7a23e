"""Runs an encoder's ONNX graph with onnxruntime."""

import os
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Floats
from voxtrace.errors import InputError
from voxtrace.io.encoder_files import EncoderFile, from_extra
from voxtrace.io.paths import version_of
from voxtrace.speaker.eight_bits import Graph, Span
from voxtrace.speaker.encoder_input import EncoderInput, input_of

_FATAL_ONLY = 4


class Session:
    """A loaded network. Its errors give the `name` of its file."""

    def __init__(self, name: str, contents: bytes) -> None:
        # onnxruntime reports its use to its makers, unless this is set before it is imported.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        self._name, runtime = name, from_extra("onnxruntime")
        runtime.disable_telemetry_events()
        options = runtime.SessionOptions()
        # Recordings run side by side. Its own pool would ignore our limit, and hang after a fork.
        options.intra_op_num_threads = 1
        options.log_severity_level = _FATAL_ONLY
        try:
            self._session = runtime.InferenceSession(contents, options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's types have no base of their own
            raise InputError(f"{name}: is no usable ONNX network: {_reason(error)}") from None

    def stated_input(self) -> EncoderInput:
        """What the file says that it takes."""
        inputs = self._session.get_inputs()
        return input_of(
            self._session.get_modelmeta().custom_metadata_map,
            [x.name for x in inputs],
            [x.name for x in self._session.get_outputs()],
            width=inputs[0].shape[-1] if inputs and inputs[0].shape else None,
        )

    def embeddings(self, settings: EncoderInput, levels: Floats) -> Floats:
        """From (pieces, frames, filters) to (pieces, dimensions)."""
        # NeMo's give their training classes first.
        [found] = self.values([self._session.get_outputs()[-1].name], settings, levels)
        if np.ndim(found) != 2 or len(found) != len(levels) or not np.isfinite(found).all():
            raise InputError(
                f"{self._name}: does not give one finite vector for each piece of speech"
            )
        return np.asarray(found, np.float32)

    def values(
        self, outputs: Sequence[str], settings: EncoderInput, levels: Floats
    ) -> list[NDArray[Any]]:
        """The graph's outputs of these names."""
        pieces, frames, _ = levels.shape
        # NeMo's also take each piece's length.
        given = settings.normalised(levels), np.full(pieces, frames, np.int64)
        feed = {x.name: value for x, value in zip(self._session.get_inputs(), given, strict=False)}
        try:
            return list(self._session.run(outputs, feed))
        except Exception as error:
            raise InputError(f"{self._name}: fails on {frames} frames: {_reason(error)}") from None


def session_of(file: EncoderFile, spans: tuple[Span, ...] = ()) -> Session:
    """Loaded once for each process, and again if the file changes. With `spans`, in 8 bits."""
    path = file.path
    means = tuple(span.means.tobytes() for span in spans)  # spans are compared without them
    return _loaded(file, spans, (means, path, path and version_of(path)))


@lru_cache(maxsize=2)
def _loaded(file: EncoderFile, spans: tuple[Span, ...], _state: Hashable) -> Session:
    contents = file.read()
    return Session(file.name, Graph(contents).rounded(spans) if spans else contents)


def _reason(error: Exception) -> str:
    return " ".join(str(error).split())[:300]
