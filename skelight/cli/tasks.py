"""Running a command's task on each of its files."""

import argparse
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path

from tqdm import tqdm

from skelight.cli.terminal import complain, shortened
from skelight.errors import SkelightError
from skelight.runtime.cores import cores
from skelight.runtime.workers import Workers

_JOBS_PER_GPU = 4  # each process holds its own context there, of about half a gigabyte


def workers_of(options: argparse.Namespace) -> Workers:
    """From `--jobs` and `--scheduler`. A `--device` that this machine lacks is an error."""
    jobs = options.jobs
    if (device := getattr(options, "device", "cpu")) != "cpu" and options.scheduler is None:
        from skelight.runtime.devices import device_named  # `compare` does without torch

        device_named(device)
        jobs = min(cores(), _JOBS_PER_GPU) if jobs is None else jobs
    return Workers(jobs, options.scheduler)


def each_file[T, R](
    workers: Workers, task: Callable[[T], R], items: Mapping[Path, T]
) -> Generator[tuple[Path, R | SkelightError]]:
    """Each file with the result of its item, as they finish, under a progress bar.

    A failure is printed with the file's name, and comes back as an error with the cause alone.
    """
    files = defaultdict(list)  # `compare` may be given one file in two spellings
    for file, item in items.items():
        files[item].append(file)
    hidden = None if len(files) > 1 else True
    with closing(workers.map(task, list(files))) as finished:
        for item, result in tqdm(finished, total=len(files), unit="file", disable=hidden):
            for file in files[item]:
                yield file, _reported(file, result) if isinstance(result, SkelightError) else result


def in_order[R](
    finished: Iterator[tuple[Path, R]], files: Iterable[Path]
) -> Iterator[tuple[Path, R]]:
    """The same pairs in the order of `files`, each as soon as all before it have finished."""
    ready: dict[Path, R] = {}
    for file in files:
        while file not in ready:
            ready.update([next(finished)])
        yield file, ready.pop(file)
    yield from finished  # which is empty, but lets the progress bar end


def _reported(file: Path, error: SkelightError) -> SkelightError:
    cause = shortened(str(error).removeprefix(f"{file.absolute()}: "))
    complain(f"{file}: {cause}")
    return SkelightError(cause)
