"""Running a job over many inputs, a process per core."""

import os
import signal
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import parent_process
from pathlib import Path
from threading import Thread

import torch

from skelight.cli.job import Job, Outcome

_job: Job


def outcomes(job: Job, stems: dict[Path, Path], workers: int) -> Iterator[tuple[Path, Outcome]]:
    """Each source's outcome, as it is finished."""
    if min(workers, len(stems)) == 1:
        yield from ((source, job(source, stem)) for source, stem in stems.items())
        return
    lost: dict[Path, Path] = {}
    yield from _pooled(job, stems, min(workers, len(stems)), lost)
    # One worker's death, as for want of memory, takes down the pool. Alone, only its file fails.
    for source, stem in list(lost.items()):
        del lost[source]
        yield from _pooled(job, {source: stem}, 1, lost)
        if source in lost:
            yield source, Outcome(f"{source}: its process was killed, perhaps for want of memory")


def _pooled(
    job: Job, stems: dict[Path, Path], workers: int, lost: dict[Path, Path]
) -> Iterator[tuple[Path, Outcome]]:
    pool = ProcessPoolExecutor(workers, initializer=_start, initargs=(job,))
    try:
        sources = {pool.submit(_work, source, stem): source for source, stem in stems.items()}
        for future in as_completed(sources):
            source = sources[future]
            if isinstance(future.exception(), BrokenProcessPool):
                lost[source] = stems[source]
            else:
                yield source, future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _start(job: Job) -> None:
    global _job
    _job = job
    torch.set_num_threads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C, the files under way are finished
    Thread(target=_follow_parent, daemon=True).start()


def _follow_parent() -> None:
    """A worker would otherwise wait forever after its parent is killed."""
    parent = parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _work(source: Path, stem: Path) -> Outcome:
    return _job(source, stem)
