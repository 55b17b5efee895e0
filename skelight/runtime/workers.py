"""One task on many items: in this process, in a pool of processes, or on a Dask cluster."""

import logging
import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any

from skelight.errors import SkelightError
from skelight.runtime.caches import stamp_of
from skelight.runtime.cores import cores

_KILLED = "its process was killed, perhaps for want of memory"
_loading = Lock()


@dataclass(frozen=True)
class Workers:
    """Where tasks run.

    Attributes:
        jobs: the number of processes on this machine; by default one per core.
        scheduler: the address of a Dask scheduler, whose workers are used instead.
    """

    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise SkelightError(f"--jobs must be 1 or more, not {self.jobs}")

    def map[T, R](
        self, task: Callable[[T], R], items: Sequence[T]
    ) -> Generator[tuple[T, R | SkelightError]]:
        """Each item with its result or its error, in the order in which they finish.

        The task and the items are pickled, so paths in them should be absolute. A task that
        raises, or that kills its worker, costs only its own item.
        """
        if self.scheduler is None and self._processes(len(items)) <= 1:
            yield from ((item, _attempt(task, item)) for item in items)
            return
        waiting, suspects = deque(items), list[T]()
        while waiting:
            yield from self._until_broken(task, waiting, suspects)
        # A dying worker takes other items down with it. Alone, only the one at fault fails.
        for item in suspects:
            died: list[T] = []
            yield from self._until_broken(task, deque([item]), died)
            if died:
                yield item, SkelightError(_KILLED)

    def _processes(self, items: int) -> int:
        return min(self.jobs or cores(), items)

    def _until_broken[T, R](
        self, task: Callable[[T], R], waiting: deque[T], suspects: list[T]
    ) -> Iterator[tuple[T, R | SkelightError]]:
        """Take items from `waiting`. Those that were lost with a worker go to `suspects`."""
        running: dict[Future[R | SkelightError], T] = {}
        finished: SimpleQueue[Future[R | SkelightError]] = SimpleQueue()
        if self.scheduler is None:
            # A broken pool loses all that it holds, so it gets only one spare item at a time.
            processes = self._processes(len(waiting))
            opened, most = _local_pool(processes, task), processes + 1
        else:
            opened, most = _cluster(self.scheduler), len(waiting)
        with opened as (executor, death):
            while True:
                while waiting and len(running) < most:
                    try:
                        future = executor.submit(_attempt, task, waiting[0])
                    except BrokenExecutor:
                        break
                    running[future] = waiting.popleft()
                    future.add_done_callback(finished.put)
                if not running:
                    return
                item = running.pop(future := finished.get())
                try:
                    result = future.result()
                except death:
                    suspects.append(item)
                except CancelledError as error:
                    raise SkelightError(f"the scheduler {self.scheduler} was lost") from error
                except Exception as error:  # such as a worker without skelight
                    raise SkelightError(f"the workers could not run a task: {error!r}") from error
                else:
                    yield item, result


def loaded_once[M](load: Callable[..., M], *arguments: Hashable) -> M:
    """`load(*arguments)`, kept for this process's later tasks until a file among them changes."""
    stamps = tuple(stamp_of(file) for file in arguments if isinstance(file, Path) and file.exists())
    with _loading:
        return _loaded(load, arguments, stamps)


@lru_cache(maxsize=4)
def _loaded(load: Callable[..., Any], arguments: tuple[Hashable, ...], stamps: Hashable) -> Any:
    return load(*arguments)


def _attempt[T, R](task: Callable[[T], R], item: T) -> R | SkelightError:
    try:
        return task(item)
    except SkelightError as error:
        return SkelightError(str(error))  # without its traceback, which would hold the scan
    except Exception as error:  # a fault of ours must not cost the rest of the batch
        return SkelightError(f"failed with {error!r}")


@contextmanager
def _local_pool(processes: int, task: object) -> Iterator[tuple[Executor, type[Exception]]]:
    """An executor, and the error by which it reports a worker's death."""
    multiprocessing.set_forkserver_preload([task.__module__])  # imported once, for all workers
    pool = ProcessPoolExecutor(processes, initializer=_start_worker)
    try:
        yield pool, BrokenExecutor
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, type[Exception]]]:
    """Likewise. Closing the client cancels the tasks that have not started."""
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise SkelightError("--scheduler needs Dask: pip install 'skelight[dask]'") from error
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SkelightError(f"cannot reach the Dask scheduler {address}: {error}") from error
    with client:
        if not client.nthreads():
            logging.getLogger(__name__).warning("skelight: waiting for a worker at %s", address)
        yield client.get_executor(pure=False), KilledWorker


def _start_worker() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C, the items under way are finished
    Thread(target=_follow_parent, daemon=True).start()


def _follow_parent() -> None:
    """A worker would otherwise wait forever after its parent is killed."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
