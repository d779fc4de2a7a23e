"""Tiny speaker encoders in the forms that their makers export."""

import numpy as np
import pytest

FILTERS, DIMENSIONS = 80, 48
_COMMON = {"sample_rate": "16000", "output_dim": str(DIMENSIONS), "language": "none"}
METADATA = {
    "3d-speaker": {"normalize_samples": "1", "feature_normalize_type": "global-mean"},
    "wespeaker": {"normalize_samples": "0"},
    "nemo": {
        "feat_dim": str(FILTERS),
        "window_size_ms": "25",
        "window_stride_ms": "10",
        "window_type": "hann",
        "feature_normalize_type": "per_feature",
    },
}
_NAMES = {
    "3d-speaker": ("x", "embedding"),
    "wespeaker": ("feats", "embs"),
    "nemo": ("audio_signal", "embs"),
}


def weights(seed=0, heard=FILTERS):
    """Each output looks at the ripple of the spectrum, which holds a voice's pitch.

    Only the lowest `heard` filters count.
    """
    rng = np.random.default_rng(seed)
    ripples = np.diff(rng.normal(size=(heard + 2, DIMENSIONS)), 2, axis=0)
    return np.pad(ripples, ((0, FILTERS - heard), (0, 0))).astype(np.float32)


def by_hand(features):
    """What the network gives for normalised (frames, filters)."""
    return np.log(np.abs(features @ weights()).mean(axis=0) / np.abs(features @ weights()).mean())


def save_network(
    path, framework="3d-speaker", *, labelled=True, frames="T", matrix=None, **changes
):
    """`changes` replace metadata, and None removes it. `frames` may fix the input's length."""
    onnx = pytest.importorskip("onnx")
    pytest.importorskip("onnxruntime")
    make, floats = onnx.helper, onnx.TensorProto.FLOAT
    (first, last), is_nemo = _NAMES[framework], framework == "nemo"
    nodes = [
        make.make_node("Transpose", [first], ["rows"], perm=[0, 2, 1] if is_nemo else [0, 1, 2]),
        make.make_node("MatMul", ["rows", "weights"], ["ripples"]),
        make.make_node("Abs", ["ripples"], ["sizes"]),
        make.make_node("ReduceMean", ["sizes"], ["logits"], axes=[1], keepdims=0),
        make.make_node("ReduceMean", ["logits"], ["usual"], axes=[1]),
        make.make_node("Div", ["logits", "usual"], ["shares"]),
        make.make_node("Log", ["shares"], [last]),
    ]
    shape = ["B", FILTERS, frames] if is_nemo else ["B", frames, FILTERS]
    inputs = [make.make_tensor_value_info(first, floats, shape)]
    inputs += [make.make_tensor_value_info("length", onnx.TensorProto.INT64, ["B"])] * is_nemo
    names = ["logits", last] if is_nemo else [last]
    outputs = [make.make_tensor_value_info(name, floats, ["B", DIMENSIONS]) for name in names]
    matrix = onnx.numpy_helper.from_array(weights() if matrix is None else matrix, "weights")
    graph = make.make_graph(nodes, "tiny", inputs, outputs, [matrix])
    stated = {"framework": framework, **_COMMON, **METADATA[framework], **changes}
    return _saved(path, graph, 13, stated if labelled else {})


def save_convolutions(path, opset=13, loudest=1):
    """In the manner of CAM++: images, then frames, a mean over blocks of them, and a pooling.

    One channel is made `loudest` times as loud, and the next layer takes that back.
    """
    onnx = pytest.importorskip("onnx")
    pytest.importorskip("onnxruntime")
    make, floats = onnx.helper, onnx.TensorProto.FLOAT
    rng, nodes, constants = np.random.default_rng(0), [], []

    def add(operator, *inputs, **attributes):
        names = [x if isinstance(x, str) else constant(x) for x in inputs]
        nodes.append(make.make_node(operator, names, [f"value {len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def constant(array):
        constants.append(onnx.numpy_helper.from_array(array, f"constant {len(constants)}"))
        return constants[-1].name

    def convolved(values, *shape, gains=1, **attributes):
        kernel = rng.normal(size=shape) * gains / np.prod(shape[1:]) ** 0.5
        bias = [rng.normal(0, 0.1, shape[0]).astype("f4")] if shape[-1] > 1 else []
        pads = [size // 2 for size in shape[2:]] * 2
        return add("Conv", values, kernel.astype("f4"), *bias, pads=pads, **attributes)

    images = add("Reshape", add("Transpose", "x", perm=[0, 2, 1]), np.array([0, 1, FILTERS, -1]))
    first = add("Relu", convolved(images, 16, 1, 3, 3, strides=[8, 1]))
    images = add("Relu", add("Add", first, convolved(first, 16, 16, 3, 3)))
    gains = np.r_[loudest, np.ones(31)]
    frames = add("Reshape", images, np.array([0, 2 * FILTERS, -1]))
    frames = add("Relu", convolved(frames, 32, 2 * FILTERS, 3, gains=gains[:, None, None]))
    frames = add("Relu", convolved(frames, 32, 32, 1, gains=1 / gains[:, None]))
    frames = convolved(add("Abs", convolved(frames, 32, 32, 3)), 32, 16, 3, group=2)
    blocks = add("AveragePool", frames, kernel_shape=[20], strides=[20], ceil_mode=1)
    pooled = convolved(add("GlobalAveragePool", blocks), DIMENSIONS, 32, 1)
    output = make.make_tensor_value_info(add("Flatten", pooled), floats, ["B", DIMENSIONS])
    features = make.make_tensor_value_info("x", floats, ["B", "T", FILTERS])
    graph = make.make_graph(nodes, "convolutions", [features], [output], constants)
    return _saved(
        path, graph, opset, {"framework": "3d-speaker", **_COMMON, **METADATA["3d-speaker"]}
    )


def _saved(path, graph, opset, metadata):
    onnx = pytest.importorskip("onnx")
    operators = [onnx.helper.make_opsetid("", opset)]
    model = onnx.helper.make_model(graph, opset_imports=operators, ir_version=8)
    onnx.helper.set_model_props(model, {key: value for key, value in metadata.items() if value})
    onnx.save(model, path)
    return path
