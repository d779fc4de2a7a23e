"""Bad input to the signal and spectral functions gives a finite result or a VoxtraceError."""

import inspect
import pickle
from contextlib import suppress

import numpy as np
import pytest

import voxtrace as vt
from signals import babble
from voxtrace.compat import kaldi, librosa
from voxtrace.compat import python_speech_features as psf
from voxtrace.dsp.cepstra import power_spectrogram

SOUND = babble(np.random.default_rng(0), 3000)
MATRIX = SOUND.reshape(100, 30)
ARRAYS = [
    *(np.full(3000, value) for value in (np.nan, np.inf, 1e300, 1e11, 1e-42, 0)),
    *(
        np.ones(shape)
        for shape in (0, 1, 2, (0, 0), (3, 0), (0, 3), (1, 1), (3000, 2), (2, 2, 2), ())
    ),
    np.broadcast_to(np.float32(1), 2**40),
    *(SOUND.astype(kind) for kind in (complex, object, str, bool, np.int64, np.float16)),
    None,
    "call.wav",
    [[1.0], [1.0, 2.0]],
]
SETTINGS = [
    0,
    -1,
    1,
    2,
    0.5,
    1e-300,
    1e30,
    10**400,
    np.nan,
    np.inf,
    True,
    None,
    "x",
    (),
    [],
    {},
    1j,
    SOUND,
]
MEL = ["n_mels", "fmin", "fmax", "htk", "dtype", "n_fft", "hop_length", "window", "unknown"]
KALDI = list(inspect.signature(kaldi._extractor).parameters)[5:]
# Each function, the name and a good value of its array, other good arguments, and its **kwargs.
CALLS = [
    (vt.resample, "samples", SOUND, {"from_rate": 16000, "to_rate": 160}, []),
    (vt.disguise, "samples", SOUND, {"sample_rate": 16000, "pitch": 2}, []),
    (vt.mfcc, "samples", SOUND, {"sample_rate": 16000}, []),
    (power_spectrogram, "samples", SOUND, {"sample_rate": 16000}, []),
    (vt.detect_speech, "samples", SOUND, {"sample_rate": 16000}, []),
    (vt.deltas, "features", MATRIX, {}, []),
    (vt.cmvn, "features", MATRIX, {}, []),
    (kaldi.mfcc, "waveform", SOUND, {"snip_edges": False}, KALDI),
    (kaldi.fbank, "waveform", SOUND, {"vtln_warp": 1.1}, KALDI),
    (psf.mfcc, "signal", SOUND, {}, []),
    (psf.fbank, "signal", SOUND, {}, []),
    (psf.logfbank, "signal", SOUND, {}, []),
    (psf.delta, "feat", MATRIX, {"N": 2}, []),
    (librosa.feature.mfcc, "y", SOUND, {"pad_mode": "reflect"}, MEL),
    (librosa.feature.mfcc, "S", MATRIX, {}, MEL),
    (librosa.feature.melspectrogram, "y", SOUND, {}, [*MEL, "norm"]),
    (librosa.feature.melspectrogram, "S", MATRIX, {}, [*MEL, "norm"]),
    (librosa.feature.delta, "data", MATRIX, {}, ["polyorder", "delta", "cval"]),
    (librosa.resample, "y", SOUND, {"orig_sr": 16000, "target_sr": 160}, []),
    (librosa.lpc, "y", SOUND, {"order": 8}, []),
    (librosa.effects.pitch_shift, "y", SOUND, {"sr": 16000, "n_steps": 2}, []),
    (librosa.effects.time_stretch, "y", SOUND, {"rate": 1.2}, []),
    (librosa.effects.preemphasis, "y", SOUND, {}, []),
    (librosa.effects.trim, "y", SOUND, {}, []),
    (librosa.stft, "y", SOUND, {}, []),
    (librosa.istft, "stft_matrix", MATRIX, {}, []),
    (librosa.yin, "y", SOUND, {"fmin": 100, "fmax": 400}, []),
    (librosa.pyin, "y", SOUND, {"fmin": 100, "fmax": 400, "resolution": 0.5}, []),
    (librosa.feature.rms, "y", SOUND, {}, []),
    (librosa.feature.zero_crossing_rate, "y", SOUND, {}, ["threshold", "pad", "ref_magnitude"]),
    (librosa.feature.spectral_bandwidth, "y", SOUND, {}, []),
    (librosa.feature.spectral_rolloff, "S", abs(MATRIX), {}, []),
    (librosa.feature.spectral_flatness, "y", SOUND, {}, []),
    (psf.sigproc.framesig, "sig", SOUND, {"frame_len": 400, "frame_step": 160}, []),
    (psf.sigproc.logpowspec, "frames", MATRIX, {"NFFT": 64}, []),
]
pytestmark = [
    pytest.mark.parametrize(("function", "name", "good", "fixed", "extra"), CALLS),
    pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning:scipy"),
    pytest.mark.filterwarnings("ignore:win_length has no effect"),
]


def parts(result):
    return result if isinstance(result, tuple) else (result,)


def test_bad_input_gives_a_finite_result_or_our_error(function, name, good, fixed, extra):
    rng, names = np.random.default_rng(0), [*inspect.signature(function).parameters, *extra]
    single = [{name: bad} for bad in ARRAYS] + [{key: bad} for key in names for bad in SETTINGS]
    pairs = [single[i] | single[j] for i, j in rng.integers(len(single), size=(200, 2))]
    for change in single + pairs:
        with suppress(vt.VoxtraceError):
            result = function(**{name: good} | fixed | change)
            # pyin's first result marks unvoiced frames with NaN.
            checked = parts(result)[function is librosa.pyin :]
            assert all(np.isfinite(part).all() for part in checked), change


def test_memory_layout_does_not_matter(function, name, good, fixed, extra):
    expected = parts(pickle.loads(pickle.dumps(function))(**{name: good}, **fixed))
    frozen = np.frombuffer(b"\0" + good.tobytes(), good.dtype, offset=1).reshape(good.shape)
    for layout in (
        np.repeat(good, 2, -1)[..., ::2],
        np.asfortranarray(good),
        good.astype(">f4"),
        frozen,
    ):
        for found, part in zip(parts(function(**{name: layout}, **fixed)), expected, strict=True):
            np.testing.assert_allclose(found, part, atol=1e-6)
