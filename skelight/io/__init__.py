"""Readers, in one table from a file's suffix to its function."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

from skelight.core.cloud import Cloud
from skelight.errors import SkelightError, error_context, unreadable_as
from skelight.io.arrays import read_npy, read_npz
from skelight.io.columns import ColumnRequest, Columns
from skelight.io.e57 import read_e57
from skelight.io.fbx import read_fbx
from skelight.io.gltf_scene import read_gltf
from skelight.io.las import read_las
from skelight.io.meshes import read_mesh
from skelight.io.off import read_off
from skelight.io.pcd import read_pcd
from skelight.io.ply import read_ply
from skelight.io.precision import require_measurable
from skelight.io.text import read_text

READERS: dict[str, Callable[[Path, ColumnRequest], Cloud]] = {
    ".asc": read_text,
    ".csv": read_text,
    ".e57": read_e57,
    ".fbx": read_fbx,
    ".glb": read_gltf,
    ".gltf": read_gltf,
    ".las": read_las,
    ".laz": read_las,
    ".npy": read_npy,
    ".npz": read_npz,
    ".obj": read_mesh,
    ".off": read_off,
    ".pcd": read_pcd,
    ".ply": read_ply,
    ".pts": read_text,
    ".stl": read_mesh,
    ".tsv": read_text,
    ".txt": read_text,
    ".xyz": read_text,
    ".xyzn": read_text,
    ".xyzrgb": read_text,
}


def read(
    path: str | PathLike[str], columns: Columns | None = None, attributes: Columns = ()
) -> Cloud:
    """Read a cloud or a mesh. Any fault is a `SkelightError` that names the file.

    Args:
        path: the file, whose suffix gives its format.
        columns: the columns of a text or NumPy table that hold x, y and z, as names or as numbers
            from 1: `"2,3,4"` or `["east", "north", "up"]`. Other formats ignore it.
        attributes: further columns to put in `Cloud.attributes`, named or numbered likewise.
    """
    path, request = Path(path), ColumnRequest.of(columns, attributes)
    with error_context(path):
        size = path.stat().st_size
        reader = READERS.get(path.suffix.lower())
        if reader is None:
            raise SkelightError(f"unknown format; the known ones are {', '.join(READERS)}")
        if size == 0:
            raise SkelightError("the file is empty")
        with unreadable_as(path.suffix[1:].upper()):
            cloud = reader(path, request)
        require_usable(cloud, request)
    cloud.path = path.absolute()
    return cloud


def require_usable(cloud: Cloud, request: ColumnRequest) -> None:
    """Refuse a cloud that lacks a requested attribute, or that cannot be measured."""
    if missing := [name for name in request.attributes if name not in cloud.attributes]:
        raise SkelightError(f"it has no column or attribute {missing[0]!r}")
    require_measurable(cloud.points)
