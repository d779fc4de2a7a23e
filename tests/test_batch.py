import os

import joblib
import pytest
from threadpoolctl import threadpool_limits

from voxtrace import InputError, batch


@pytest.fixture(autouse=True)
def three_threads():
    with threadpool_limits(3, user_api="voxtrace"):
        yield


@pytest.mark.parametrize("count", [0, 2, 3, 95, 96, 97, 1001])
def test_every_item_gives_its_result_or_its_error_in_order(count):
    def square(number):
        if number % 7 == 0:
            raise InputError(f"no {number}")
        return number**2

    assert list(batch.each(str, range(count), "Names")) == [f"{n}" for n in range(count)]
    results = batch.each_or_error(square, range(count), "Squares")
    assert list(map(str, results)) == [str(n * n) if n % 7 else f"no {n}" for n in range(count)]


def test_work_does_not_run_far_ahead_of_its_reader():
    started = []

    def submit(task):
        started.extend(results := task())
        return lambda: results

    for position in batch.in_order(submit, int, range(10_000), workers=2, max_task_items=8):
        assert len(started) - position <= 128


def test_a_chosen_joblib_backend_takes_all_but_local_work():
    with joblib.parallel_config("loky", n_jobs=2):
        spread = set(batch.each(lambda _: os.getpid(), range(4), ""))
        local = set(batch.each(lambda _: os.getpid(), range(4), "", local=True))
    assert local == {os.getpid()}
    assert not local & spread
