"""The tables that a page shows beside its scene: of objects, branches, leaves, joints or nodes."""

from dataclasses import asdict
from typing import Any

import numpy as np

from skelight.bodies import joints as tree
from skelight.core.skeleton_data import SkeletonData
from skelight.core.units import unit_name
from skelight.measurements.curves import Measurements
from skelight.viz.figures import heading_of

# What fits beside the scene. A row's other columns are shown when it is chosen.
_LISTED = {
    "object": ("height", "diameter", "length", "volume", "branches"),
    "tree": ("height", "diameter", "length", "volume", "branches"),
    "plant": ("height", "length", "branches", "leaves", "leaf_area"),
    "branch": ("parent", "order", "length", "radius", "angle", "volume"),
    "leaf": ("branch", "length", "width", "area", "inclination", "azimuth"),
    "joint": ("name", "person", "confidence", "radius"),
    "node": ("name", "radius", "x", "y", "z"),
}


def part_tables(skeleton: SkeletonData) -> dict[str, dict[str, Any]]:
    """Each table under the name by which a scene's layers refer to it, with its columns.

    A table's `item` is what one row is called, and its first column holds that row's number.
    """
    unit = unit_name(skeleton.unit)

    def table(name: str, item: str, key: str, columns: dict[str, Any]) -> dict[str, Any]:
        listed = [key, *(column for column in _LISTED[item] if column in columns)]
        described = [
            asdict(heading_of(column, unit))
            | {"name": column, "listed": column in listed, "values": _plain(columns[column])}
            for column in dict.fromkeys([*listed, *columns])
            if column not in ("pieces", "up")
        ]
        described[0]["label"] = item
        title = f"{item}s" if name == "objects" else name
        return {"title": title.capitalize(), "item": item, "columns": described}

    if (survey := skeleton.survey) is not None:
        measured = Measurements(skeleton)
        tables = {"branches": table("branches", "branch", "branch", measured.branches_columns)}
        if survey.leaves is not None and len(survey.leaves.numbers):
            tables["leaves"] = table("leaves", "leaf", "leaf", measured.leaves_columns)
        objects = table("objects", object_noun(skeleton), "object", measured.summary_columns)
        return {"objects": objects} | tables if skeleton.stand else tables | {"objects": objects}
    numbers = np.arange(len(skeleton.nodes))
    columns: dict[str, Any] = {"number": numbers}
    columns |= dict(zip(("x", "y", "z", "radius"), skeleton.balls.T, strict=True))
    if skeleton.names:
        columns["name"] = np.array(skeleton.names, object)
    if (body := skeleton.body) is None:
        return {"nodes": table("nodes", "node", "number", columns)}
    if body.people > 1:
        columns["person"] = numbers // tree.JOINTS
    return {
        "joints": table("joints", "joint", "number", columns | {"confidence": body.confidences})
    }


def object_noun(skeleton: SkeletonData) -> str:
    """What a curve skeleton's objects are called."""
    has_leaves = skeleton.survey and skeleton.survey.leaves and len(skeleton.survey.leaves.numbers)
    return "tree" if skeleton.stand else "plant" if has_leaves else "object"


def _plain(values: np.ndarray) -> np.ndarray | list[Any]:
    return values.astype(np.float64) if values.dtype.kind in "fiub" else values.tolist()
