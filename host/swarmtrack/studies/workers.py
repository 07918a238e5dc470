"""Runs tasks in this process, on this machine's cores or on a Dask cluster, and outlives any that fails."""

import functools
import itertools
import queue
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from ..errors import InputError

Task = TypeVar("Task")
Outcomes = Generator[tuple[Task, str | Exception], None, None]

# Runs are the unit of parallel work; threads inside numpy would only fight for the cores.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_IDLE_S = 10  # after this a worker leaves, also one whose sweep was killed
# A Dask task costs its scheduler some milliseconds, so the runs of a large sweep travel in batches.
_MOST_IN_A_BATCH = 64
_LEAST_BATCHES_A_THREAD = 16


def in_process(work: Callable[[Task], str], tasks: Iterable[Task]) -> Outcomes[Task]:
    for task in tasks:
        try:
            outcome: str | Exception = work(task)
        except Exception as error:  # noqa: BLE001 (reported with its run)
            outcome = error
        yield task, outcome


@functools.cache
def _pool(jobs: int) -> Any:
    """Kept from sweep to sweep. It is not loky's shared pool, which the caller's own joblib may need."""
    from joblib.externals.loky import ProcessPoolExecutor

    return ProcessPoolExecutor(jobs, timeout=_IDLE_S, env=_ONE_THREAD)


def on_cores(work: Callable[[Task], str], tasks: Iterable[Task], jobs: int) -> Outcomes[Task]:
    def submit(task: Task) -> Any:
        try:
            return _pool(jobs).submit(work, task)
        except BrokenExecutor:  # a worker has died
            _pool.cache_clear()
            return _pool(jobs).submit(work, task)

    suspects = []
    try:
        for task, outcome in _as_completed(submit, iter(tasks), 2 * jobs):
            if isinstance(outcome, BrokenExecutor):
                suspects.append(task)
            else:
                yield task, outcome
        # A dying worker takes all the tasks in hand with it; only alone does the culprit show.
        for task, outcome in _as_completed(submit, iter(suspects), 1):
            yield task, _died() if isinstance(outcome, BrokenExecutor) else outcome
    except BaseException:
        _pool(jobs).shutdown(kill_workers=True)
        _pool.cache_clear()
        raise


def on_dask(work: Callable[[Task], str], tasks: Sequence[Task], address: str) -> Outcomes[Task]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("--dask needs the dask extra: pip install '.[dask]' in the checkout") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--dask {address}: no scheduler answers there ({error})") from None
    with client:
        threads = max(1, sum(client.nthreads().values()))
        # Deep enough for a cluster that is still growing, yet the scheduler never holds the whole sweep.
        window = max(1000, 4 * threads)
        size = max(1, min(_MOST_IN_A_BATCH, len(tasks) // (_LEAST_BATCHES_A_THREAD * threads)))
        batches = (tasks[start : start + size] for start in range(0, len(tasks), size))
        suspects: list[Task] = []
        send = functools.partial(client.submit, _each, work, pure=False)
        for batch, outcomes in _as_completed(lambda batch: send(_Opaque(batch)), batches, window):
            if isinstance(outcomes, BaseException):
                suspects += batch
            else:
                yield from zip(batch, outcomes, strict=True)
        send_alone = functools.partial(client.submit, work, pure=False)
        for task, outcome in _as_completed(send_alone, iter(suspects), window):
            yield task, _died() if isinstance(outcome, KilledWorker) else outcome


@dataclass
class _Opaque:
    """Dask would search a bare list, item by item, for parts of its graph."""

    tasks: Sequence[Any]


def _each(work: Callable[[Any], str], batch: _Opaque) -> list[str | Exception]:
    return [outcome for _, outcome in in_process(work, batch.tasks)]


def _died() -> Exception:
    return RuntimeError("the run's process died, perhaps for lack of memory")


def _as_completed(
    submit: Callable[[Task], Any], tasks: Iterator[Task], window: int
) -> Iterator[tuple[Task, Any]]:
    """Each task's outcome as it comes, with at most `window` futures in hand."""
    done: queue.SimpleQueue[Any] = queue.SimpleQueue()
    in_hand: dict[Any, Task] = {}
    while True:
        for task in itertools.islice(tasks, window - len(in_hand)):
            future = submit(task)
            in_hand[future] = task
            future.add_done_callback(done.put)
        if not in_hand:
            return
        future = done.get()
        yield in_hand.pop(future), future.exception() or future.result()
