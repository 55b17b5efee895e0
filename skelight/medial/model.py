"""Points to a medial skeleton. Scoring, `predict` and `extract` all call `MedialModel.skeleton`."""

from dataclasses import asdict
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from skelight.core.cloud import Cloud
from skelight.core.options import ExtractOptions
from skelight.errors import SkelightError
from skelight.geometry.preparation import Preprocessing, prepare
from skelight.geometry.sampling import cell_means
from skelight.medial import links
from skelight.medial.fitting import surface_errors
from skelight.medial.graph_steps import GraphSteps, connect_and_fit
from skelight.medial.heads import Spheres
from skelight.medial.link_network import LinkNetwork
from skelight.medial.meshing import mesh_balls
from skelight.medial.point_network import PointNetwork
from skelight.medial.splitting import subdivide
from skelight.medial.sweep import project, simplices_of
from skelight.medial.votes import BallVotes, collect_votes
from skelight.nets.blocks import full_precision
from skelight.nets.model import SkeletonModel
from skelight.skeleton import Skeleton

MOST_NODES = 1000
# A skeleton gets a warning if it misses this share of the points by this share of the size.
_MISSED_SHARE, _MISSED_BY = 0.1, 0.02


class MedialModel(SkeletonModel):
    """A point network, perhaps a link network, and the steps that follow them."""

    kind = "medial"

    def __init__(
        self, points: PointNetwork, steps: GraphSteps, links: LinkNetwork | None = None
    ) -> None:
        super().__init__()
        if steps.links == "surface" and not points.gives_ball_per_point:
            raise SkelightError("links: surface needs head: balls; use links: priors or none")
        self.points, self.steps, self.links = points, steps, links

    @classmethod
    def from_arguments(cls, arguments: dict[str, Any]) -> Self:
        points = PointNetwork(**arguments["points"])
        linker = arguments["links"] and LinkNetwork(points.sphere_channels, **arguments["links"])
        return cls(points, GraphSteps.from_record(arguments["steps"]), linker)

    @property
    def arguments(self) -> dict[str, Any]:
        return {
            "points": self.points.arguments,
            "steps": asdict(self.steps),
            "links": self.links and self.links.arguments,
        }

    def extract(
        self, cloud: Cloud, preprocessing: Preprocessing, options: ExtractOptions
    ) -> Skeleton:
        prepared = prepare(cloud, preprocessing)
        points = torch.from_numpy(prepared.points).to(next(self.parameters()).device)
        found = self.skeleton(points, options.nodes)
        found.warnings += _coverage_warnings(prepared.points, found)
        settings = asdict(preprocessing) | asdict(self.steps) | {"nodes": len(found.nodes)}
        found.provenance["settings"] = settings
        return prepared.frame.restore(found)

    @torch.no_grad()
    def skeleton(
        self, points: Tensor, nodes: int | None = None, spheres: Spheres | None = None
    ) -> Skeleton:
        """One normalised cloud (N, 3) to its skeleton.

        `spheres` spares a second pass if the caller has the point network's output for it.
        """
        count = self.points.nodes if nodes is None else nodes
        with full_precision(points):
            spheres = spheres or self.points(points[None], with_features=self.links is not None)
            cloud = _array(points)
            coarse, votes, cells = self._coarse_skeleton(cloud, spheres, count)
            if self.links is None:
                return connect_and_fit(cloud, coarse, self.steps, votes, count=count)
            found = spheres if votes is None else _pool_features(spheres, coarse, cells)
            priors = links.prior_links(points[None], found.centres)
            near = links.near_pairs(found.centres)
            adjacency = links.predicted_links(self.links(found, priors), priors, near)
            return connect_and_fit(cloud, coarse, self.steps, votes, adjacency[0].cpu().numpy())

    @torch.no_grad()
    def nodes(self, points: Tensor, spheres: Spheres) -> Spheres:
        """One cloud's nodes with their features, or a whole batch's if the head is convex."""
        if not self.points.gives_ball_per_point:
            return spheres
        coarse, _, cells = self._coarse_skeleton(_array(points[0]), spheres, self.points.nodes)
        return _pool_features(spheres, coarse, cells)

    def _coarse_skeleton(
        self, points: np.ndarray, spheres: Spheres, count: int
    ) -> tuple[Skeleton, BallVotes | None, np.ndarray]:
        """One cloud's nodes, the votes behind them if any, and each point's node."""
        balls = _array(spheres.balls[0])
        if not np.isfinite(balls).all():
            raise SkelightError("the network's output is not finite; its training has diverged")
        if spheres.confidence is None:
            if count != self.points.nodes:
                raise SkelightError(f"these weights always give {self.points.nodes} nodes")
            return Skeleton(balls[:, :3], balls[:, 3]), None, np.empty(0)
        if not 1 <= count <= MOST_NODES:
            raise SkelightError(f"nodes must be from 1 to {MOST_NODES}, not {count}")
        votes = collect_votes(points, balls, _array(spheres.confidence[0].sigmoid()))
        keeps_mesh = self.steps.links == "surface"
        spare = (
            int(self.steps.mesh.spare_share * count) if keeps_mesh and self.steps.fit_steps else 0
        )
        coarse, cells = mesh_balls(points, votes, count - spare, self.steps.mesh)
        return coarse if keeps_mesh else subdivide(coarse, count), votes, cells


def _pool_features(spheres: Spheres, coarse: Skeleton, cells: np.ndarray) -> Spheres:
    """The coarse skeleton's nodes, each with the mean features of its points."""
    features = spheres.features
    assert features is not None
    balls = torch.from_numpy(coarse.balls)[None].to(features)
    empty = features.new_zeros(1, len(coarse.nodes), features.shape[2])
    pooled = cell_means(features, torch.from_numpy(cells)[None].to(features.device), empty)
    return Spheres(balls[..., :3], balls[..., 3], pooled)


def _coverage_warnings(points: np.ndarray, skeleton: Skeleton) -> list[str]:
    """Say so if many of `points` (N, 3), which span [-1, 1], lie outside the swept spheres."""
    balls = project(points, skeleton.balls, simplices_of(skeleton)) @ skeleton.balls
    missed = np.mean(surface_errors(points, balls)[0] > 2 * _MISSED_BY)
    if missed < _MISSED_SHARE:
        return []
    return [
        f"The skeleton misses {missed:.0%} of the points by more than {_MISSED_BY:.0%} of the "
        "object's size. The object may need more nodes or, if it is a plant, a curve skeleton."
    ]


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().cpu().double().numpy()
