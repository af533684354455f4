import itertools
import os
import sys

import pytest

from medgraft import MedgraftError
from medgraft.jobs import ordered_map


def with_process(number):
    return number, os.getpid()


def dying(number):
    if number == 150:
        os._exit(1)


@pytest.fixture(autouse=True)
def importable_here(monkeypatch, request):
    """Workers get a function by the name of its module."""
    monkeypatch.setitem(sys.modules, __name__, request.module)


@pytest.mark.parametrize("size", [0, 1, 95, 96, 97, 500])
def test_results_keep_the_input_order(size):
    assert list(ordered_map(str, range(size), workers=2)) == [str(number) for number in range(size)]


def test_only_a_long_input_goes_to_workers():
    assert {pid for _, pid in ordered_map(with_process, range(20), workers=2)} == {os.getpid()}
    assert {pid for _, pid in ordered_map(with_process, range(500), workers=2)} - {os.getpid()}


def test_an_endless_input_is_read_only_a_little_ahead():
    source = itertools.count()
    results = ordered_map(str, source, workers=2, batch=4)
    assert list(itertools.islice(results, 50))[-1] == "49"
    results.close()
    assert next(source) < 100


def test_an_error_in_a_worker_reaches_the_caller():
    with pytest.raises(ValueError, match="invalid literal"):
        list(ordered_map(int, ["1"] * 200 + ["x"], workers=2))


def test_a_dead_worker_is_one_sentence():
    with pytest.raises(MedgraftError, match="worker process stopped"):
        list(ordered_map(dying, range(300), workers=2))
