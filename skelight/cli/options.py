"""The arguments of `extract`, `classify`, `compare` and `view`."""

import argparse
from pathlib import Path

from skelight.core.units import METRES_PER_UNIT
from skelight.errors import SkelightError
from skelight.kinds import SKELETON_OPTIONS


def add_to_extract(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    _add_inputs(parser)
    add(
        "--kind",
        choices=list(SKELETON_OPTIONS),
        help="default: that of --weights, or else curve",
    )
    add("--out", type=Path, default=Path("skeletons"), metavar="DIR", help="default: skeletons")
    add(
        "--format",
        help="any of csv,png,html,labels,ply,obj,glb,bvh,swc,ma beside the JSON; for curves, csv "
        "by default; for trees also inventory,map,geojson,laz,treeqsm",
    )
    add(
        "--up",
        type=str.lower,
        choices=list("xyz"),
        help="default: found where the scan shows it; else y for glTF, and z for the rest",
    )
    _add_unit(parser, "of the scans' coordinates; default: the file's, if its format has one")
    add_columns(parser)
    add_workers(parser)
    add_device(parser)
    add("--force", action="store_true", help="redo results that are up to date, or were edited")
    _add_weights(parser)
    add = parser.add_argument_group("curve").add_argument
    add("--tree", action="store_true", help="leave loops open, and take a bare tree for a tree")
    add("--tiles", action="store_true", help="each folder of LAS or LAZ tiles is one forest")
    add("--root", type=float, nargs=3, metavar=("X", "Y", "Z"), help="default: the low, thick end")
    add(
        "--diameter-at",
        type=float,
        metavar="HEIGHT",
        help="above the base, in the scan's units; default: 1.3 m for trees in a known unit, "
        "else a tenth of the height",
    )
    about = "use a column's labels: 0 stem, 1 and up a leaf, -1 ground, or as in class:stem=2"
    add("--labels", metavar="COLUMN", help=about)
    add("--growth", action="store_true", help="each folder is one plant by date: track its leaves")
    add = parser.add_argument_group("medial").add_argument
    add("--nodes", type=int, metavar="N", help="nodes per skeleton; default: 100")
    add = parser.add_argument_group("human, for glb and bvh").add_argument
    add("--bones", type=str.lower, choices=["mixamo", "kinect"], help="default: mixamo")
    about = "a BVH, GLB, FBX or CMU .amc file for the rig to play; repeat it for several"
    add("--motion", type=Path, action="append", metavar="CLIP", help=about)
    add("--fps", type=float, help="of a folder of frames (default: 30), or of the clips")


def add_to_compare(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    _add_inputs(parser)
    add("--against", nargs="+", type=Path, metavar="INPUT", help="default: the inputs themselves")
    add("--top", type=int, default=5, metavar="K", help="neighbours per shape; default: 5")
    add("--out", type=Path, default=Path("comparison"), metavar="DIR", help="default: comparison")
    add("--rigid", action="store_true", help="also tell shapes apart by size and bending")
    _add_unit(parser, "for --rigid, of the scans whose format has none; default: m")
    add_columns(parser)
    add_workers(parser)
    _add_force(parser)


def add_to_classify(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    _add_inputs(parser)
    add("--up", type=str.lower, choices=list("xyz"), help="default: it is found")
    add("--top", type=int, default=3, metavar="K", help="classes per shape; default: 3")
    add("--out", type=Path, metavar="FILE.csv", help="also write them as a table")
    add_columns(parser)
    add_workers(parser)
    add_device(parser)
    _add_force(parser)
    _add_weights(parser)


def add_to_runs(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("runs", type=Path, nargs="+", metavar="RUN", help="a run's folder, or its name under runs/")
    add("--all", action="store_true", help="every score, not just the headline ones")


def add_to_view(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="a folder that extract has written")
    add("--port", type=int, default=0, help="on this machine's loopback; default: any free one")
    add("--no-browser", action="store_true", help="only print the address")


def add_columns(parser: argparse.ArgumentParser) -> None:
    about = "the columns of a text or NumPy table that hold x, y and z: names, or numbers from 1"
    parser.add_argument("--columns", metavar="X,Y,Z", help=about)


def add_workers(parser: argparse.ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--jobs", type=int, metavar="N", help="files at a time; default: one per core")
    add("--scheduler", metavar="ADDRESS", help="spread the files over this Dask cluster")


def add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", default="cpu", help="such as cuda or mps; default: cpu")


def check_top(top: int) -> None:
    if top < 1:
        raise SkelightError(f"--top must be 1 or more, not {top}")


def _add_inputs(parser: argparse.ArgumentParser) -> None:
    about = "a cloud, a mesh or a folder of them"
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help=about)


def _add_unit(parser: argparse.ArgumentParser, about: str) -> None:
    parser.add_argument("--unit", type=str.lower, choices=list(METRES_PER_UNIT), help=about)


def _add_force(parser: argparse.ArgumentParser) -> None:
    about = "replace tables that were edited, or are of other inputs; they are set aside"
    parser.add_argument("--force", action="store_true", help=about)


def _add_weights(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--weights", type=Path, metavar="FILE", help="a checkpoint from your own fit")
    add("--encoder", metavar="CLASS", help="permit importing that checkpoint's own encoder")
