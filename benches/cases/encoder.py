"""A neural encoder beside sherpa-onnx. None ships, so these rows need a model that has one:

VOXTRACE_BENCH_MODEL=neural.safetensors make bench ARGS="--subject encoder"
"""

import os
from collections.abc import Iterator
from functools import partial

import numpy as np

import voxtrace as vt
from benches.case import Case
from benches.inputs import Inputs
from voxtrace.speaker.back_end import unit
from voxtrace.speaker.comparison_model import comparison_model
from voxtrace.speech.passages import Speech

LEAST_COSINE = 0.8
"""sherpa-onnx keeps the pauses, and ends its filters lower. The tests remove those differences."""


def cases(inputs: Inputs) -> Iterator[Case]:
    if not (model := os.environ.get("VOXTRACE_BENCH_MODEL")):
        return
    embedder = comparison_model(model).scorer.bands[0].embedder
    import sherpa_onnx  # after ours, which turns onnxruntime's telemetry off

    settings = sherpa_onnx.SpeakerEmbeddingExtractorConfig(str(embedder.file.path), num_threads=1)
    peer, rate = sherpa_onnx.SpeakerEmbeddingExtractor(settings), inputs.sample_rate

    def theirs(*clips: vt.Audio) -> np.ndarray:
        embeddings = []
        for clip in clips:
            stream = peer.create_stream()
            stream.accept_waveform(rate, clip.samples)
            stream.input_finished()
            embeddings.append(peer.compute(stream))
        return unit(np.array(embeddings, np.float32))

    def alike(ours: np.ndarray, found: np.ndarray, _: str) -> None:
        assert ours[0] @ found[0] > LEAST_COSINE

    def both_find_one_speaker(ours: vt.Comparison, found: np.ndarray, _: str) -> None:
        assert ours.log10_lr > 0
        assert found[0] @ found[1] > 0.5

    takes = [recording.load(rate) for recording in vt.read_corpus(inputs.manifest)[:4]]
    known, questioned = vt.Audio(np.concatenate([x.samples for x in takes[:3]]), rate), takes[3]
    timed = partial(Case, unit="x real time", target=1.0)
    yield timed(
        "neural embedding",
        f"{questioned.seconds:.0f} s",
        lambda: embedder.embed(Speech(questioned), np.zeros(1)),
        {"sherpa-onnx": partial(theirs, questioned)},
        alike,
        questioned.seconds,
    )
    yield timed(
        "compare, neural",
        f"{known.seconds:.0f} s and {questioned.seconds:.0f} s",
        partial(vt.compare, known, questioned, model=model),
        {"sherpa-onnx, embeddings alone": partial(theirs, known, questioned)},
        both_find_one_speaker,
        known.seconds + questioned.seconds,
    )
