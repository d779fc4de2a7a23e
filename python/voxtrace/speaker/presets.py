"""The settings that `Supervectors` and `voxtrace train ubm` offer."""

from dataclasses import dataclass

from voxtrace.models.mixture import Mixture
from voxtrace.speaker.supervectors import SupervectorEmbedder
from voxtrace.speech.cepstral_view import CepstralView
from voxtrace.speech.filter_bank import FilterBank
from voxtrace.speech.front_end import FrontEnd, SpeechRule

LOUD_FRAMES = SpeechRule(margin_db=6.0, range_db=30.0)


@dataclass(frozen=True)
class Preset:
    """A supervector system before its UBM is trained."""

    front_end: FrontEnd
    view: CepstralView
    n_components: int
    relevance: float

    @classmethod
    def of(cls, embedder: SupervectorEmbedder) -> "Preset":
        """The settings of a trained one."""
        [view], [ubm] = embedder.views, embedder.ubms
        return cls(embedder.front_end, view, len(ubm.weights), embedder.relevance)

    def embedder(self, ubm: Mixture) -> SupervectorEmbedder:
        """These settings with their UBM."""
        return SupervectorEmbedder(self.front_end, (self.view,), (ubm,), self.relevance)


def _mfcc(
    high_hz: float, filters: int, cepstra: int, delta_orders: int, pauses: str
) -> CepstralView:
    """The cepstra of `voxtrace.mfcc`."""
    bank = FilterBank(band_hz=(20, high_hz), knee_hz=700, filters=filters, averaging=False)
    return CepstralView(
        bank, cepstra, delta_orders, delta_reach=2, floor=0, least_power=1e-16, pauses=pauses
    )


PRESETS = {
    "default": Preset(
        FrontEnd(
            16_000, frame_ms=25, hop_ms=10, preemphasis=0.97, window="hamming", speech=LOUD_FRAMES
        ),
        _mfcc(high_hz=8000, filters=40, cepstra=24, delta_orders=1, pauses="cut last"),
        n_components=256,
        relevance=4.0,
    ),
    "xing2010": Preset(
        FrontEnd(
            11_025, frame_ms=30, hop_ms=15, preemphasis=0.95, window="hamming", speech=LOUD_FRAMES
        ),
        _mfcc(high_hz=5512.5, filters=26, cepstra=13, delta_orders=2, pauses="kept"),
        n_components=1024,
        relevance=16.0,
    ),
}
