"""The methods' training steps and optimisers. Their networks live in the library."""

from .axis_field import AxisField
from .baseline import MedialBaseline
from .ensemble_seg import EnsembleSeg
from .kernel_cnn import KernelCNN
from .link_gae import LinkGAE
from .saved_skeletons import SavedSkeletons
from .skeleton_point import SkeletonPoint

__all__ = [
    "AxisField",
    "EnsembleSeg",
    "KernelCNN",
    "LinkGAE",
    "MedialBaseline",
    "SavedSkeletons",
    "SkeletonPoint",
]
