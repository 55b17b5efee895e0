"""The input type: points, with triangles if they came from a mesh."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from skelight.core.units import metres_per
from skelight.errors import SkelightError


@dataclass
class Cloud:
    """Points in their own frame and units. Rows that are not finite are dropped.

    Attributes:
        points: (N, 3) float64.
        faces: (F, 3) indices into `points`, or None for a plain cloud.
        attributes: arrays with one row per point, such as LAS classes or a column of labels.
        scene: the `trimesh.Scene` that a mesh was read from, with its materials.
        up: the axis that its format takes to point up.
        path: the file that it was read from.
        unit: of its coordinates, such as `m` or `mm`, if the file or the user gave one.
        crs: its coordinate reference system as WKT, if the file has one.
    """

    points: np.ndarray
    faces: np.ndarray | None = None
    attributes: dict[str, np.ndarray] = field(default_factory=dict)
    scene: Any = None
    up: str = "z"
    path: Path | None = None
    unit: str | None = None
    crs: str | None = None
    _kept: np.ndarray | None = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        points = np.asarray(self.points)
        if points.size == 0:
            raise SkelightError("there are no points")
        if points.ndim != 2 or points.shape[1] != 3 or points.dtype.kind not in "fiu":
            raise SkelightError(
                f"expected numbers in rows of x, y, z, but got {points.dtype} {points.shape}"
            )
        self.points = points.astype(np.float64, copy=False)
        self.faces = _checked_faces(self.faces, len(points))
        given, self.attributes = self.attributes, {}
        for name, values in given.items():
            self.attach(name, values)
        if not np.isfinite(np.einsum("ij->", self.points)):  # one quick pass, and no BLAS threads
            self.keep(np.isfinite(self.points).all(axis=1), "no point has finite coordinates")

    @property
    def metres(self) -> float | None:
        """The length of one unit in metres, or None if the unit is not known."""
        return metres_per(self.unit)

    @property
    def rows(self) -> np.ndarray:
        """(N,) each point's row or record in the input, from 0, where dropped ones count too."""
        return np.arange(len(self.points)) if self._kept is None else np.flatnonzero(self._kept)

    def attach(self, name: str, values: np.ndarray) -> None:
        """Add an attribute that has a row for each row of the input, dropped ones included."""
        rows = len(self.points if self._kept is None else self._kept)
        if len(values) != rows:
            raise SkelightError(f"there are {len(values)} {name} for {rows} points")
        self.attributes[name] = values if self._kept is None else values[self._kept]

    def keep(self, kept: np.ndarray, if_none: str) -> None:
        """Drop the points that `kept` (N,) does not mark. If none is left, `if_none` is why."""
        if not kept.any():
            raise SkelightError(if_none)
        if kept.all():
            return
        of_input = np.ones(len(kept), bool) if self._kept is None else self._kept.copy()
        of_input[self.rows] = kept
        self.points, self._kept = self.points[kept], of_input
        self.attributes = {name: values[kept] for name, values in self.attributes.items()}
        if self.faces is not None:
            whole = self.faces[kept[self.faces].all(axis=1)]
            self.faces = (np.cumsum(kept) - 1)[whole] if len(whole) else None


def _checked_faces(faces: np.ndarray | None, vertices: int) -> np.ndarray | None:
    if faces is None or len(faces) == 0:
        return None
    faces = np.asarray(faces, dtype=np.int64)
    if faces.ndim != 2 or faces.shape[1] != 3:
        raise SkelightError(f"expected triangles, but the faces have the shape {faces.shape}")
    if faces.view(np.uint64).max() >= vertices:  # which makes a negative index huge
        raise SkelightError(f"a face uses a vertex outside the {vertices} that exist")
    return faces
