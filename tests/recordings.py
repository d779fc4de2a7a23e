"""Reading every channel of a file through the product's decoders."""

from voxtrace import limits
from voxtrace.io.stream import decoder_for


def channels(source):
    """Shape (channels, samples), the rate and the encoding."""
    with decoder_for(source) as decoder:
        return decoder.read(limits.MAX_VALUES).T, decoder.sample_rate, decoder.encoding
