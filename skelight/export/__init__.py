"""Writers, in one table from a file's suffix to its function."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from skelight.core.cloud import Cloud
from skelight.core.skeleton_data import SkeletonData
from skelight.errors import SkelightError, error_context
from skelight.export.bvh import write_bvh_files, write_pose
from skelight.export.forest_laz import write_laz
from skelight.export.forest_tables import write_geojson, write_inventory, write_treeqsm
from skelight.export.glb import write_glb
from skelight.export.labelled import write_labelled
from skelight.export.measured import write_edges, write_main_table, write_measured, write_nodes
from skelight.export.skeleton_meshes import write_ma, write_obj, write_ply
from skelight.export.swc import write_swc
from skelight.io.skeleton_json import write_json
from skelight.rigging.rig import RigData
from skelight.runtime.atomic import atomic_write
from skelight.viz.page import write_html
from skelight.viz.picture import write_png
from skelight.viz.stem_map import write_stem_map

type Writer = Callable[[SkeletonData, Path, Cloud | None, str], None]


def _plain(writer: Callable[[SkeletonData, Path], None]) -> Writer:
    return lambda skeleton, path, cloud, up: writer(skeleton, path)


def _write_glb(skeleton: SkeletonData, path: Path, cloud: Cloud | None, up: str) -> None:
    if skeleton.body is None:
        write_glb(skeleton, path)
    else:
        _write_rigged_glb(RigData(skeleton), cloud, path)


def _write_rigged_glb(rig: RigData, cloud: Cloud | None, path: Path) -> None:
    from skelight.export.rigged_glb import write_rigged_glb  # trimesh is slow to import

    write_rigged_glb(rig, cloud, path)


WRITERS: dict[str, Writer] = {
    ".json": _plain(write_json),
    ".bvh": _plain(write_pose),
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
    ".leaves.csv": _plain(partial(write_measured, "leaves")),
    ".cylinders.csv": _plain(partial(write_measured, "cylinders")),
    ".labels.ply": lambda skeleton, path, cloud, up: write_labelled(skeleton, path, cloud),
    ".plot.csv": _plain(partial(write_inventory, "plot")),
    ".taper.csv": _plain(partial(write_inventory, "taper")),
    ".classes.csv": _plain(partial(write_inventory, "classes")),
    ".treeqsm.csv": _plain(write_treeqsm),
    ".geojson": _plain(write_geojson),
    ".map.png": _plain(write_stem_map),
    ".labels.laz": lambda skeleton, path, cloud, up: write_laz(skeleton, path, cloud),
}


def write(
    skeleton: SkeletonData, path: Path, cloud: Cloud | None, up: str, suffix: str | None = None
) -> None:
    """Write a skeleton whole or not at all. The longest known ending of the name is its format."""
    with error_context(path):
        endings = filter(f".{path.name}".lower().endswith, WRITERS)
        writer = WRITERS.get(suffix or max(endings, key=len, default=""))
        if writer is None:
            raise SkelightError(f"unknown format; the known ones are {', '.join(WRITERS)}")
        with atomic_write(path) as temporary:
            writer(skeleton, temporary, cloud, up)


def write_rig(rig: RigData, path: Path, cloud: Cloud | None) -> None:
    """Write a rig as BVH, or as GLB with `cloud` skinned to it, whole or not at all."""
    with error_context(path):
        if path.suffix.lower() == ".bvh":
            write_bvh_files(rig, path)
        elif path.suffix.lower() == ".glb":
            with atomic_write(path) as temporary:
                _write_rigged_glb(rig, cloud, temporary)
        else:
            raise SkelightError("a rig is saved as .glb or .bvh")
