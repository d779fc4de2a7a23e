"""Traces of processing: repeated periods, too little jitter, and odd phase."""

from voxtrace import _native
from voxtrace.arguments import Floats
from voxtrace.speech.front_end import Passage

N_TRACES = _native.speech.N_TRACES


def frame_traces(passage: Passage) -> Floats:
    """(speech frames, N_TRACES), each of about unit spread. `rust/core` says what they are."""
    front_end = passage.front_end
    return _native.speech.frame_traces(
        passage, passage.samples, front_end.sample_rate, front_end.frame_ms, front_end.hop_ms
    )
