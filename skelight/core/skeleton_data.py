"""A skeleton's fields. `skelight.Skeleton` adds the methods that measure, draw and save them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from skelight.core.body import Body
from skelight.core.stand import Stand
from skelight.core.survey import Survey
from skelight.errors import SkelightError


@dataclass(eq=False)
class SkeletonData:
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
        unit: of its lengths, such as `m` or `mm`; None where the scan's unit is not known.
        warnings: reasons not to trust this result, in plain sentences. Usually there are none.
        stand: the terrain, crowns and fit residuals of a curve skeleton of trees.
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
    unit: str | None = None
    warnings: list[str] = field(default_factory=list)
    stand: Stand | None = None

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

    @property
    def up(self) -> str | None:
        """The axis that points up, if its kind has one."""
        known = self.survey or self.body
        return known.up if known else None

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
