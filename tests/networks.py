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
    model = make.make_model(graph, opset_imports=[make.make_opsetid("", 13)], ir_version=8)
    stated = {"framework": framework, **_COMMON, **METADATA[framework], **changes}
    if labelled:
        make.set_model_props(model, {key: value for key, value in stated.items() if value})
    onnx.save(model, path)
    return path
