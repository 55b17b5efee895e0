"""Whatever a caller may hand over as a shape."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from os import PathLike
from typing import Any

import numpy as np

from skelight.core.cloud import Cloud
from skelight.errors import error_context
from skelight.io import read, require_usable
from skelight.io.arrays import from_array
from skelight.io.columns import ColumnRequest, Columns
from skelight.io.meshes import from_trimesh


@contextmanager
def opened(
    source: Any, columns: Columns | None = None, attributes: Columns = ()
) -> Iterator[Cloud]:
    """The source's cloud. If it is a file, any error inside names it."""
    with error_context(source) if isinstance(source, str | PathLike) else nullcontext():
        yield as_cloud(source, columns, attributes)


def as_cloud(source: Any, columns: Columns | None = None, attributes: Columns = ()) -> Cloud:
    """From a path, an array or tensor with a row per point, a `Cloud`, or a trimesh object.

    `columns` and `attributes` are those of `read`.
    """
    if isinstance(source, str | PathLike):
        return read(source, columns, attributes)
    request = ColumnRequest.of(columns, attributes)
    # By their modules' names, so that neither library has to be imported.
    modules = {base.__module__ for base in type(source).__mro__}
    if isinstance(source, Cloud):
        cloud = source
    elif "trimesh.parent" in modules:
        cloud = from_trimesh(source)
    elif "torch" in modules:
        cloud = from_array(source.detach().cpu().double().numpy(), request)
    else:
        cloud = from_array(np.asarray(source), request)
    require_usable(cloud, request)
    return cloud
