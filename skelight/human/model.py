"""An ensemble of members, and the steps from their predictions to a skeleton."""

from dataclasses import asdict
from functools import partial
from typing import Any, Literal, Self

import numpy as np
import torch
from torch import Tensor, nn

from skelight.bodies import joints as tree
from skelight.bodies import parts
from skelight.bodies.confidence import confidence_of
from skelight.core.body import Body
from skelight.core.cloud import Cloud
from skelight.core.options import ExtractOptions
from skelight.errors import SkelightError
from skelight.geometry.preparation import Preprocessing, prepare
from skelight.geometry.up import nearest_axis
from skelight.human.aggregation import MemberPrediction, Rule, adaptive_weights, aggregate
from skelight.human.body_finding import find_people, find_upright_body
from skelight.human.centroids import centroid_joints
from skelight.human.estimate import BodyEstimate
from skelight.human.search import search
from skelight.human.settings import HumanSettings
from skelight.human.visibility import unseen_joints
from skelight.human.voting import VotingMember
from skelight.nets.loading import build_encoder
from skelight.nets.model import SkeletonModel
from skelight.skeleton import Skeleton

MemberHead = Literal["votes", "parts"]
Joints = Literal["votes", "limit_radius", "centroid"]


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
    scores: Tensor

    def __init__(
        self,
        points: dict[str, Any],
        members: int,
        rule: Rule,
        joints: Joints,
        alpha: float,
        beta: float,
        settings: dict[str, float] | None = None,
    ) -> None:
        super().__init__()
        if members < 1 or not 0 <= alpha <= 1 or beta < 0:
            raise SkelightError("an ensemble needs a member, alpha from 0 to 1, and beta from 0")
        if joints == "votes" and points["head"] != "votes":
            raise SkelightError("only the head votes can vote for joints; use joints: limit_radius")
        self._points, self.settings = points, HumanSettings(**settings or {})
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
        own = {name: getattr(self, name) for name in ("rule", "joints", "alpha", "beta")}
        own["settings"] = asdict(self.settings)
        return {"points": self._points, "members": len(self.members)} | own

    def extract(
        self, cloud: Cloud, preprocessing: Preprocessing, options: ExtractOptions
    ) -> Skeleton:
        estimator = partial(self.estimate, preprocessing=preprocessing)
        if self.votes:
            skeleton = find_people(estimator, cloud, options.up, self.settings)
        else:
            skeleton = find_upright_body(estimator, cloud, options.up or cloud.up)
        settings = {"rule": self.rule, "joints": self.joints}
        skeleton.provenance["settings"] = asdict(preprocessing) | settings
        return skeleton

    def estimate(self, cloud: Cloud, preprocessing: Preprocessing) -> BodyEstimate:
        """Fit one body to the whole of a cloud."""
        prepared = prepare(cloud, preprocessing)
        points = torch.from_numpy(prepared.points).to(self.scores.device)
        found = self.aggregate(self.predictions(points))
        skeleton = self.skeleton(prepared.points.astype(float), found)
        return BodyEstimate(prepared, found.probabilities, prepared.frame.restore(skeleton))

    @torch.no_grad()
    def predictions(self, points: Tensor) -> list[MemberPrediction]:
        """Each member's prediction for `points` (N, 3)."""
        return [
            search(member, points, self.settings)
            if isinstance(member, VotingMember)
            else MemberPrediction(
                nn.functional.pad(member(points[None])[0].softmax(-1), (0, 1)).cpu().numpy()
            )
            for member in self.members
        ]

    def aggregate(
        self, predictions: list[MemberPrediction], rule: Rule | None = None
    ) -> MemberPrediction:
        """Combine the members' predictions by `rule`, or else by the model's own."""
        rule = rule or self.rule
        scores = self.scores.cpu().double().numpy()[int(rule == "miou_weighted")]
        weights = adaptive_weights(scores * rule.endswith("weighted"), self.alpha, self.beta)
        return aggregate(predictions, weights, rule == "majority")

    def skeleton(
        self, points: np.ndarray, prediction: MemberPrediction, joints: Joints | None = None
    ) -> Skeleton:
        """Place the joints, and measure their radii on the predicted `points` (N, 3)."""
        joints, labels = joints or self.joints, prediction.probabilities.argmax(axis=1)
        positions = prediction.joints if joints == "votes" else None
        if positions is None:
            positions = centroid_joints(points, prediction.probabilities, joints == "limit_radius")
        rotations = (
            tree.rotations_from(positions) if prediction.rotations is None else prediction.rotations
        )
        is_own = labels == np.arange(tree.JOINTS)[:, None]
        distances = np.linalg.norm(points - positions[:, None], axis=-1)
        counts = is_own.sum(axis=1)
        radii = np.where(
            counts, np.vecdot(distances, is_own) / counts.clip(1), distances.min(axis=1)
        )
        if prediction.errors is None:
            confidences = np.vecdot(
                prediction.probabilities.T[: tree.JOINTS], is_own
            ) / counts.clip(1)
        else:
            is_unseen, own = unseen_joints(points, labels, positions), self.settings
            ratios = np.where(is_unseen, own.unseen_error_ratio, own.error_ratio)
            confidences = confidence_of(prediction.errors / ratios / tree.height(positions))
        up = nearest_axis(tree.upwards(positions))
        body = Body(up, rotations, confidences, labels.astype(np.uint8))
        return Skeleton(
            positions, radii, tree.EDGES, kind=self.kind, names=list(tree.NAMES), body=body
        )
