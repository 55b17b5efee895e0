"""From nodes to a finished skeleton: links, pruning, triangles and the fit."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import torch

from skelight.medial import links
from skelight.medial.fitting import fit
from skelight.medial.remeshing import remesh
from skelight.medial.settings import FitSettings, MeshSettings
from skelight.medial.splitting import subdivide
from skelight.medial.votes import BallVotes
from skelight.skeleton import Skeleton

Links = Literal["surface", "priors", "none"]


@dataclass(frozen=True)
class GraphSteps:
    """The steps that turn a network's spheres into a skeleton.

    Attributes:
        links: `surface` joins nodes whose patches of surface touch; `priors` is the paper's
            initial graph. A link network's answer replaces either.
        prune: run Algorithm 1.
        triangles: fill triangles of links, so that sheets become surfaces.
        fit_steps: Gauss-Newton steps that fit the mesh to this one shape. With `surface`
            links, each step of the first half is a round of remeshing.
        fit: the settings of that fit.
        mesh: the settings that turn a ball per point into nodes and `surface` links.
    """

    links: Links
    prune: bool
    triangles: bool
    fit_steps: int
    fit: FitSettings = field(default_factory=FitSettings)
    mesh: MeshSettings = field(default_factory=MeshSettings)

    @classmethod
    def from_record(cls, values: dict[str, Any]) -> GraphSteps:
        """The inverse of `asdict`. Older records lack `fit` and `mesh`, and get the defaults."""
        nested: dict[str, Any] = {
            "fit": FitSettings(**values.get("fit", {})),
            "mesh": MeshSettings(**values.get("mesh", {})),
        }
        return cls(**values | nested)


def connect_and_fit(
    points: np.ndarray,
    coarse: Skeleton,
    steps: GraphSteps,
    votes: BallVotes | None = None,
    adjacency: np.ndarray | None = None,
    count: int = 0,
) -> Skeleton:
    """Link, prune, fill and fit the nodes of `coarse` to `points` (N, 3), as `steps` says.

    `coarse` has the `surface` links, if any. A link network's `adjacency` (M, M) replaces them.
    Edges are split until there are `count` nodes.
    """
    if adjacency is None and steps.links == "priors":
        cloud, centres = torch.from_numpy(points)[None], torch.from_numpy(coarse.nodes)[None]
        adjacency = links.prior_links(cloud, centres)[0].numpy()
    if adjacency is not None:
        coarse = replace(
            coarse, edges=links.edges_of(adjacency), faces=links.triangles_of(adjacency)
        )
    elif steps.links == "none":
        coarse = Skeleton(coarse.nodes, coarse.radii)
    if steps.prune:
        coarse = _prune(coarse)
    if not steps.triangles:
        coarse = Skeleton(coarse.nodes, coarse.radii, coarse.edges)
    if remaining := steps.fit_steps:
        if votes is not None and count and adjacency is None and steps.links == "surface":
            coarse = remesh(points, coarse, votes, count, remaining // 2, steps.fit)
            remaining -= remaining // 2
        coarse = fit(points, coarse, remaining, votes, steps.fit)
    # Nodes that only make up the count come last, or the fit would bend them to noise.
    return subdivide(coarse, count)


def _prune(skeleton: Skeleton) -> Skeleton:
    adjacency = links.adjacency_of(skeleton.edges, len(skeleton.nodes))
    kept = links.prune_by_direction(adjacency, skeleton.nodes)
    whole = kept[skeleton.faces, np.roll(skeleton.faces, 1, axis=1)].all(axis=1)
    return replace(skeleton, edges=links.edges_of(kept), faces=skeleton.faces[whole])
