"""An encoder in 8 bits, against the same file as onnxruntime runs it."""

from dataclasses import replace

import numpy as np
import pytest

import voxtrace as vt
from networks import FILTERS, save_convolutions, save_network
from voxtrace.io.records import built, flattened, with_arrays
from voxtrace.speaker.back_end import unit
from voxtrace.speaker.band_training import Material
from voxtrace.speaker.eight_bits import Graph
from voxtrace.speaker.encoder import NeuralEmbedder
from voxtrace.speaker.encoder_rounding import in_eight_bits
from voxtrace.speech.front_end import RATE
from voxtrace.speech.passages import Speech


@pytest.fixture(scope="module")
def materials(manifest):
    recordings, seeds = vt.read_corpus(manifest)[::4], np.random.SeedSequence(0).spawn(5)
    return [Material(x, seed, ambient=[]) for x, seed in zip(recordings, seeds, strict=True)]


@pytest.fixture(scope="module")
def both(materials, tmp_path_factory):
    exact = NeuralEmbedder.open(save_convolutions(tmp_path_factory.mktemp("net") / "net.onnx"))
    return exact, in_eight_bits(exact, materials)


@pytest.fixture(scope="module")
def levels(both, example):
    return both[0].input.levels(vt.load(example("john-3"), RATE).samples)


def embedded(embedder, pieces):
    return embedder.load().embeddings(embedder.input, pieces)


def rewritten(embedder):
    contents = Graph(embedder.file.read()).rounded(embedder.spans)
    return pytest.importorskip("onnx").load_from_string(contents)


def test_only_the_wide_convolutions_before_the_pooling_are_rounded(both):
    model = rewritten(both[1])
    pytest.importorskip("onnx").checker.check_model(model)
    kinds = [node.op_type for node in model.graph.node]
    assert (kinds.count("QLinearConv"), kinds.count("Conv")) == (4, 3)
    assert "AveragePool" not in kinds
    assert both[1].describe().endswith("in 8 bits")


def test_no_two_products_can_overflow_16_bits(both):
    onnx = pytest.importorskip("onnx")
    tensors = [x for x in rewritten(both[1]).graph.initializer if x.name.endswith(":weights")]
    assert 2 * 255 * max(int(np.abs(onnx.numpy_helper.to_array(x)).max()) for x in tensors) < 2**15


@pytest.mark.parametrize("frames", [50, 60, 61, 299])
def test_rounding_changes_embeddings_far_less_than_the_speech_does(both, levels, frames):
    pieces = levels[: 2 * frames].reshape(2, frames, FILTERS)
    exact, rounded = (embedded(embedder, pieces) for embedder in both)
    assert 0 < np.abs(rounded - exact).max() < 0.15 * np.abs(exact[0] - exact[1]).max()
    np.testing.assert_allclose(embedded(both[1], pieces[1:]), rounded[1:], atol=1e-5)


@pytest.mark.parametrize("frames", [50, 60, 61, 299])
def test_the_mean_of_a_last_shorter_block_is_exact(both, levels, frames):
    unrounded = replace(both[1], spans=both[1].spans[:1])
    assert "QLinearConv" not in [node.op_type for node in rewritten(unrounded).graph.node]
    pieces = levels[None, :frames]
    np.testing.assert_allclose(embedded(unrounded, pieces), embedded(both[0], pieces), atol=1e-5)


def test_a_saved_one_gives_the_same_embeddings(both, levels):
    tree = flattened(both[1], arrays := {})
    opened = built(NeuralEmbedder, with_arrays(tree, arrays))
    assert Graph(opened.file.read()).rounded(opened.spans) == rewritten(both[1]).SerializeToString()


@pytest.mark.parametrize(
    "save",
    [
        save_network,
        lambda path: save_convolutions(path, opset=12),
        lambda path: save_convolutions(path, loudest=1000),
    ],
    ids=["no convolution", "an old operator set", "one channel that drowns the others"],
)
def test_a_network_that_does_not_stand_it_is_left_alone(save, materials, tmp_path):
    exact = NeuralEmbedder.open(save(tmp_path / "net.onnx"))
    assert in_eight_bits(exact, materials) is exact


@pytest.mark.parametrize(
    "fault", [{"least": 0.5}, {"most": -0.5}, {"most": np.nan}, {"means": np.zeros(3, "f4")}]
)
def test_spans_that_do_not_fit_are_an_error(fault, both):
    with pytest.raises(vt.InputError, match="span"):
        replace(both[1], spans=tuple(replace(span, **fault) for span in both[1].spans)).load()


def test_the_format_of_onnxruntime_is_an_error_that_names_the_file(both, materials, tmp_path):
    runtime = pytest.importorskip("onnxruntime")
    options = runtime.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / "net.ort")
    runtime.InferenceSession(both[0].file.read(), options, ["CPUExecutionProvider"])
    with pytest.raises(vt.InputError, match=r"net\.ort: is not in the ONNX format"):
        in_eight_bits(NeuralEmbedder.open(tmp_path / "net.ort"), materials)


def test_a_real_network_stands_it(shared, materials, example):
    pytest.importorskip("onnxruntime")
    exact = NeuralEmbedder.open(shared / "encoder/campplus-stand-in.onnx")
    rounded, speech = in_eight_bits(exact, materials), Speech(example("john-3"))
    first, second = (unit(x.embed(speech, np.zeros(1))) for x in (exact, rounded))
    assert rounded.spans
    assert np.vdot(first, second) > 0.99
