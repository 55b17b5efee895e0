"""Readers, in one table from a file's suffix to its function."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

from skelight.core.cloud import Cloud
from skelight.errors import SkelightError, error_context, unreadable_as
from skelight.io.arrays import read_npy, read_npz
from skelight.io.las import read_las
from skelight.io.meshes import read_mesh
from skelight.io.off import read_off
from skelight.io.pcd import read_pcd
from skelight.io.ply import read_ply
from skelight.io.text import read_text

READERS: dict[str, Callable[[Path], Cloud]] = {
    ".csv": read_text,
    ".glb": read_mesh,
    ".gltf": read_mesh,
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
    ".txt": read_text,
    ".xyz": read_text,
}


def read(path: str | PathLike[str]) -> Cloud:
    """Read a cloud or a mesh. Any fault is a `SkelightError` that names the file."""
    path = Path(path)
    with error_context(path):
        size = path.stat().st_size
        reader = READERS.get(path.suffix.lower())
        if reader is None:
            raise SkelightError(f"unknown format; the known ones are {', '.join(READERS)}")
        if size == 0:
            raise SkelightError("the file is empty")
        with unreadable_as(path.suffix[1:].upper()):
            cloud = reader(path)
    cloud.path = path.absolute()
    return cloud
