"""The points of many LAS tiles, sorted into the square cells of one grid on disk."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from skelight.errors import SkelightError, error_context, unreadable_as
from skelight.forest.columns import height_order
from skelight.forest.plot import SET_ASIDE
from skelight.forest.terrain import canopy_height
from skelight.io.las import georeference, point_chunks
from skelight.io.limits import require_rows
from skelight.io.precision import require_measurable
from skelight.runtime.atomic import atomic_write

_POINTS_PER_CELL = 30_000  # fewer would mean more files, and more would round margins up
_WIDEST_CELL = 1 / 6  # of a tile's height
_SAMPLE = 50_000  # points of each tile, to measure its canopy


@dataclass(frozen=True)
class TileStore:
    """Cell (i, j) begins at `origin + cell * (i, j)`, and is a folder of offsets from there.

    Attributes:
        folder: on a disk that every worker sees.
        origin: x, y and z.
        unit: of the tiles, if they have one; as for `crs`.
    """

    folder: Path
    origin: tuple[float, float, float]
    cell: float
    unit: str | None
    crs: str | None

    def add(self, numbered: tuple[int, Path]) -> dict[str, Any]:
        """Sort a tile into the cells, unless that was done.

        Returns its `canopy` height, and its `cells` as rows of i, j and a count of points.
        """
        import laspy

        number, file = numbered
        if (receipt := self.folder / f"tile-{number}.json").exists():
            return json.loads(receipt.read_bytes())
        cells, sample, total = [], [np.empty((0, 3))], 0
        with error_context(file), unreadable_as("LAS"), laspy.open(file) as reader:
            for chunk, (records, points, kept) in enumerate(point_chunks(reader)):
                total += len(points)
                points = points[kept & ~np.isin(records.classification, [*SET_ASIDE])] - self.origin
                sample.append(points[:: reader.header.point_count // _SAMPLE + 1].copy())
                cells += self._write(points, f"{number}-{chunk}.npy") if len(points) else []
            require_rows("points", reader.header.point_count, total)
        points = np.vstack(sample)
        canopy = canopy_height(points[height_order(points)]) if len(points) else 0.0
        with atomic_write(receipt) as draft:
            draft.write_text(json.dumps(found := {"canopy": canopy, "cells": cells}))
        return found

    def points(self, first: np.ndarray, end: np.ndarray) -> np.ndarray:
        """(N, 3) of the cells from `first` (2,) up to `end` (2,), in the tiles' own frame."""
        parts = [np.empty((0, 3))]
        for i, j in first + np.indices(tuple(end - first)).reshape(2, -1).T:
            corner = self.origin + self.cell * np.array([i, j, 0])
            parts += [np.load(file) + corner for file in sorted(self._cell(i, j).glob("*.npy"))]
        return np.vstack(parts)

    @property
    def cells(self) -> Path:
        """The folder of all the cells."""
        return self.folder / "cells"

    def _cell(self, i: int, j: int) -> Path:
        return self.cells / f"{i}_{j}"

    def _write(self, points: np.ndarray, name: str) -> list[list[int]]:
        places = np.floor(points[:, :2] / self.cell).astype(np.int64)
        i, j = (places - places.min(axis=0)).T
        keys = i * (j.max() + 1) + j
        order = np.argsort(keys.astype(np.min_scalar_type(keys.max())), kind="stable")
        written = []
        for rows in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
            place = places[rows[0]].tolist()
            (folder := self._cell(*place)).mkdir(parents=True, exist_ok=True)
            np.save(folder / name, (points[rows] - self.cell * np.array([*place, 0])).astype("f4"))
            written.append([*place, len(rows)])
        return written


def open_store(files: Sequence[Path], folder: Path) -> TileStore:
    """A store that suits the tiles' headers, which must agree on the CRS."""
    import laspy

    lows, spans, counts, references = [], [], [], {}
    for file in files:
        with error_context(file), unreadable_as("LAS"), laspy.open(file) as reader:
            if (header := reader.header).point_count:
                first = next(point_chunks(reader, 10_000))[1]
                reference = georeference(header, first[0])
                if reference[0] is None:
                    require_measurable(np.vstack([first, header.mins, header.maxs]))
                references[reference] = file
                lows.append(header.mins)
                spans.append(header.maxs - header.mins)
                counts.append(header.point_count)
    if not references:
        raise SkelightError("the tiles hold no points")
    if len(references) > 1:
        a, b, *_ = references.values()
        raise SkelightError(f"{a} and {b} differ in their coordinate reference systems")
    widths, depths, heights = np.transpose(spans)
    area = min(widths @ depths, np.ptp([*lows, *np.add(lows, spans)], axis=0)[:2].prod())
    cell = min(_WIDEST_CELL * np.median(heights), np.sqrt(_POINTS_PER_CELL * area / sum(counts)))
    if not cell > 0:
        raise SkelightError("by their headers, the tiles have no extent")
    x, y, z = np.min(lows, axis=0).tolist()
    return TileStore(folder, (x, y, z), float(cell), *next(iter(references)))
