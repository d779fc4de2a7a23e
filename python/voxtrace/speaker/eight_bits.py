"""Rewrites an encoder's ONNX graph to run about twice as fast, with its convolutions in 8 bits.

A model keeps only a `Span` for each value, and the graph is rewritten on each opening.
onnxruntime's own quantiser takes seconds for that, and loses more.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from voxtrace import arguments
from voxtrace.arguments import Floats
from voxtrace.errors import InputError
from voxtrace.io.encoder_files import from_extra

_WEIGHT_STEPS = 63
"""With more, processors without VNNI overflow, and would give other answers."""
_LEAST_CHANNELS = 16
"""A narrower convolution is the first, which costs little and needs its precision."""
_LEAST_OPSET = 13
_CODES = 255
_LARGEST = float(np.finfo(np.float32).max)
_AFTER_THE_LAST_AXIS = (0, 0, 0, 0, 0, 1)


@dataclass(frozen=True)
class Span:
    """What one of a graph's values was like in training. It always includes 0."""

    name: str
    least: float
    most: float
    means: Floats = field(compare=False)
    """Of each channel."""

    def __post_init__(self) -> None:
        arguments.number("the least value of a span", self.least, -_LARGEST, 0)
        arguments.number("the greatest value of a span", self.most, 0, _LARGEST)

    @property
    def step(self) -> np.float32:
        """What one code is worth."""
        return np.float32(max(self.most - self.least, 1e-12) / _CODES)

    @property
    def zero(self) -> np.uint8:
        """The code of 0."""
        return np.uint8(round(-self.least / self.step))


