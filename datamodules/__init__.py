"""One DataModule per data set."""

from .base import CloudDataModule
from .folder import Folder
from .generated import GeneratedSolids
from .generated_curves import GeneratedCurves
from .items import Item, Loaded
from .itop import ITOP
from .shapenet import ShapeNet
from .soybean3d import Soybean3D
from .soybean_mvs import SoybeanMVS

__all__ = [
    "ITOP",
    "CloudDataModule",
    "Folder",
    "GeneratedCurves",
    "GeneratedSolids",
    "Item",
    "Loaded",
    "ShapeNet",
    "Soybean3D",
    "SoybeanMVS",
]
