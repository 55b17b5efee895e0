"""Running a command's task on each of its files."""

import argparse
from collections.abc import Callable, Generator, Mapping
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
    files = {item: file for file, item in items.items()}
    hidden = None if len(files) > 1 else True
    with closing(workers.map(task, list(files))) as finished:
        for item, result in tqdm(finished, total=len(files), unit="file", disable=hidden):
            file = files[item]
            if isinstance(result, SkelightError):
                result = SkelightError(shortened(str(result).removeprefix(f"{file.absolute()}: ")))
                complain(f"{file}: {result}")
            yield file, result
