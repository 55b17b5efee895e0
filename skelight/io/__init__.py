"""Readers and writers, by suffix."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

from skelight.cloud import Cloud
from skelight.errors import SkelightError, blaming, unreadable_as
from skelight.io.arrays import read_npy, read_npz
from skelight.io.atomic import replacing
from skelight.io.las import read_las
from skelight.io.meshes import read_mesh
from skelight.io.off import read_off
from skelight.io.pcd import read_pcd
from skelight.io.picture import write_png
from skelight.io.ply import read_ply
from skelight.io.skeleton_json import FORMAT, write_json
from skelight.io.skeleton_meshes import write_ma, write_obj, write_ply
from skelight.io.text import read_text
from skelight.skeleton import Skeleton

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

WRITERS: dict[str, Callable[[Skeleton, Path, Cloud | None, str], None]] = {
    ".json": lambda skeleton, path, cloud, up: write_json(skeleton, path),
    ".ma": lambda skeleton, path, cloud, up: write_ma(skeleton, path),
    ".obj": lambda skeleton, path, cloud, up: write_obj(skeleton, path),
    ".ply": lambda skeleton, path, cloud, up: write_ply(skeleton, path),
    ".png": write_png,
}


def read(path: str | PathLike[str]) -> Cloud:
    """Read a cloud or a mesh. Any fault is a `SkelightError` that names the file."""
    path = Path(path)
    with blaming(path):
        size = path.stat().st_size
        reader = READERS.get(path.suffix.lower())
        if reader is None:
            raise SkelightError(f"unknown format; the known ones are {', '.join(READERS)}")
        if size == 0:
            raise SkelightError("the file is empty")
        with unreadable_as(path.suffix[1:].upper()):
            return reader(path)


def write(skeleton: Skeleton, path: Path, cloud: Cloud | None = None, up: str = "z") -> None:
    """Write a skeleton whole or not at all."""
    with blaming(path):
        writer = WRITERS.get(path.suffix.lower())
        if writer is None:
            raise SkelightError(f"unknown format; the known ones are {', '.join(WRITERS)}")
        with replacing(path) as draft:
            writer(skeleton, draft, cloud, up)


def find_clouds(folder: Path) -> list[Path]:
    """The files of a known format at any depth, apart from hidden ones and skeletons."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in READERS
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not is_skeleton_file(path)
    )


def is_skeleton_file(path: Path) -> bool:
    """Whether skelight wrote it. Every format but `.ma` has room for a mark near its start."""
    try:
        with path.open("rb") as file:
            return path.suffix == ".ma" or FORMAT.encode() in file.read(128)
    except OSError:
        return False
