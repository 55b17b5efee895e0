"""The skeleton point network (Graph-SENet, section 2.2): an encoder and a head."""

from functools import partial
from typing import Any, Literal

from torch import Tensor, nn

from skelight.errors import SkelightError
from skelight.medial.heads import BallHead, ConvexHead, Spheres
from skelight.nets import MultiScaleEncoder
from skelight.nets.blocks import use_instance_norm
from skelight.nets.loading import build_encoder
from skelight.nets.patches import pyramid

HeadName = Literal["balls", "convex"]


class PointNetwork(nn.Module):
    """Points (B, N, 3) to `nodes` spheres (the convex head) or to a ball per point."""

    def __init__(
        self,
        encoder: str,
        encoder_args: dict[str, Any],
        head: HeadName,
        nodes: int,
        head_args: dict[str, Any] | None = None,
    ) -> None:
        super().__init__()
        self.arguments = {
            "encoder": encoder,
            "encoder_args": encoder_args,
            "head": head,
            "nodes": nodes,
        } | ({"head_args": head_args} if head_args else {})
        self.nodes = nodes
        self.encoder, self.channels = build_encoder(encoder, encoder_args)
        build = partial(ConvexHead, nodes=nodes) if head == "convex" else BallHead
        try:
            self.head: nn.Module = build(self.channels, **(head_args or {}))
        except TypeError as error:
            raise SkelightError(f"the head {head} refuses {head_args}: {error}") from error
        if isinstance(self.head, ConvexHead) and self.head.norm == "instance":
            use_instance_norm(self.encoder)

    @property
    def gives_ball_per_point(self) -> bool:
        return isinstance(self.head, BallHead)

    @property
    def sphere_channels(self) -> int:
        """The width of each sphere's features."""
        return (
            self.head.confidence.in_features if isinstance(self.head, BallHead) else self.channels
        )

    def forward(
        self, points: Tensor, with_features: bool = False, order: Tensor | None = None
    ) -> Spheres:
        """`order` is the points' `farthest_order`, if the loader has computed it."""
        if not self.gives_ball_per_point:
            return self.head(points, self._encode(points), with_features)
        levels = pyramid(points, order)
        shared = [levels] if type(self.encoder) is MultiScaleEncoder else []
        return self.head(points, self._encode(points, *shared), levels)

    def _encode(self, points: Tensor, *shared: object) -> Tensor:
        features = self.encoder(points, *shared)
        expected = (*points.shape[:2], self.channels)
        if features.shape != expected:
            raise SkelightError(
                f"the encoder returned {tuple(features.shape)}, but a feature per point "
                f"is (clouds, points, out_channels) = {expected}"
            )
        return features
