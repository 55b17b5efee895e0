"""`skelight compare`: a matrix of similarities, its heat map, and the nearest neighbours."""

import argparse
import sys
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from skelight.cli.options import check_top
from skelight.cli.outputs import refuse_to_lose, sources_of
from skelight.errors import SkelightError, error_context
from skelight.export.tables import write_table
from skelight.kernel.similarity import descriptors, kernel
from skelight.runtime.file_names import printable
from skelight.viz.heat_map import write_heat_map

_FILES = ("similarity.csv", "neighbours.csv", "similarity.png")
_MOST_PAIRS = 25_000_000
_PRINTED = 10
_CORNER = "similarity of"


def run(options: argparse.Namespace) -> bool:
    """Whether every input could be read. A bad file does not stop the others."""
    check_top(options.top)
    asked, against = (
        list(sources_of(options.inputs)),
        list(sources_of(options.against or options.inputs)),
    )
    if len(asked) * len(against) > _MOST_PAIRS:
        raise SkelightError(f"the limit is {_MOST_PAIRS:,} pairs; query fewer shapes at a time")
    matrix_file, neighbours_file, picture = targets = [options.out / name for name in _FILES]
    refuse_to_lose(targets, [*asked, *against])
    files = list(dict.fromkeys([*asked, *against]))
    known: dict[Path, np.ndarray] = {}
    for described, file in zip(
        tqdm(descriptors(files), total=len(files), unit="file", disable=None), files, strict=True
    ):
        if isinstance(described, SkelightError):
            tqdm.write(f"skelight: {described}", sys.stderr)
        else:
            known[file] = described
    queries, references = ([file for file in side if file in known] for side in (asked, against))
    if not (queries and references):
        raise SkelightError("nothing is left to compare")
    first, second = (np.array([known[file] for file in side]) for side in (queries, references))
    matrix = kernel(first, second, options.rigid)
    names, others = ([str(file) for file in side] for side in (queries, references))
    neighbours = _neighbours(matrix, queries, references, options.top)
    with error_context(options.out):
        rows = (
            {_CORNER: name} | dict(zip(others, row.tolist(), strict=True))
            for name, row in zip(names, matrix, strict=True)
        )
        write_table(rows, matrix_file, [_CORNER, *others])
        write_table(neighbours, neighbours_file, ["shape", "rank", "neighbour", "similarity"])
        write_heat_map(matrix, names, others, picture)
    for row in [row for row in neighbours if row["rank"] == 1][:_PRINTED]:
        line = "{shape}: nearest is {neighbour} ({similarity:.3f})".format(**row)
        print(printable(line))
    print(f"{len(queries)} x {len(references)} -> {options.out}: {', '.join(_FILES)}")
    return len(known) == len(files)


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
