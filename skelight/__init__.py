"""Skeletons of 3D point clouds."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skelight.classification import classify
    from skelight.core.cloud import Cloud
    from skelight.errors import SkelightError
    from skelight.extraction import extract
    from skelight.io import read
    from skelight.kernel.similarity import similarity
    from skelight.skeleton import Rig, Skeleton

__version__ = "0.5.0"
__all__ = ["Cloud", "Rig", "Skeleton", "SkelightError", "classify", "extract", "read", "similarity"]

# Imported on first use, so that `skelight --help` does not wait for torch.
_HOMES = {
    "Cloud": "core.cloud",
    "Rig": "skeleton",
    "Skeleton": "skeleton",
    "SkelightError": "errors",
    "classify": "classification",
    "extract": "extraction",
    "read": "io",
    "similarity": "kernel.similarity",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'skelight' has no attribute {name!r}")
    return getattr(import_module(f"skelight.{_HOMES[name]}"), name)
