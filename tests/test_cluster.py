"""A real Dask cluster of worker processes, on loopback."""

import os
import shutil
from dataclasses import astuple

import numpy as np
import pytest

from voxtrace import VoxtraceError, batch, progress
from voxtrace.io import examples
from voxtrace.models.cache import cached_features
from voxtrace.models.ubm import train_ubm

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def address():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    options["scheduler_kwargs"] = {"allowed_failures": 1, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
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
            if (label, index) == ("EM 2 of 3", 1):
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
