"""Human skeletons from an ensemble that segments a body into 37 parts."""

import zlib
from functools import partial
from typing import Any, get_args

import numpy as np
import torch
from torch import Tensor

from skelight.batch import Batch, BatchPreparer, Prediction
from skelight.errors import SkelightError
from skelight.human.aggregation import MemberPrediction, Rule
from skelight.human.losses import part_loss, voting_losses
from skelight.human.model import HumanModel, Joints, MemberHead
from skelight.human.training_views import ReplayBuffer, training_bodies
from skelight.human.voting import VotingMember
from skelight.kinds import locate
from skelight.metrics.human import part_scores
from skelight.runtime.ranks import merged_over_ranks
from skelight.weights import RECORD_KEY, read_checkpoint
from skelight.weights.starting import start_members

from . import optimisers
from .base import TrainableModule


class EnsembleSeg(TrainableModule):
    """Labels each point with its part, and places Kinect's 20 joints.

    Every validation scores the members, and checkpoints keep those scores for Eq. 3. Scoring also
    reports every other rule and way of placing joints.

    Args:
        encoder: a class path. `skelight.nets` states the contract.
        encoder_args: its keyword arguments, as plain values. By default, those of the `weights`.
        head: `parts` is the paper's. `votes` also votes for the joints, and finds which way is up.
        members: how many. With several `weights`, it is however many they hold.
        subset: the share of the training shapes that each of several members learns from.
        first_member: the number of the first member, which picks its subset.
        weights: checkpoints whose members to start from or combine; `human` is the shipped one.
        rule: how the members are combined.
        joints: `votes`, or each part's centroid, with or without Limit-Radius.
        alpha: of Eq. 3, the weight that all members share equally.
        beta: of Eq. 3, the power of each member's lead over the worst.
        optimiser: Muon learns faster in short runs.
        learning_rate: its peak.
        schedule: of the learning rate.
        echoes: how many earlier batches of its epoch the head `votes` sees again in each step,
            in new views. They keep a GPU busy while few cores generate the shapes.
        settings: fields of `skelight.human.settings.HumanSettings`. They do not affect training.
    """

    model: HumanModel

    def __init__(
        self,
        encoder: str = "skelight.nets.PatchTransformer",
        encoder_args: dict[str, Any] | None = None,
        head: MemberHead = "votes",
        members: int = 1,
        subset: float = 0.8,
        first_member: int | None = None,
        weights: str | list[str] | None = None,
        rule: Rule = "accuracy_weighted",
        joints: Joints = "votes",
        alpha: float = 0.1,
        beta: float = 1.0,
        optimiser: optimisers.Optimiser = "muon",
        learning_rate: float = 0.003,
        schedule: optimisers.Schedule = "cosine",
        echoes: int = 0,
        settings: dict[str, float] | None = None,
    ) -> None:
        super().__init__()
        self.save_hyperparameters()
        if not 0 < subset <= 1:
            raise SkelightError(f"subset is a share above 0 and up to 1, not {subset}")
        if echoes < 0:
            raise SkelightError(f"echoes must be 0 or more, not {echoes}")
        files = [weights] if isinstance(weights, str) else weights or []
        stored = read_checkpoint(locate(files[0]))[RECORD_KEY]["model"] if files else {}
        settings = stored.get("settings", {}) | (settings or {})
        if encoder_args is None:
            encoder_args = (stored.get("points") or {}).get("encoder_args", {})
        points = {"encoder": encoder, "encoder_args": encoder_args, "head": head}
        self.model = HumanModel(points, members, rule, joints, alpha, beta, settings)
        self.is_trained = bool(files)
        if files:
            start_members(self.model, files)
        self._replays: dict[int, ReplayBuffer] = {}
        self._member_scores: dict[str, list[tuple[float, float]]] = {}

    def configure_model(self) -> None:
        """Under overlays/fsdp, a fit has only one member at a time whole on a device."""
        if self.device_mesh is None:
            return
        from torch.distributed.fsdp import fully_shard  # a second to import

        if self.model.votes:
            raise SkelightError("overlays/fsdp is for the head parts; use overlays/ddp")
        for member in self.model.members:
            fully_shard(member, mesh=self.device_mesh["data_parallel"], reshard_after_forward=True)

    def batch_preparer(self) -> BatchPreparer | None:
        return partial(training_bodies, echoes=self.hparams["echoes"]) if self.model.votes else None

    def on_train_epoch_end(self) -> None:
        """No checkpoint holds the batches to echo, so each epoch starts without any."""
        self._replays.clear()

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        rng, each = self.step_rng(batch), []
        for number, member in enumerate(self.model.members):
            rows = self._subset(batch, number)
            if isinstance(member, VotingMember):
                replay = self._replays.setdefault(number, ReplayBuffer(self.hparams["echoes"]))
                views = replay.echoed(batch.prepared[rows], rng).random_views()
                each.append(voting_losses(member, views, rng))
                continue
            if batch.parts is None:
                raise SkelightError("the head parts needs a data set with part labels")
            each.append({"parts": part_loss(member(batch.points[rows]), batch.parts[rows].long())})
        losses = {name: torch.stack([terms[name] for terms in each]).mean() for name in each[0]}
        return losses | {"loss": torch.stack(list(losses.values())).sum()}

    def answer(self, single: Batch, scored: bool) -> Prediction:
        shape, model = single.shapes[0], self.model
        points, predictions = shape.points.astype(float), model.predictions(single.points[0])
        ensemble = model.aggregate(predictions)
        prediction = Prediction(shape, model.skeleton(points, ensemble))
        for joints in set(get_args(Joints)) - {"votes"}:
            prediction.variants[joints] = model.skeleton(points, ensemble, joints)
        for rule in get_args(Rule) if len(predictions) > 1 else ():
            prediction.variants[rule] = model.skeleton(points, model.aggregate(predictions, rule))
        if scored and shape.parts is not None:
            prediction.scores["loss"] = _cross_entropy(ensemble, shape.parts)
            if not self.trainer.testing:
                labels = (member.probabilities.argmax(axis=1) for member in predictions)
                self._member_scores[shape.id] = [part_scores(own, shape.parts) for own in labels]
        return prediction

    def on_validation_epoch_end(self) -> None:
        rows, self._member_scores = merged_over_ranks(self._member_scores), {}
        if rows:
            means = np.mean([rows[name] for name in sorted(rows)], axis=0).T
            self.model.scores.copy_(torch.from_numpy(means))

    def _subset(self, batch: Batch, member: int) -> list[int] | slice:
        """A member's rows of the batch. It gets at least one, so that no gradient is missing."""
        first = self.hparams["first_member"]
        if first is None and len(self.model.members) == 1:
            return slice(None)
        draws = [
            np.random.default_rng([zlib.crc32(shape.id.encode()), (first or 0) + member]).random()
            for shape in batch.shapes
        ]
        return [
            row for row, draw in enumerate(draws) if draw <= max(self.hparams["subset"], min(draws))
        ]


def _cross_entropy(member: MemberPrediction, true: np.ndarray) -> float:
    return float(-np.log(member.probabilities[np.arange(len(true)), true].clip(1e-6)).mean())
