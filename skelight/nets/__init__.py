"""Encoders, and the blocks that methods share.

An encoder is a `torch.nn.Module` with an integer `out_channels`, whose `forward` takes points
(B, N, 3) in [-1, 1] and returns a feature per point, (B, N, out_channels).
"""

from skelight.nets.cell_encoder import CellEncoder
from skelight.nets.dynamic_graph import DynamicGraphEncoder
from skelight.nets.modified_pointnet import ModifiedPointNet
from skelight.nets.multi_scale import MultiScaleEncoder
from skelight.nets.patch_pyramid import PatchPyramid
from skelight.nets.patch_transformer import PatchTransformer
from skelight.nets.pointnet import PointNetEncoder

__all__ = [
    "CellEncoder",
    "DynamicGraphEncoder",
    "ModifiedPointNet",
    "MultiScaleEncoder",
    "PatchPyramid",
    "PatchTransformer",
    "PointNetEncoder",
]
