"""Whatever a caller may hand over as a shape."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from os import PathLike
from typing import Any

import numpy as np

from skelight.core.cloud import Cloud
from skelight.errors import error_context
from skelight.io import read
from skelight.io.arrays import from_array
from skelight.io.meshes import from_trimesh


@contextmanager
def opened(source: Any) -> Iterator[Cloud]:
    """The source's cloud. If it is a file, any error inside names it."""
    with error_context(source) if isinstance(source, str | PathLike) else nullcontext():
        yield as_cloud(source)


def as_cloud(source: Any) -> Cloud:
    """From a path, an (N, 3) array or tensor, a `Cloud`, or a trimesh object."""
    if isinstance(source, Cloud):
        return source
    if isinstance(source, str | PathLike):
        return read(source)
    # By their modules' names, so that neither library has to be imported.
    modules = {base.__module__ for base in type(source).__mro__}
    if "torch" in modules:
        return from_array(source.detach().cpu().double().numpy())
    return from_trimesh(source) if "trimesh.parent" in modules else from_array(np.asarray(source))
