"""One DataModule per data set."""

from .base import CloudDataModule
from .folder import Folder
from .generated import GeneratedSolids
from .items import Item, Loaded
from .itop import ITOP
from .shapenet import ShapeNet
from .soybean_mvs import SoybeanMVS

__all__ = [
    "ITOP",
    "CloudDataModule",
    "Folder",
    "GeneratedSolids",
    "Item",
    "Loaded",
    "ShapeNet",
    "SoybeanMVS",
]
