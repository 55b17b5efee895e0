"""`skelight classify`: each input's likeliest classes."""

import argparse
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from skelight.classification import Classifier
from skelight.cli.inputs import find_inputs
from skelight.cli.options import check_top
from skelight.cli.reporting import writing_with_problems
from skelight.cli.tasks import each_file, in_order, workers_of
from skelight.cli.terminal import say
from skelight.errors import SkelightError
from skelight.export.tables import write_table
from skelight.geometry.up import nearest_axis
from skelight.io.columns import ColumnRequest
from skelight.io.sources import opened
from skelight.results.reports import Report
from skelight.runtime.workers import loaded_once

_COLUMNS = ("shape", "rank", "class", "probability")
_ALONG_AXIS = np.cos(np.radians(10))

type Ranking = list[tuple[str, float]]


@dataclass(frozen=True)
class ClassifyTask:
    """What a worker does with one file. `model` holds the arguments of `Classifier`."""

    model: tuple[Path | None, str | None, str]
    up: str | None
    columns: str | None
    top: int

    def __call__(self, file: Path) -> tuple[Ranking, str]:
        """The likeliest classes, and the line that tells them."""
        classifier = loaded_once(Classifier, *self.model)
        with opened(file, self.columns) as cloud:
            evidence = classifier.evidence(cloud, self.up)
        best = classifier.model.ranked(evidence)[: self.top]
        line = ", ".join(f"{label} {100 * probability:.1f} %" for label, probability in best)
        notes = []
        if (found := evidence.points) and not self.up:
            notes.append(f"taking {_direction_name(found.up)} as up")
        if found and found.has_floor:
            notes.append("leaving out its floor")
        return best, line + (f" ({', and '.join(notes)})" if notes else "")


def run(options: argparse.Namespace) -> bool:
    """Whether every input could be read. A bad file does not stop the others."""
    workers, inputs, task = workers_of(options), find_inputs(options.inputs), _task_of(options)
    report = None
    if out := options.out:
        names = [out.name, f"{out.stem}.problems.csv"]
        (report := Report(out.parent, names, inputs.scans, options.force)).check()
    inputs.name_the_skipped()
    rankings: dict[Path, Ranking] = {}
    failures: dict[Path, SkelightError] = {}
    with closing(each_file(workers, task, {f: f.absolute() for f in inputs.scans})) as finished:
        for file, result in in_order(finished, inputs.scans):
            if isinstance(result, SkelightError):
                failures[file] = result
            else:
                rankings[file], line = result
                say(f"{file}: {line}")
    if report:
        rows = (
            dict(zip(_COLUMNS, (str(file), rank, *pair), strict=True))
            for file, ranking in rankings.items()
            for rank, pair in enumerate(ranking, 1)
        )
        with writing_with_problems(report, inputs, failures) as drafts:
            write_table(rows, drafts / out.name, _COLUMNS)
    if len(inputs.scans) + len(inputs.others) > 1:
        say(inputs.tally(len(failures)) + (f" -> {out}" if out else ""))
    return not failures


def _direction_name(direction: np.ndarray) -> str:
    if np.abs(direction).max() > _ALONG_AXIS:
        return nearest_axis(direction)
    return "[{:.2f}, {:.2f}, {:.2f}]".format(*direction)


def _task_of(options: argparse.Namespace) -> ClassifyTask:
    """Check the options before any work is done."""
    check_top(options.top)
    ColumnRequest.of(options.columns)
    model = (options.weights and options.weights.absolute(), options.encoder)
    loaded_once(Classifier, *model, "cpu")
    return ClassifyTask((*model, options.device), options.up, options.columns, options.top)
