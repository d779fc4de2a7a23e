import os
import tracemalloc
from functools import partial

import numpy as np
import pytest

from voxtrace import InputError
from voxtrace.io.recording import Recording
from voxtrace.models import mixture, ubm
from voxtrace.models.cache import cached_features, remove_cache
from voxtrace.models.mixture import train_mixture

CALLS = []
GAIN = 1


def read(recording, offset=0):
    CALLS.append(recording)
    return np.loadtxt(recording.path, ndmin=2) * GAIN + offset


def noise(seed, count=20_000):
    return np.random.default_rng(seed).standard_normal((count, 8), np.float32) ** 3


@pytest.fixture
def firsts(tmp_path):
    """Caches four one-number files, and returns the numbers that the cache then holds."""
    paths = [tmp_path / f"{i}.txt" for i in range(4)]
    for i, path in enumerate(paths):
        path.write_text(str(i + 1))

    def run(extract=read):
        CALLS.clear()
        recordings = [Recording("same name", path) for path in paths]
        with cached_features(extract, recordings, tmp_path / "cache") as cache:
            return [entry.read().item() for entry in cache.entries]

    assert run() == [1, 2, 3, 4]
    return run


def test_a_cache_is_reused(firsts):
    assert firsts() == [1, 2, 3, 4]
    assert len(CALLS) == 1


def test_a_changed_file_is_read_again_even_with_its_old_size_and_time(firsts, tmp_path):
    before = (tmp_path / "2.txt").stat()
    (tmp_path / "2.txt").write_text("9")
    os.utime(tmp_path / "2.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert firsts() == [1, 2, 9, 4]


def test_changed_settings_or_code_are_not_served_old_features(firsts, monkeypatch):
    assert firsts(partial(read, offset=10)) == [11, 12, 13, 14]
    monkeypatch.setitem(globals(), "GAIN", 2)
    assert firsts() == [2, 4, 6, 8]


def test_truncated_features_are_made_again(firsts, tmp_path):
    for path in (tmp_path / "cache").glob("*.npy"):
        path.write_bytes(path.read_bytes()[:-1])
    assert firsts() == [1, 2, 3, 4]


def test_other_files_are_never_taken_for_a_cache(firsts, tmp_path):
    with pytest.raises(InputError, match="other files"):
        remove_cache(tmp_path)
    (tmp_path / "cache" / "notes.npy").touch()
    remove_cache(tmp_path / "cache")
    assert [path.name for path in (tmp_path / "cache").iterdir()] == ["notes.npy"]


def test_streaming_takes_the_same_step_as_memory():
    with cached_features(lambda count: noise(count, count), [70_000, 0, 5, 40_000]) as cache:
        start, stepped = (ubm.train_ubm(cache, 5, iterations=n) for n in (0, 1))
        frames = np.vstack([entry.read() for entry in cache.entries])
    wanted = start.statistics(frames, second_order=True).maximise(start.means, 0)
    np.testing.assert_allclose(stepped.means, wanted.means, atol=1e-4)
    np.testing.assert_allclose(stepped.weights, wanted.weights, rtol=1e-5)
    in_memory = train_mixture(frames, 5, iterations=1).log_likelihood(frames).mean()
    assert stepped.log_likelihood(frames).mean() == pytest.approx(in_memory, rel=0.05)


def test_an_interrupted_training_resumes_to_the_same_model(tmp_path, monkeypatch):
    def train(folder, iterations=6):
        with cached_features(noise, [1], folder) as cache:
            return ubm.train_ubm(cache, 4, iterations=iterations).means

    def counted(*job, statistics=mixture._e_step):
        steps.append(job)
        if len(steps) == 5:
            raise KeyboardInterrupt
        return statistics(*job)

    wanted, shorter, steps = train(None), train(None, 2), []
    monkeypatch.setattr(mixture, "_e_step", counted)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path)
    assert np.array_equal(train(tmp_path), wanted)
    assert len(steps) == 7
    assert np.array_equal(train(tmp_path, 2), shorter)


def test_memory_does_not_grow_with_the_corpus():
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1), cached_features(noise, range(60)) as cache:
        tracemalloc.start()
        ubm.train_ubm(cache, 4, iterations=1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 60 * noise(0).nbytes / 5
