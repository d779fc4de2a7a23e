"""The simulated disguises and channels."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benches.case import Case
from benches.inputs import Inputs
from voxtrace import Audio, augment


def cases(inputs: Inputs) -> Iterator[Case]:
    audio = Audio(inputs.long[: 30 * inputs.sample_rate], inputs.sample_rate)
    case = partial(Case, size="30 s", amount=audio.seconds, unit="x real time")
    yield case("augment.shift, pitch", ours=partial(augment.shift, audio, "pitch", 4))
    for method in augment.CHANGERS:
        sliders = partial(augment.change_voice, pitch=7, formants=2, method=method)
        yield case(
            f"augment.change_voice, {method}",
            ours=lambda f=sliders: f(audio, np.random.default_rng(0)),
        )
    yield case("augment.equalize", ours=partial(augment.equalize, audio, lambda hz: -hz / 1000))
    yield case("augment.band_limit", ours=partial(augment.band_limit, audio, 300, 3400))
    yield case("augment.codec, GSM", ours=partial(augment.codec, audio, "gsm"))
    for name in "room", "microphone", "noise", "random_band", "random_channel", "telephone":
        change = getattr(augment, name)
        yield case(f"augment.{name}", ours=lambda f=change: f(audio, np.random.default_rng(0)))
    rng = np.random.default_rng(0)
    for sound in augment.fan, augment.hum, augment.music:
        yield case(f"augment.{sound.__name__}", ours=lambda f=sound: f(np.random.default_rng(0)))
    yield Case("augment.room_response", "0.5 s", partial(augment.room_response, rng))
    yield case(
        "augment.reverberate", ours=partial(augment.reverberate, audio, augment.room_response(rng))
    )
    yield case("augment.background", ours=partial(augment.background, audio, rng, augment.fan(rng)))
    yield case("augment.suppress_noise", ours=partial(augment.suppress_noise, audio, rng))
    yield case(
        "augment.excerpt", ours=partial(augment.excerpt, audio, np.random.default_rng(0), 10)
    )
