"""The result type."""

from dataclasses import dataclass, field
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from skelight.cloud import Cloud
from skelight.curve.survey import Survey
from skelight.errors import SkelightError
from skelight.human.body import Body

if TYPE_CHECKING:
    from skelight.curve.measurements import Measurements
    from skelight.human.rig import Rig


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
        survey: a curve skeleton's roots, branches and point labels.
        body: a human skeleton's rotations, confidences and part labels.
    """

    nodes: np.ndarray
    radii: np.ndarray
    edges: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int64))
    faces: np.ndarray = field(default_factory=lambda: np.empty((0, 3), np.int64))
    kind: str = "medial"
    names: list[str] | None = None
    provenance: dict[str, Any] = field(default_factory=dict)
    survey: Survey | None = None
    body: Body | None = None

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

    def measure(self, diameter_at: float | None = None) -> "Measurements":
        """A curve skeleton's tables: `.summary`, `.branches` and `.cylinders`."""
        from skelight.curve.measurements import Measurements  # it imports this module

        return Measurements(self, diameter_at)

    def rig(
        self,
        bones: str = "mixamo",
        motion: str | PathLike[str] | None = None,
        fps: float | None = None,
    ) -> "Rig":
        """A human skeleton's bones, to `.save` as GLB or BVH. `Rig` explains the arguments."""
        from skelight.human.rig import Rig  # it imports this module

        return Rig(self, bones, motion, fps)

    def save(
        self,
        path: str | PathLike[str],
        cloud: Cloud | None = None,
        up: str | None = None,
        suffix: str | None = None,
    ) -> None:
        """Write the format that `suffix` names; by default, the ending of the file's name.

        A picture or a page also shows `cloud`, `up` upwards. A human skeleton's GLB skins it.
        """
        from skelight.io import write

        write(self, Path(path), cloud, up or self.up or "z", suffix)

    def to_networkx(self) -> Any:
        """A `networkx.Graph`: nodes have `position`, `radius` and any `name`; edges `length`.

        A curve skeleton's edges also have `branch` and `bridged`.
        """
        import networkx

        graph = networkx.Graph(kind=self.kind)
        for node, (*position, radius) in enumerate(self.balls.tolist()):
            named = {"name": self.names[node]} if self.names else {}
            graph.add_node(node, position=tuple(position), radius=radius, **named)
        columns = {"length": np.linalg.norm(np.subtract(*self.nodes[self.edges.T]), axis=1)}
        if self.survey is not None:
            columns |= {"branch": self.survey.branches, "bridged": self.survey.bridged}
        for row, (a, b) in enumerate(self.edges.tolist()):
            graph.add_edge(a, b, **{name: values[row].item() for name, values in columns.items()})
        return graph

    def to_pyg(self) -> Any:
        """A `torch_geometric.data.Data` with `pos`, `radius`, `edge_index` both ways, and `face`.

        Positions stay float64, since float32 would lose half a metre at map coordinates.
        """
        import torch
        from torch_geometric.data import Data

        return Data(
            pos=torch.tensor(self.nodes),
            radius=torch.tensor(self.radii),
            edge_index=torch.tensor(np.vstack([self.edges, self.edges[:, ::-1]]).T).contiguous(),
            face=torch.tensor(self.faces.T).contiguous() if len(self.faces) else None,
        )

    def _repr_html_(self) -> str:
        """How a notebook shows it."""
        from skelight.io.page import page

        source = escape(page(self, None, self.up or "z"))
        style = "width: 100%; height: 560px; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{source}"></iframe>'

    @property
    def up(self) -> str | None:
        """The axis that points up, if its kind has one."""
        known = self.survey or self.body
        return known.up if known else None

    @staticmethod
    def load(path: str | PathLike[str]) -> "Skeleton":
        """Read a skeleton's JSON file."""
        from skelight.io.skeleton_json import read_skeleton

        return read_skeleton(Path(path))
