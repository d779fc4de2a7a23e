"""A real Dask cluster of worker processes, on loopback."""

import os
import shutil
import time
from dataclasses import astuple

import numpy as np
import pytest

from voxtrace import VoxtraceError, batch, progress
from voxtrace.io import examples
from voxtrace.models.cache import cached_features
from voxtrace.models.ubm import train_ubm

distributed = pytest.importorskip("distributed")


def local_cluster(n_workers):
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    options["scheduler_kwargs"] = {"allowed_failures": 1, "dashboard_address": "127.0.0.1:0"}
    return distributed.LocalCluster(n_workers=n_workers, threads_per_worker=1, **options)


@pytest.fixture(scope="module")
def address():
    with local_cluster(n_workers=2) as cluster:
        yield cluster.scheduler_address
        cluster.wait_for_workers(2)  # Dask cannot close a worker that it is restarting


def test_the_command_writes_the_same_model_from_another_folder(address, cli, tmp_path, monkeypatch):
    shutil.copytree(examples.folder(), tmp_path / "corpus")
    monkeypatch.chdir(tmp_path)
    command = ["train", "verifier", "corpus/manifest.csv", "--components=8", "--iterations=2", "-o"]
    assert cli(*command, "here").exit_code == 0
    assert cli(*command, "there", "--scheduler", address).exit_code == 0
    assert (tmp_path / "here").read_bytes() == (tmp_path / "there").read_bytes()


def test_killing_a_worker_during_em_changes_nothing(address):
    from voxtrace.cluster import on_cluster

    def train():
        def frames(seed):
            return np.random.default_rng(seed).normal(size=(40_000, 4)) ** 3

        with cached_features(frames, range(12)) as cache:
            return train_ubm(cache, 16, iterations=3)

    def killing(steps, label, total):
        for index, step in enumerate(steps):
            if (label, index) == ("EM 2", 1):
                killed.append(workers.pop())
                os.kill(killed[0], 9)
            yield step

    killed = []
    with on_cluster(address):
        workers = set(batch.each(lambda _: os.getpid(), range(8), "Processes"))
        assert os.getpid() not in workers
        with progress.shown_by(killing):
            spread = train()
    assert killed
    assert all(map(np.array_equal, astuple(spread), astuple(train())))


def test_a_task_that_kills_every_worker_is_an_error_not_a_hang(address):
    from voxtrace.cluster import on_cluster

    with on_cluster(address), pytest.raises(VoxtraceError, match="lost a task"):
        list(batch.each(lambda status: status and os._exit(status), [0, 0, 1], "Crashing"))


@pytest.fixture
def own_cluster(monkeypatch):
    """A scheduler with no worker yet, and little patience."""
    monkeypatch.setattr("voxtrace.cluster._SILENT_SECONDS", 0.1)
    monkeypatch.setattr("voxtrace.cluster._WAIT_SECONDS", 2)
    with local_cluster(n_workers=0) as cluster:
        yield cluster


def test_no_worker_gets_a_notice_and_then_an_error(own_cluster, cli, manifest, caplog):
    result = cli("analyze", manifest, "--scheduler", own_cluster.scheduler_address)
    assert "waiting for a worker, as the scheduler has none; giving up after 2 s" in caplog.text
    assert result.exit_code == 1
    assert "no worker joined in 2 s" in result.stderr


@pytest.mark.parametrize(
    ("leave", "cause"),
    [(lambda cluster: cluster.scale(0), "no worker joined"), (lambda c: c.close(), "gone|lost")],
    ids=["workers", "scheduler"],
)
def test_a_cluster_that_leaves_in_mid_run_is_an_error(own_cluster, leave, cause):
    from voxtrace.cluster import on_cluster

    own_cluster.scale(1)
    own_cluster.wait_for_workers(1)
    with on_cluster(own_cluster.scheduler_address):
        results = batch.each_or_error(time.sleep, [0.05] * 1000, "Sleeping")
        next(results)
        leave(own_cluster)
        with pytest.raises(VoxtraceError, match=cause):
            list(results)
