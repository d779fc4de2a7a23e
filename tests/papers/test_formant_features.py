import pickle

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import voxtrace as vt
from voices import MEN, talker, vowel


@pytest.mark.parametrize(("preset", "scale"), [("adaptive", 1), ("praat", 1.1), ("zhang2024", 1)])
def test_columns_hold_the_known_formants_at_any_gain(preset, scale):
    features = vt.FormantFeatures(preset=preset, n_formants=3)
    loud, quiet = features.transform(
        [vt.Audio(vowel(100, scale=scale) * gain, 16000) for gain in (1, 0.01)]
    )
    assert features.get_feature_names_out()[[0, 3, 8]].tolist() == ["F1", "B1", "I3"]
    np.testing.assert_allclose(loud[:3] / scale, MEN["e"], rtol=0.05)
    np.testing.assert_allclose(quiet, loud, atol=0.1)


def test_works_in_a_searched_and_pickled_pipeline():
    labels = [True, False] * 5
    voices = [talker(label, seed) for seed, label in enumerate(labels)]
    pipeline = make_pipeline(vt.FormantFeatures(), StandardScaler(), LogisticRegression())
    search = GridSearchCV(pipeline, {"formantfeatures__preset": ["adaptive", "zhang2024"]}, cv=2)
    search.fit(voices[:8], labels[:8])
    assert pickle.loads(pickle.dumps(search)).predict(voices[8:]).tolist() == labels[8:]


def test_a_silent_file_is_refused_by_name(tmp_path):
    vt.save(tmp_path / "quiet.wav", np.zeros(8000), 8000)
    with pytest.raises(vt.RefusalError, match=r"quiet\.wav: 0 voiced frames"):
        vt.FormantFeatures().transform([tmp_path / "quiet.wav"])


@pytest.mark.parametrize("recordings", [None, 3, "a.wav", [None], np.zeros((2, 9))])
def test_anything_but_recordings_is_our_error(recordings):
    with pytest.raises(vt.InputError):
        vt.FormantFeatures().fit_transform(recordings)
