"""Readers and writers, by suffix."""

import re
from collections.abc import Callable
from functools import partial
from os import PathLike
from pathlib import Path

from skelight.cloud import Cloud
from skelight.errors import SkelightError, blaming, unreadable_as
from skelight.io.arrays import read_npy, read_npz
from skelight.io.atomic import replacing
from skelight.io.bvh import MARK, write_bvh
from skelight.io.glb import write_glb
from skelight.io.labelled import write_labelled
from skelight.io.las import read_las
from skelight.io.measured import HEADERS, write_edges, write_main_table, write_measured, write_nodes
from skelight.io.meshes import read_mesh
from skelight.io.off import read_off
from skelight.io.page import write_html
from skelight.io.pcd import read_pcd
from skelight.io.picture import write_png
from skelight.io.ply import read_ply
from skelight.io.skeleton_json import FORMAT, write_json
from skelight.io.skeleton_meshes import write_ma, write_obj, write_ply
from skelight.io.swc import write_swc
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

Writer = Callable[[Skeleton, Path, Cloud | None, str], None]


def _plain(writer: Callable[[Skeleton, Path], None]) -> Writer:
    return lambda skeleton, path, cloud, up: writer(skeleton, path)


def _write_glb(skeleton: Skeleton, path: Path, cloud: Cloud | None, up: str) -> None:
    if skeleton.body is None:
        write_glb(skeleton, path)
    else:
        from skelight.io.rigged_glb import write_rigged_glb  # it imports trimesh

        write_rigged_glb(skeleton.rig(), cloud, path)


WRITERS: dict[str, Writer] = {
    ".json": _plain(write_json),
    ".bvh": lambda skeleton, path, cloud, up: write_bvh(skeleton.rig(), path),
    ".glb": _write_glb,
    ".html": write_html,
    ".ma": _plain(write_ma),
    ".obj": _plain(write_obj),
    ".ply": _plain(write_ply),
    ".png": write_png,
    ".swc": _plain(write_swc),
    ".csv": _plain(write_main_table),
    ".nodes.csv": _plain(write_nodes),
    ".edges.csv": _plain(write_edges),
    ".summary.csv": _plain(partial(write_measured, "summary")),
    ".branches.csv": _plain(partial(write_measured, "branches")),
    ".cylinders.csv": _plain(partial(write_measured, "cylinders")),
    ".labels.ply": lambda skeleton, path, cloud, up: write_labelled(skeleton, path, cloud),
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
            cloud = reader(path)
    cloud.path = path.absolute()
    return cloud


def write(
    skeleton: Skeleton, path: Path, cloud: Cloud | None, up: str, suffix: str | None = None
) -> None:
    """Write a skeleton whole or not at all. The longest known ending of the name is its format."""
    with blaming(path):
        endings = filter(f".{path.name}".lower().endswith, WRITERS)
        writer = WRITERS.get(suffix or max(endings, key=len, default=""))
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
    """Whether skelight wrote it. Most formats have room for a mark near their start."""
    try:
        with path.open("rb") as file:
            start = file.read(128).decode("latin-1")
    except OSError:
        return False
    if path.suffix == ".ma":  # which is also the suffix of Maya's scenes
        return re.match(r"\d+ \d+ \d+\r?\nv ", start) is not None
    if path.suffix == ".csv":
        return start.startswith(HEADERS)
    return (MARK if path.suffix == ".bvh" else FORMAT) in start
