"""The classifier: its branches, and how their scores become probabilities."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch
from scipy.special import log_softmax
from torch import Tensor, nn

from skelight.batch import Shape
from skelight.classifier.networks import CommunityBranch, MatrixBranch, PointBranch
from skelight.errors import SkelightError
from skelight.geometry.heading import boxed, squaring_turn
from skelight.kernel.graph_features import Graph
from skelight.nets.blocks import full_precision
from skelight.nets.model import Model

_PULL_TO_ONE = 0.5  # so that a few shapes, all of them right, do not make it infinitely sure


class ClassifierModel(Model):
    """`KernelCNN` explains the arguments. `trust` weighs each branch's scores."""

    kind = "classifier"
    trust: Tensor

    def __init__(
        self, points: dict[str, Any] | None, graph: Graph | None, classes: list[str]
    ) -> None:
        super().__init__()
        if not (points or graph):
            raise SkelightError("a classifier needs an encoder, a graph, or both")
        self._points, self.graph, self.classes = points, graph, classes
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
        return {"points": self._points, "graph": self.graph, "classes": self.classes}

    def name_classes(self, classes: list[str]) -> None:
        """Other classes get new last layers."""
        if classes != self.classes:
            self.classes = classes
            for branch in self.branches.values():
                branch.classes = nn.Linear(
                    branch.get_parameter("classes.weight").shape[1], len(classes)
                )

    def graph_inputs(self, shapes: Sequence[Shape]) -> list[Tensor]:
        names = ("profiles", "kernels") if self.graph == "geodesic" else ("kernels",)
        columns = [[getattr(shape, name) for shape in shapes] for name in names]
        return [torch.from_numpy(np.stack(c)).to(self.trust.device).float() for c in columns]

    @torch.no_grad()
    def scores(self, shape: Shape, to_y_up: np.ndarray) -> np.ndarray:
        """(branches, classes) for one shape, whose points times `to_y_up` stand on Y."""
        found = []
        with full_precision(self.trust):
            if self._points:
                upright = shape.points @ to_y_up
                squared = torch.from_numpy(upright @ squaring_turn(upright)).to(self.trust)
                found.append(self.branches["points"](boxed(squared[None])))
            if self.graph:
                found.append(self.branches["graph"](*self.graph_inputs([shape])))
        return torch.cat(found).cpu().double().numpy()

    def ranked(self, scores: np.ndarray) -> list[tuple[str, float]]:
        """Each class's probability, best first."""
        probabilities = np.exp(log_softmax(self.trust.cpu().double().numpy() @ scores))
        return [
            (self.classes[n], float(probabilities[n]))
            for n in np.argsort(-probabilities, kind="stable")
        ]

    def calibrate(self, scores: np.ndarray, true: np.ndarray) -> None:
        """Set the trust that makes the `true` (S,) classes likeliest, from (S, branches, classes).

        With one branch this is temperature scaling (Guo et al. 2017).
        """
        from scipy.optimize import minimize  # slow to import, and not needed to classify

        def surprise(trust: np.ndarray) -> float:
            logs = log_softmax(trust @ scores, axis=1)[np.arange(len(true)), true]
            return _PULL_TO_ONE * ((trust - 1) ** 2).sum() - logs.sum()

        start = np.ones(scores.shape[1])
        best = minimize(surprise, start, bounds=[(0.01, None)] * len(start)).x
        self.trust.copy_(torch.from_numpy(best))
