"""The interface that every kind of model has."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

from torch import nn

from skelight.core.cloud import Cloud
from skelight.core.options import ExtractOptions
from skelight.geometry.preparation import Preprocessing
from skelight.skeleton import Skeleton


class Model(nn.Module, ABC):
    """A network with the steps around it, which a checkpoint's record can build again."""

    #: Its name in records, and that of its shipped weights.
    kind: ClassVar[str]

    @classmethod
    @abstractmethod
    def from_arguments(cls, arguments: dict[str, Any]) -> Self:
        """Build an untrained model from the `arguments` of another, of this or an older release."""

    @property
    @abstractmethod
    def arguments(self) -> dict[str, Any]:
        """Plain values from which `from_arguments` builds this model again."""


class SkeletonModel(Model):
    """A model that `skelight extract` can run."""

    @abstractmethod
    def extract(
        self, cloud: Cloud, preprocessing: Preprocessing, options: ExtractOptions
    ) -> Skeleton:
        """The cloud's skeleton in its own frame, with `provenance["settings"]` filled in."""
