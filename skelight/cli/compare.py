"""`skelight compare`: a matrix of similarities, its heat map, and the nearest neighbours."""

import argparse
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from skelight.cli.inputs import find_inputs
from skelight.cli.options import check_top
from skelight.cli.reporting import writing_with_problems
from skelight.cli.tasks import each_file, workers_of
from skelight.cli.terminal import say
from skelight.core.marks import MATRIX_CORNER
from skelight.core.units import metres_per
from skelight.errors import SkelightError
from skelight.export.tables import write_table
from skelight.io.columns import ColumnRequest
from skelight.kernel.descriptor_cache import Describer, descriptor_cache
from skelight.kernel.similarity import kernel
from skelight.results.reports import Report
from skelight.runtime.workers import Workers
from skelight.viz.heat_map import write_heat_map

_FILES = _MATRIX, _NEIGHBOURS, _PICTURE = ("similarity.csv", "neighbours.csv", "similarity.png")
_MOST_PAIRS = 25_000_000
_PRINTED = 10


def run(options: argparse.Namespace) -> bool:
    """Whether every input could be read. A bad file does not stop the others."""
    check_top(options.top)
    ColumnRequest.of(options.columns)
    workers, asked = workers_of(options), find_inputs(options.inputs)
    against = find_inputs(options.against) if options.against else asked
    if len(asked.scans) * len(against.scans) > _MOST_PAIRS:
        raise SkelightError(f"the limit is {_MOST_PAIRS:,} pairs; query fewer shapes at a time")
    inputs = asked | against
    report = Report(options.out, [*_FILES, "problems.csv"], inputs.scans, options.force)
    report.check()
    inputs.name_the_skipped()
    describe = Describer(options.columns, metres_per(options.unit) or 1.0)
    known, failures = _describe_all(workers, describe, list(inputs.scans))
    queries, references = ([f for f in side.scans if f in known] for side in (asked, against))
    if not (queries and references):
        raise SkelightError("nothing is left to compare")
    first, second = (np.array([known[file] for file in side]) for side in (queries, references))
    matrix = kernel(first, second, options.rigid)
    names, others = ([str(file) for file in side] for side in (queries, references))
    neighbours = _neighbours(matrix, queries, references, options.top)
    with writing_with_problems(report, inputs, failures) as drafts:
        rows = (
            {MATRIX_CORNER: name} | dict(zip(others, row.tolist(), strict=True))
            for name, row in zip(names, matrix, strict=True)
        )
        write_table(rows, drafts / _MATRIX, [MATRIX_CORNER, *others])
        write_table(neighbours, drafts / _NEIGHBOURS, ["shape", "rank", "neighbour", "similarity"])
        write_heat_map(matrix, names, others, drafts / _PICTURE)
    for row in [row for row in neighbours if row["rank"] == 1][:_PRINTED]:
        say("{shape}: nearest is {neighbour} ({similarity:.3f})".format(**row))
    say(inputs.tally(len(failures)))
    say(f"{len(queries)} x {len(references)} -> {options.out}: {', '.join(_FILES)}")
    return not failures


def _describe_all(
    workers: Workers, describe: Describer, files: list[Path]
) -> tuple[dict[Path, np.ndarray], dict[Path, SkelightError]]:
    """The descriptors, and the failures. Only this process opens the cache."""
    failures = {}
    with descriptor_cache() as cache:
        keys = {file: describe.key(file) for file in files}
        known = {file: found for file in files if (found := cache.get(keys[file])) is not None}
        missing = {file: file.absolute() for file in files if file not in known}
        with closing(each_file(workers, describe, missing)) as finished:
            for file, result in finished:
                if isinstance(result, SkelightError):
                    failures[file] = result
                else:
                    known[file] = result
                    cache.put(keys[file], result)
    return known, failures


def _neighbours(
    matrix: np.ndarray, queries: list[Path], references: list[Path], top: int
) -> list[dict[str, Any]]:
    """No file is its own neighbour."""
    rows: list[dict[str, Any]] = []
    for query, values in zip(queries, matrix, strict=True):
        nearest = np.argsort(-values, kind="stable")[: top + 1].tolist()
        others = [n for n in nearest if not references[n].samefile(query)][:top]
        rows += [
            {
                "shape": str(query),
                "rank": rank,
                "neighbour": str(references[n]),
                "similarity": float(values[n]),
            }
            for rank, n in enumerate(others, 1)
        ]
    return rows
