"""The result type."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from skelight.cloud import Cloud
from skelight.errors import SkelightError


@dataclass(eq=False)
class Skeleton:
    """Spheres joined by edges and triangles.

    Attributes:
        nodes: (M, 3) float64 centres.
        radii: (M,) float64.
        edges: (E, 2) node indices. The sides of every face are among them.
        faces: (F, 3) node indices, where the shape is a sheet.
        names: a name per node, or None.
        provenance: how it was made: weights, settings and package version.
    """

    nodes: np.ndarray
    radii: np.ndarray
    edges: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int64))
    faces: np.ndarray = field(default_factory=lambda: np.empty((0, 3), np.int64))
    kind: str = "medial"
    names: list[str] | None = None
    provenance: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.nodes = np.asarray(self.nodes, np.float64).reshape(-1, 3)
        self.radii = np.asarray(self.radii, np.float64).reshape(-1)
        self.edges = np.asarray(self.edges, np.int64).reshape(-1, 2)
        self.faces = np.asarray(self.faces, np.int64).reshape(-1, 3)
        if len(self.radii) != len(self.nodes):
            raise SkelightError(f"{len(self.nodes)} nodes have {len(self.radii)} radii")
        for links in (self.edges, self.faces):
            if links.size and (links.min() < 0 or links.max() >= len(self.nodes)):
                raise SkelightError("an edge or a face uses a node that does not exist")

    @property
    def balls(self) -> np.ndarray:
        """(M, 4) rows of centre and radius."""
        return np.column_stack([self.nodes, self.radii])

    def save(self, path: str | PathLike[str], cloud: Cloud | None = None, up: str = "z") -> None:
        """Write the format that the suffix names. A picture also shows `cloud`, `up` upwards."""
        from skelight.io import write  # the writers import this module

        write(self, Path(path), cloud, up)

    @staticmethod
    def load(path: str | PathLike[str]) -> "Skeleton":
        """Read a skeleton's JSON file."""
        from skelight.io.skeleton_json import read_skeleton

        return read_skeleton(Path(path))
