"""Neural encoders: their input against their makers' recipes, and the files that hold them."""

import hashlib
import pickle
import sys
from dataclasses import replace

import numpy as np
import pytest

import voxtrace as vt
from networks import DIMENSIONS, FILTERS, by_hand, save_network, weights
from voxtrace import augment
from voxtrace.io.encoder_files import COPY_VARIABLE, EncoderFile
from voxtrace.speaker.encoder import NeuralEmbedder
from voxtrace.speech.front_end import CASEWORK, RATE
from voxtrace.speech.passages import Speech

NO_SHIFT = np.zeros(1)
LOW = weights(heard=30)
"""For a network that does not miss the top of the band, which a shift cuts off."""


@pytest.fixture(scope="module")
def voice(example):
    return vt.load(example("john-1"), RATE)


@pytest.fixture(scope="module")
def passage(voice):
    return next(Speech(voice).passages(CASEWORK))


@pytest.fixture
def network(tmp_path):
    return save_network(tmp_path / "tiny.onnx")


def cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


def of_every_frame(embedder, samples):
    return embedder.load().embeddings(embedder.input, embedder.input.levels(samples)[None])[0]


def kaldi_features(samples, window):
    kaldi = pytest.importorskip("kaldi_native_fbank")
    options = kaldi.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type = 0, window
    options.mel_opts.num_bins = FILTERS
    bank = kaldi.OnlineFbank(options)
    bank.accept_waveform(RATE, samples.tolist())
    levels = np.array([bank.get_frame(i) for i in range(bank.num_frames_ready)])
    return levels - levels.mean(axis=0)


def nemo_features(samples):
    librosa = pytest.importorskip("librosa")
    emphasised = np.r_[samples[0], samples[1:] - 0.97 * samples[:-1]]
    frames = np.lib.stride_tricks.sliding_window_view(emphasised, 400)[::160]
    power = np.abs(np.fft.rfft(frames * np.hanning(400), 512)) ** 2
    levels = np.log(power @ librosa.filters.mel(sr=RATE, n_fft=512, n_mels=FILTERS).T + 2**-24)
    return (levels - levels.mean(axis=0)) / (levels.std(axis=0, ddof=1) + 1e-5)


@pytest.mark.parametrize(
    ("framework", "options", "recipe"),
    [
        ("3d-speaker", {}, lambda x: kaldi_features(x, "povey")),
        ("3d-speaker", {"normalize_samples": "0"}, lambda x: kaldi_features(2**15 * x, "povey")),
        ("wespeaker", {}, lambda x: kaldi_features(2**15 * x, "hamming")),
        ("wespeaker", {"labelled": False}, lambda x: kaldi_features(2**15 * x, "hamming")),
        ("nemo", {}, nemo_features),
    ],
)
def test_each_kind_gets_its_makers_input(framework, options, recipe, voice, tmp_path):
    embedder = NeuralEmbedder.open(save_network(tmp_path / "tiny.onnx", framework, **options))
    quiet = voice.samples / 30  # so that the scale and the floor matter
    found = of_every_frame(embedder, quiet)
    np.testing.assert_allclose(found, by_hand(recipe(quiet)), atol=1e-3)
    assert embedder.dimensions == DIMENSIONS


def sherpa_agreement(path, samples):
    """Under sherpa-onnx's settings: a band that ends at 7,600 Hz, and mirrored ends."""
    sherpa = pytest.importorskip("sherpa_onnx")
    peer = sherpa.SpeakerEmbeddingExtractor(sherpa.SpeakerEmbeddingExtractorConfig(model=str(path)))
    stream = peer.create_stream()
    stream.accept_waveform(RATE, samples)
    stream.input_finished()
    embedder = NeuralEmbedder.open(path)
    embedder = replace(embedder, input=replace(embedder.input, band_hz=(20, 7600)))
    found = of_every_frame(embedder, np.pad(samples, 120, "symmetric"))
    return cosine(found, np.array(peer.compute(stream)))


def test_a_tiny_network_agrees_with_sherpa_onnx(network, voice):
    assert sherpa_agreement(network, voice.samples[: 5 * RATE]) > 0.999


def test_a_real_network_agrees_with_sherpa_onnx(shared, voice):
    pytest.importorskip("onnxruntime")
    path = shared / "encoder/campplus-stand-in.onnx"
    # CAM++ averages over 2 s, and the onnxruntime in sherpa-onnx miscounts a last, shorter part.
    assert sherpa_agreement(path, voice.samples[: 4 * RATE]) > 0.999


@pytest.mark.parametrize("framework", ["3d-speaker", "nemo"])
@pytest.mark.parametrize("semitones", [-7, 4])
def test_moving_the_filters_undoes_a_shift(framework, semitones, voice, tmp_path):
    embedder = NeuralEmbedder.open(save_network(tmp_path / "low.onnx", framework, matrix=LOW))
    [natural] = embedder.embed(Speech(voice), NO_SHIFT)
    shifted = Speech(augment.shift(voice, "rate", semitones))
    tried = np.arange(-8.0, 9.0)
    assert tried[(embedder.embed(shifted, tried) @ natural).argmax()] == semitones


