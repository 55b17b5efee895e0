"""From nodes to a finished skeleton: links, pruning, triangles and the fit."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch

from skelight.medial import links
from skelight.medial.fitting import fit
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
        fit_steps: rounds of fitting the skeleton to this one shape.
    """

    links: Links
    prune: bool
    triangles: bool
    fit_steps: int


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
    rounds = steps.fit_steps
    if votes is not None and rounds and len(draft.nodes) < count:
        draft = refined(points, fit(points, draft, rounds // 2, votes), votes, count)
        rounds -= rounds // 2
    # Nodes that only make up the count come last, or the fit would bend them to noise.
    return subdivided(fit(points, draft, rounds, votes) if rounds else draft, count)


def _pruned(skeleton: Skeleton) -> Skeleton:
    adjacency = links.adjacency_of(skeleton.edges, len(skeleton.nodes))
    kept = links.prune_by_direction(adjacency, skeleton.nodes)
    whole = kept[skeleton.faces, np.roll(skeleton.faces, 1, axis=1)].all(axis=1)
    return replace(skeleton, edges=links.edges_of(kept), faces=skeleton.faces[whole])
