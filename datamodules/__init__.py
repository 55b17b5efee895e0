"""One DataModule per data set."""

from .amass import AMASS, CMU, DanceDB
from .base import CloudDataModule
from .bodies import BodyDataModule
from .body_mix import BodyMix
from .characters import RiggedCharacters
from .crops import Crops
from .dfaust import DFaust
from .ehf import EHF
from .folder import Folder
from .forest_stands import FieldPlots, GeneratedStands
from .generated import GeneratedSolids
from .generated_bodies import GeneratedBodies
from .generated_curves import GeneratedCurves
from .items import Item, Loaded
from .itop import ITOP
from .kids import Kids
from .labelled_scans import LabelledScans
from .modelnet import ModelNet40
from .shapenet import ShapeNet
from .soybean3d import Soybean3D
from .soybean_mvs import SoybeanMVS
from .utd_mhad import UTDMHAD

__all__ = [
    "AMASS",
    "CMU",
    "EHF",
    "ITOP",
    "UTDMHAD",
    "BodyDataModule",
    "BodyMix",
    "CloudDataModule",
    "Crops",
    "DFaust",
    "DanceDB",
    "FieldPlots",
    "Folder",
    "GeneratedBodies",
    "GeneratedCurves",
    "GeneratedSolids",
    "GeneratedStands",
    "Item",
    "Kids",
    "LabelledScans",
    "Loaded",
    "ModelNet40",
    "RiggedCharacters",
    "ShapeNet",
    "Soybean3D",
    "SoybeanMVS",
]