def test_f0_is_undone_apart_from_the_formants(voice, tmp_path):
    embedder = NeuralEmbedder.open(save_network(tmp_path / "low.onnx", matrix=LOW))
    [natural] = embedder.embed(Speech(voice), NO_SHIFT)
    raised = Speech(vt.Audio(vt.disguise(voice.samples, RATE, pitch=5, formants=0), RATE))
    likeness = {x: embedder.embed(raised, NO_SHIFT, x)[0] @ natural for x in (-5, 0, 5, 10)}
    assert max(likeness, key=likeness.get) == 5


def test_windows_lie_between_those_that_the_network_takes(network, passage):
    embedder, levels = NeuralEmbedder.open(network), slice(0, 300)
    part = passage.only(levels)
    exact = embedder.input.levels(part.samples)[part.frames]
    direct = [by_hand(x - x.mean(axis=0)) for x in (exact[:100], exact[50:150], exact[200:])]
    first, second, last = (x / np.linalg.norm(x) for x in direct)
    found = embedder.embed_windows(part, np.array([[0, 20], [55, 95], [90, 110], [280, 300]]))
    np.testing.assert_allclose(found, [first, (first + second) / 2, second, last], atol=1e-4)
    assert embedder.embed_windows(part.only(slice(3)), np.array([[0, 3]])).shape == (1, DIMENSIONS)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labelled": False}, "no speaker encoder .* takes x and names no framework"),
        ({"sample_rate": "8000"}, "sample_rate 16000, not 8000"),
        ({"normalize_samples": None}, "whole number for normalize_samples"),
        ({"feature_normalize_type": None}, "global-mean, not none"),
        ({"framework": "nemo", "window_type": "bartlett"}, "window"),
        ({"framework": "nemo", "feat_dim": "64"}, "fails on 50 frames"),
        ({"frames": 200}, "fails on 50 frames"),
    ],
)
def test_no_convention_is_guessed(options, message, tmp_path):
    with pytest.raises(vt.InputError, match=f"odd.onnx: .*{message}"):
        NeuralEmbedder.open(save_network(tmp_path / "odd.onnx", **options))


def test_what_is_no_network_is_named(network, tmp_path, example):
    (tmp_path / "empty").mkdir()
    (cut := tmp_path / "cut.onnx").write_bytes(network.read_bytes()[:500])
    for given, message in [
        (cut, "cut.onnx: is no usable ONNX network"),
        (example("john-1"), "john-1.opus: is no usable ONNX network"),
        (tmp_path / "empty", "empty: holds no .onnx file"),
        (tmp_path, r"holds 2 networks \(cut.onnx, tiny.onnx\)"),
        ("models/missing.onnx", "missing.onnx: No such file"),
        ("./models/missing", "missing: No such file"),
    ]:
        with pytest.raises(vt.InputError, match=message):
            NeuralEmbedder.open(given)


@pytest.mark.parametrize("module", ["onnxruntime", "huggingface_hub"])
def test_a_missing_extra_is_named(module, network, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(vt.InputError, match=rf"needs {module}: .*\[neural\]"):
        NeuralEmbedder.open(network if module == "onnxruntime" else "owner/repository")


def test_only_the_same_file_serves_wherever_it_lies(network, tmp_path, monkeypatch, voice):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    embedder = NeuralEmbedder.open(tmp_path)
    assert embedder.file.sha256 == hashlib.sha256(network.read_bytes()).hexdigest()
    wanted = embedder.embed(Speech(voice), NO_SHIFT)
    moved = network.rename(tmp_path / "moved.onnx")
    with pytest.raises(vt.InputError, match=f"tiny.onnx: No such file.*{COPY_VARIABLE}"):
        embedder.load()
    save_network(network, matrix=weights(seed=1))
    with pytest.raises(vt.InputError, match="is not the encoder that the model was fitted to"):
        embedder.load()
    monkeypatch.setenv(COPY_VARIABLE, str(moved))
    again = pickle.loads(pickle.dumps(embedder))
    np.testing.assert_array_equal(again.embed(Speech(voice), NO_SHIFT), wanted)


def test_the_hub_gives_a_pinned_file(monkeypatch, request):
    """With a small network that is no speaker encoder, and so is refused after its download."""
    hub = pytest.importorskip("huggingface_hub")
    repository, file = "Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"
    try:
        commit = hub.model_info(repository, timeout=10).sha
    except Exception:
        pytest.skip("needs the Hugging Face hub")
    with pytest.raises(vt.InputError, match=r"holds \d+ networks"):
        EncoderFile.find(repository)
    with pytest.raises(vt.InputError, match=r"no speaker encoder .* takes input_ids"):
        NeuralEmbedder.open(f"{repository}:{file}")
    found = EncoderFile.find(f"{repository}:{file}")
    assert (found.name, found.revision) == (f"{repository}:{file}", commit)
    monkeypatch.setattr(hub.constants, "HF_HUB_OFFLINE", True)
    if hub.__version__.startswith("0."):  # which reads that setting only for a new session
        hub.utils.reset_sessions()
        request.addfinalizer(hub.utils.reset_sessions)
    assert hashlib.sha256(found.read()).hexdigest() == found.sha256
    with pytest.raises(vt.InputError, match=f"hub did not serve it.*{COPY_VARIABLE}"):
        replace(found, revision="0" * 40).read()
    with pytest.raises(vt.InputError, match="is no file or folder, and the Hugging Face hub"):
        EncoderFile.find(repository)
