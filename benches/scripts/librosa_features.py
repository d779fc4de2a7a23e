"""A typical feature script: `python librosa_features.py original|voxtrace OUT.npy FILE...`."""

import sys

import numpy as np

if sys.argv[1] == "voxtrace":
    from voxtrace.compat import librosa
else:
    import librosa


def features(path: str) -> np.ndarray:
    """The mean of each feature over the file."""
    y, sr = librosa.load(path, sr=16000)
    y, _ = librosa.effects.trim(y, top_db=40)
    cepstra = librosa.feature.mfcc(y=y, sr=sr, n_mfcc=13)
    frames = [
        cepstra,
        abs(librosa.feature.delta(cepstra, mode="nearest")),
        librosa.power_to_db(librosa.feature.melspectrogram(y=y, sr=sr), ref=np.max),
        librosa.feature.spectral_centroid(y=y, sr=sr),
        librosa.feature.spectral_bandwidth(y=y, sr=sr),
        librosa.feature.spectral_rolloff(y=y, sr=sr),
        librosa.feature.spectral_flatness(y=y),
        librosa.feature.zero_crossing_rate(y),
        librosa.feature.rms(y=y),
        librosa.yin(y, fmin=65, fmax=500, sr=sr),
    ]
    return np.vstack(frames).mean(axis=1)


np.save(sys.argv[2], [features(path) for path in sys.argv[3:]])
