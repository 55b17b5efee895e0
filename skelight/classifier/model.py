"""The classifier: its branches, and how their scores become probabilities."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self, cast

import numpy as np
import torch
from scipy.special import log_softmax, softmax
from torch import Tensor, nn

from skelight.batch import Shape
from skelight.classifier.networks import CommunityBranch, MatrixBranch, PointBranch, ViewHead
from skelight.classifier.views import Recognition, Viewing, recognise
from skelight.errors import SkelightError
from skelight.kernel.graph_features import Graph
from skelight.nets.blocks import full_precision
from skelight.nets.model import Model

#: The label of whatever belongs to none of the classes.
UNKNOWN = "unknown"
_PULL_TO_ONE = 0.5  # so that a few shapes, all of them right, do not make it infinitely sure
_FALSE_UNKNOWNS = 0.02  # the share of validation shapes that may be called unknown


@dataclass
class Evidence:
    """`scores` (branches, classes) are logits. `points` is all that the point branch found."""

    scores: np.ndarray
    points: Recognition | None = None

    @property
    def novelty(self) -> float:
        """How unlike every class the shape is; minus infinity if the model cannot tell."""
        return self.points.novelty if self.points else -np.inf


class ClassifierModel(Model):
    """`KernelCNN` explains the arguments. `trust` weighs each branch's logits."""

    kind = "classifier"
    trust: Tensor

    def __init__(
        self,
        points: dict[str, Any] | None,
        graph: Graph | None,
        classes: list[str],
        viewing: dict[str, Any] | None = None,
    ) -> None:
        super().__init__()
        if not (points or graph):
            raise SkelightError("a classifier needs an encoder, a graph, or both")
        self._points, self.graph, self.classes = points, graph, classes
        self.viewing = Viewing(**viewing or {})
        self.branches = nn.ModuleDict()
        if points:
            self.branches["points"] = PointBranch(len(classes), **points)
        if graph:
            branch = CommunityBranch if graph == "geodesic" else MatrixBranch
            self.branches["graph"] = branch(len(classes))
        self.register_buffer("trust", torch.ones(len(self.branches)))

    @classmethod
    def from_arguments(cls, arguments: dict[str, Any]) -> Self:
        return cls(**arguments)

    @property
    def arguments(self) -> dict[str, Any]:
        branches = {"points": self._points, "graph": self.graph}
        return branches | {"classes": self.classes, "viewing": asdict(self.viewing)}

    @property
    def any_pose(self) -> bool:
        """Whether it has a point branch that finds up and floors, and can say `unknown`."""
        return bool(self._points and self._points.get("any_pose"))

    @property
    def point_branch(self) -> PointBranch:
        return cast(PointBranch, self.branches["points"])

    @property
    def view_head(self) -> ViewHead:
        return cast(ViewHead, self.point_branch.view)

    def name_classes(self, classes: list[str]) -> None:
        """Set the classes. If they are others than before, the last layers start afresh."""
        if classes == self.classes:
            return
        self.classes = classes
        for branch in self.branches.values():
            hidden = branch.get_parameter("classes.weight").shape[1]
            branch.classes = nn.Linear(hidden, len(classes))
        if self.any_pose:
            self.view_head.reset_corrections(len(classes))

    def allow_any_pose(self) -> None:
        """Prepare a point branch that knows only upright shapes for learning the rest."""
        if self._points and not self.any_pose:
            self._points = self._points | {"any_pose": True}
            self.point_branch.view = ViewHead(self.point_branch.channels, len(self.classes))

    def graph_inputs(self, shapes: Sequence[Shape]) -> list[Tensor]:
        """The arguments of the graph branch, stacked over the shapes."""
        names = ("profiles", "kernels") if self.graph == "geodesic" else ("kernels",)
        columns = [[getattr(shape, name) for shape in shapes] for name in names]
        return [torch.from_numpy(np.stack(c)).to(self.trust.device).float() for c in columns]

    @torch.no_grad()
    def evidence(
        self,
        shape: Shape,
        up: str | None,
        count: int,
        denser: Callable[[], np.ndarray] | None = None,
    ) -> Evidence:
        """Run every branch on one shape. `recognise` explains the other arguments."""
        of_graph, found = None, None
        with full_precision(self.trust):
            if self.graph:
                of_graph = self.branches["graph"](*self.graph_inputs([shape]))[0].cpu().numpy()
            if self._points:
                branch, points = self.point_branch, shape.points
                found = recognise(branch, points, up, count, self.viewing, denser, of_graph)
        scores = [found.scores] if found else []
        if of_graph is not None:  # it has learned only whole shapes without a floor
            scores.append(of_graph * (found.wholeness if found else 1))
        return Evidence(np.array(scores, float), found)

    def ranked(self, evidence: Evidence) -> list[tuple[str, float]]:
        """Each class's probability, best first.

        `unknown` is first where the novelty passes its threshold. A class of that name joins it.
        """
        names, logits = self.classes, self.trust.cpu().double().numpy() @ evidence.scores
        if self.any_pose:
            odds = evidence.novelty - float(self.view_head.unknown_threshold)
            names, logits = [*names, UNKNOWN], np.append(logits, logits.max() + 4 * odds)
        probabilities = dict.fromkeys(names, 0.0)
        for name, probability in zip(names, softmax(logits).tolist(), strict=True):
            probabilities[name] += probability
        return sorted(probabilities.items(), key=lambda pair: -pair[1])

    def calibrate(self, validation: Sequence[Evidence], true: np.ndarray) -> None:
        """Fit the branches' weights and the threshold of `unknown`, given the `true` (S,) classes.

        The weights maximise the likelihood, which for one branch is temperature scaling (Guo et
        al. 2017). The threshold is the conformal quantile of the shapes' novelties.
        """
        from scipy.optimize import minimize  # slow to import, and not needed to classify

        scores = np.array([evidence.scores for evidence in validation])

        def negative_log_likelihood(trust: np.ndarray) -> float:
            logs = log_softmax(trust @ scores, axis=1)[np.arange(len(true)), true]
            return _PULL_TO_ONE * ((trust - 1) ** 2).sum() - logs.sum()

        start = np.ones(scores.shape[1])
        best = minimize(negative_log_likelihood, start, bounds=[(0.01, None)] * len(start)).x
        self.trust.copy_(torch.from_numpy(best))
        if self.any_pose:
            novelties = sorted(evidence.novelty for evidence in validation)
            # With too few shapes for that quantile, the network itself must also prefer unknown.
            novelties.append(max(novelties[-1], 0))
            rank = math.ceil(len(novelties) * (1 - _FALSE_UNKNOWNS)) - 1
            self.view_head.unknown_threshold.fill_(novelties[rank])
