"""A map over all cores that keeps its input's order and holds only a few batches at a time."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import chain, islice
from typing import Any, TypeVar

from medgraft.base.errors import MedgraftError

Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCHES_PER_WORKER = 3
_work: Callable[[Any], Any]


def available_cores() -> int:
    """The cores that this process may use, which in a container are fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], *, workers: int | None = None, batch: int = 32
) -> Iterator[Result]:
    """`function` of each item, in order. The function must pickle; it is sent to each worker once.

    An input of a few batches is done in this process, as starting workers would cost more than it saves.
    """
    workers = workers or available_cores()
    stream = iter(items)
    head = list(islice(stream, _BATCHES_PER_WORKER * batch))
    if workers == 1 or len(head) < _BATCHES_PER_WORKER * batch:
        yield from map(function, chain(head, stream))
        return
    # What the function loads on first use is then shared with forked workers.
    yield function(head[0])
    stream = chain(head[1:], stream)
    pool = ProcessPoolExecutor(workers, initializer=_start, initargs=(function,))
    pending: deque[Future[list[Any]]] = deque()
    try:
        while chunk := list(islice(stream, batch)):
            pending.append(pool.submit(_run, chunk))
            if len(pending) >= _BATCHES_PER_WORKER * workers:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    except BrokenProcessPool:
        raise MedgraftError(
            "A worker process stopped, for lack of memory or because a script lacks "
            "`if __name__ == '__main__':`; try again with one worker."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(function: Callable[[Any], Any]) -> None:
    global _work
    _work = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle


def _run(chunk: list[Any]) -> list[Any]:
    return [_work(item) for item in chunk]
