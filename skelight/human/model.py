"""An ensemble of members, and the steps from their opinions to a skeleton."""

from dataclasses import asdict
from functools import partial
from typing import Any, Literal, Self

import numpy as np
import torch
from torch import Tensor, nn

from skelight.bodies import joints as tree
from skelight.bodies import parts
from skelight.core.body import Body
from skelight.core.cloud import Cloud
from skelight.core.options import ExtractOptions
from skelight.errors import SkelightError
from skelight.geometry.preparation import Prepared, Preprocessing, prepare
from skelight.geometry.up import nearest_axis
from skelight.human.aggregation import MemberPrediction, Rule, adaptive_weights, combined
from skelight.human.body_finding import find_body
from skelight.human.centroids import centroid_joints
from skelight.human.search import search
from skelight.human.voting import VotingMember
from skelight.nets.loading import build_encoder
from skelight.nets.model import SkeletonModel
from skelight.skeleton import Skeleton

Head = Literal["votes", "parts"]
Joints = Literal["votes", "limit_radius", "centroid"]
# 5 cm, in the bones' total length. The errors are the first look's, a half above the final ones.
_CLOSE = 1.5 * 0.05 / (1.7 * tree.BONES_PER_HEIGHT)


class PartsMember(nn.Module):
    """The paper's member: a score for each of the 37 parts at each point of an upright body."""

    def __init__(self, encoder: str, encoder_args: dict[str, Any]) -> None:
        super().__init__()
        self.encoder, channels = build_encoder(encoder, encoder_args)
        self.parts = nn.Linear(channels, parts.PARTS)

    def forward(self, points: Tensor) -> Tensor:
        return self.parts(self.encoder(points))


class HumanModel(SkeletonModel):
    """`EnsembleSeg` explains the arguments. `scores` are each member's accuracy and mIoU."""

    kind = "human"
    options = frozenset({"up"})
    scores: Tensor

    def __init__(
        self,
        points: dict[str, Any],
        members: int,
        rule: Rule,
        joints: Joints,
        alpha: float,
        beta: float,
    ) -> None:
        super().__init__()
        if members < 1 or not 0 <= alpha <= 1 or beta < 0:
            raise SkelightError("an ensemble needs a member, alpha from 0 to 1, and beta from 0")
        if joints == "votes" and points["head"] != "votes":
            raise SkelightError("only the head votes can vote for joints; use joints: limit_radius")
        self._points = points
        self.rule, self.joints, self.alpha, self.beta = rule, joints, alpha, beta
        self.votes = points["head"] == "votes"
        member = VotingMember if self.votes else PartsMember
        self.members = nn.ModuleList(
            member(points["encoder"], points["encoder_args"]) for _ in range(members)
        )
        self.register_buffer("scores", torch.zeros(2, members))

    @classmethod
    def from_arguments(cls, arguments: dict[str, Any]) -> Self:
        return cls(**arguments)

    @property
    def arguments(self) -> dict[str, Any]:
        settings = {name: getattr(self, name) for name in ("rule", "joints", "alpha", "beta")}
        return {"points": self._points, "members": len(self.members)} | settings

    def extract(
        self, cloud: Cloud, preprocessing: Preprocessing, options: ExtractOptions
    ) -> Skeleton:
        solve = partial(self._solve, preprocessing)
        skeleton = find_body(solve, cloud, options.up, finds_up=self.votes)
        settings = {"rule": self.rule, "joints": self.joints}
        skeleton.provenance["settings"] = asdict(preprocessing) | settings
        return skeleton

    def _solve(
        self, preprocessing: Preprocessing, cloud: Cloud
    ) -> tuple[Prepared, np.ndarray, Skeleton]:
        prepared = prepare(cloud, preprocessing)
        found = self.verdict(self.opinions(torch.from_numpy(prepared.points)))
        return prepared, found.probabilities, self.skeleton(prepared.points.astype(float), found)

    @torch.no_grad()
    def opinions(self, points: Tensor) -> list[MemberPrediction]:
        """Each member's, for `points` (N, 3)."""
        return [
            search(member, points)
            if isinstance(member, VotingMember)
            else MemberPrediction(
                nn.functional.pad(member(points[None])[0].softmax(-1), (0, 1)).cpu().numpy()
            )
            for member in self.members
        ]

    def verdict(
        self, opinions: list[MemberPrediction], rule: Rule | None = None
    ) -> MemberPrediction:
        rule = rule or self.rule
        scores = self.scores.cpu().double().numpy()[int(rule == "miou_weighted")]
        weights = adaptive_weights(scores * rule.endswith("weighted"), self.alpha, self.beta)
        return combined(opinions, weights, rule == "majority")

    def skeleton(
        self, points: np.ndarray, opinion: MemberPrediction, joints: Joints | None = None
    ) -> Skeleton:
        """The labels are those of `points` (N, 3), which the opinion is about."""
        joints, labels = joints or self.joints, opinion.probabilities.argmax(axis=1)
        places = opinion.joints if joints == "votes" else None
        if places is None:
            places = centroid_joints(points, opinion.probabilities, joints == "limit_radius")
        rotations = tree.rotations_from(places) if opinion.rotations is None else opinion.rotations
        is_own = labels == np.arange(tree.JOINTS)[:, None]
        gaps = np.linalg.norm(points - places[:, None], axis=-1)
        counts = is_own.sum(axis=1)
        radii = np.where(counts, np.vecdot(gaps, is_own) / counts.clip(1), gaps.min(axis=1))
        if opinion.errors is None:
            confidences = np.vecdot(opinion.probabilities.T[: tree.JOINTS], is_own) / counts.clip(1)
        else:
            confidences = -np.expm1(-_CLOSE * tree.bone_lengths(places).sum() / opinion.errors)
        up = nearest_axis(places[tree.SHOULDER_CENTER] - places[tree.ANKLES].mean(axis=0))
        body = Body(up, rotations, confidences, labels.astype(np.uint8))
        return Skeleton(
            places, radii, tree.EDGES, kind=self.kind, names=list(tree.NAMES), body=body
        )