class Graph:
    """A parsed ONNX file. Each serves one call of `exposed` or `rounded`."""

    def __init__(self, contents: bytes) -> None:
        self._onnx = from_extra("onnx")
        try:
            self._model = self._onnx.load_from_string(contents)
        except from_extra("google.protobuf.message").DecodeError:
            # onnxruntime also runs a format of its own.
            raise InputError("is not in the ONNX format; give the network's .onnx file") from None
        self._constants = {x.name: x for x in self._model.graph.initializer}
        self._readers = defaultdict(list)
        for node in self._model.graph.node:
            for name in node.input:
                self._readers[name].append(node)

    def exposed(self) -> tuple[bytes, list[str]]:
        """The file with further outputs, and their names: all that `rounded` needs a span of."""
        ends = ((node.input[0], result) for node, result in self._convolutions())
        names = sorted({name for both in ends for name in both})
        self._model.graph.output.extend(self._onnx.ValueInfoProto(name=name) for name in names)
        return self._model.SerializeToString(), names

    def rounded(self, measured: Iterable[Span]) -> bytes:
        """The file with each convolution in 8 bits whose input and result were both measured."""
        spans = {span.name: span for span in measured}
        graph, make = self._model.graph, self._onnx.helper.make_node
        chosen = {
            node.output[0]: result
            for node, result in self._convolutions()
            if node.input[0] in spans and result in spans
        }
        results, coded, nodes = set(chosen.values()), set(chosen.values()), []
        for node in graph.node:
            if result := chosen.get(node.output[0]):
                if (source := node.input[0]) not in coded:
                    coded.add(source)
                    inputs = [source, *self._coding(spans[source])]
                    nodes.append(make("QuantizeLinear", inputs, [f"{source}:8"]))
                nodes.append(self._convolution(node, result, spans))
                readers = self._readers[result]
                if not readers or any(x.output[0] not in chosen for x in readers):
                    inputs = [f"{result}:8", *self._coding(spans[result])]
                    nodes.append(make("DequantizeLinear", inputs, [result]))
            elif node.output[0] not in results:
                nodes += self._block_means(node) or [node]
        read = {name for node in nodes for name in node.input}
        kept = [tensor for name, tensor in self._constants.items() if name in read]
        graph.CopyFrom(self._onnx.helper.make_graph(nodes, "8", graph.input, graph.output, kept))
        return bytes(self._model.SerializeToString())

    def _convolutions(self) -> Iterator[tuple[Any, str]]:
        """Those that can run in 8 bits, each with its result, which is past its ReLU if any."""
        if any(not x.domain and x.version < _LEAST_OPSET for x in self._model.opset_import):
            return
        for node in self._model.graph.node:
            if node.op_type != "Conv" or not self._constants.keys() >= set(node.input[1:]):
                continue
            is_grouped = self._attributes(node).get("group", 1) != 1
            if not is_grouped and self._constants[node.input[1]].dims[1] >= _LEAST_CHANNELS:
                readers = self._readers[node.output[0]]
                is_rectified = [x.op_type for x in readers] == ["Relu"]
                yield node, (readers[0] if is_rectified else node).output[0]

    def _convolution(self, node: Any, result: str, spans: Mapping[str, Span]) -> Any:
        source, to_array = node.input[0], self._onnx.numpy_helper.to_array
        weights, *given = (to_array(self._constants[name]) for name in node.input[1:])
        if spans[source].means.shape != weights.shape[1:2]:
            raise InputError(f"the span of {source!r} does not fit the encoder's channels")
        taps = weights.reshape(*weights.shape[:2], -1)
        steps = np.abs(taps).max(axis=(1, 2)).clip(1e-6) / np.float32(_WEIGHT_STEPS)
        exact = taps / steps[:, None, None]
        codes = np.rint(exact)
        # What rounding takes from the usual input, the bias gives back.
        lost = np.einsum("oit,i->o", exact - codes, spans[source].means, dtype=np.float64)
        bias = np.rint((sum(given) / steps + lost) / spans[source].step)
        inputs = [
            f"{source}:8",
            *self._coding(spans[source]),
            self._constant(f"{result}:weights", codes.reshape(weights.shape), np.int8),
            self._constant(f"{result}:weight steps", steps, np.float32),
            self._constant(":zero weight", 0, np.int8),
            *self._coding(spans[result]),
            self._constant(f"{result}:bias", bias, np.int32),
        ]
        attributes = self._attributes(node)
        return self._onnx.helper.make_node("QLinearConv", inputs, [f"{result}:8"], **attributes)

    def _block_means(self, node: Any) -> list[Any]:
        """An average over blocks of frames, as a sum. onnxruntime's own takes a sixth of CAM++."""
        nodes: list[Any] = []
        settings = self._attributes(node) if node.op_type == "AveragePool" else {}
        size = settings.get("kernel_shape", ())
        is_plain = not any(settings.get("pads", ())) and settings.get("ceil_mode")
        if not (is_plain and len(size) == 1 and settings.get("strides") == size):
            return []

        def step(operator: str, *inputs: str | ArrayLike, **attributes: int) -> str:
            names = [
                x if isinstance(x, str) else self._constant(f":{x}", x, np.int64) for x in inputs
            ]
            output = f"{node.output[0]}:{len(nodes)}"
            nodes.append(self._onnx.helper.make_node(operator, names, [output], **attributes))
            return output

        [values], [length] = node.input, size
        frames = step("Gather", step("Shape", values), 2)
        missing = step("Mod", step("Neg", frames), length)
        padded = step("Pad", values, step("Mul", missing, _AFTER_THE_LAST_AXIS))
        sums = step("ReduceSum", step("Reshape", padded, [0, 0, -1, length]), [3], keepdims=0)
        counts = step("Min", step("Range", frames, 0, -length), length)
        step("Div", sums, step("Cast", counts, to=self._onnx.TensorProto.FLOAT))
        nodes[-1].output[0] = node.output[0]
        return nodes

    def _attributes(self, node: Any) -> dict[str, Any]:
        return {x.name: self._onnx.helper.get_attribute_value(x) for x in node.attribute}

    def _coding(self, span: Span) -> list[str]:
        step = self._constant(f"{span.name}:step", span.step, np.float32)
        return [step, self._constant(f"{span.name}:zero", span.zero, np.uint8)]

    def _constant(self, name: str, value: ArrayLike, kind: type[np.generic]) -> str:
        self._constants[name] = self._onnx.numpy_helper.from_array(np.asarray(value, kind), name)
        return name
