"""Reading every channel of a file through the product's decoders."""

from voxtrace import limits
from voxtrace.io.formats import decoder_for


def channels(source):
    """Shape (channels, samples), the rate and the encoding."""
    path, file = ("stream", source) if hasattr(source, "read") else (source, None)
    with decoder_for(path, file=file) as decoder:
        return decoder.read(limits.MAX_VALUES).T, decoder.sample_rate, decoder.encoding
