"""The methods' training steps and optimisers. Their networks live in the library."""

from .baseline import MedialBaseline
from .link_gae import LinkGAE
from .skeleton_point import SkeletonPoint

__all__ = ["LinkGAE", "MedialBaseline", "SkeletonPoint"]
