"""From nodes to a finished skeleton: links, pruning, triangles and the fit."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import torch

from skelight.medial import links
from skelight.medial.collapsing import collapse_edges
from skelight.medial.fitting import FitSettings, fit
from skelight.medial.refinement import refined, subdivided
from skelight.medial.votes import Votes
from skelight.skeleton import Skeleton

Links = Literal["surface", "priors", "none"]


@dataclass(frozen=True)
class GraphSteps:
    """What follows the nodes.

    Attributes:
        links: `surface` joins nodes whose patches of surface touch; `priors` is the paper's
            initial graph. A link network's answer replaces either.
        prune: run Algorithm 1.
        triangles: fill triangles of links, so that sheets become surfaces.
        fit_steps: Gauss-Newton steps that fit the mesh to this one shape. With `surface`
            links, remeshing takes the place of the first half.
        fit: the settings of that fit.
    """

    links: Links
    prune: bool
    triangles: bool
    fit_steps: int
    fit: FitSettings = field(default_factory=FitSettings)

    @classmethod
    def from_record(cls, values: dict[str, Any]) -> GraphSteps:
        """The inverse of `asdict`. Older records have no `fit`, and get its defaults."""
        return cls(**values | {"fit": FitSettings(**values.get("fit", {}))})


def finish(
    points: np.ndarray,
    draft: Skeleton,
    steps: GraphSteps,
    votes: Votes | None = None,
    adjacency: np.ndarray | None = None,
    count: int = 0,
) -> Skeleton:
    """Take `draft`, which has the surface's links if any, through the steps, to `count` nodes."""
    if adjacency is None and steps.links == "priors":
        cloud, centres = torch.from_numpy(points)[None], torch.from_numpy(draft.nodes)[None]
        adjacency = links.prior_links(cloud, centres)[0].numpy()
    if adjacency is not None:
        draft = replace(draft, edges=links.edges_of(adjacency), faces=links.triangles_of(adjacency))
    elif steps.links == "none":
        draft = Skeleton(draft.nodes, draft.radii)
    if steps.prune:
        draft = _pruned(draft)
    if not steps.triangles:
        draft = Skeleton(draft.nodes, draft.radii, draft.edges)
    if remaining := steps.fit_steps:
        if votes is not None and count and adjacency is None and steps.links == "surface":
            draft = _remesh(points, draft, votes, count, steps.fit)
            remaining -= remaining // 2
        draft = fit(points, draft, remaining, votes, steps.fit)
    # Nodes that only make up the count come last, or the fit would bend them to noise.
    return subdivided(draft, count)


def _remesh(
    points: np.ndarray, mesh: Skeleton, votes: Votes, count: int, settings: FitSettings
) -> Skeleton:
    """Split the edges that fit worst and collapse those that matter least, to `count` nodes."""
    settings = replace(settings, wall_weight=0)  # nodes must first be free to find their places
    most = round(count * (1 + settings.remesh_surplus))
    for _ in range(settings.remesh_rounds):
        mesh = fit(points, mesh, settings.remesh_steps, votes, settings)
        split = refined(points, mesh, votes, most)
        if len(split.nodes) == len(mesh.nodes):
            break
        split = fit(points, split, settings.remesh_steps, votes, settings)
        collapsed = collapse_edges(points, votes.trust, split, count)
        if len(collapsed.nodes) > count:  # its loops need more nodes than there may be
            break
        mesh = collapsed
    return mesh


def _pruned(skeleton: Skeleton) -> Skeleton:
    adjacency = links.adjacency_of(skeleton.edges, len(skeleton.nodes))
    kept = links.prune_by_direction(adjacency, skeleton.nodes)
    whole = kept[skeleton.faces, np.roll(skeleton.faces, 1, axis=1)].all(axis=1)
    return replace(skeleton, edges=links.edges_of(kept), faces=skeleton.faces[whole])
