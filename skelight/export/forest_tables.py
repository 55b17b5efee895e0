"""A skeleton of trees as a forester's tables, as TreeQSM's cylinders, and as GeoJSON."""

import json
from pathlib import Path

import numpy as np

from skelight.core.skeleton_data import SkeletonData
from skelight.core.stand import upright_axes
from skelight.core.units import unit_name
from skelight.export.tables import write_table
from skelight.geometry.vectors import unit
from skelight.measurements.curves import rows_of
from skelight.measurements.forest_inventory import Inventory

_MEAN_OVER_RMS = np.sqrt(2 / np.pi)  # of normally distributed distances


def write_inventory(table: str, skeleton: SkeletonData, path: Path) -> None:
    """`table` names one of an `Inventory`'s tables."""
    unit = {"unit": unit_name(skeleton.unit)}
    write_table((row | unit for row in getattr(Inventory(skeleton), table)), path)


def write_treeqsm(skeleton: SkeletonData, path: Path) -> None:
    """The 17 columns of TreeQSM's cylinder file, in its order, and then each cylinder's object.

    As there, Z is up, a tree's cylinders and branches count from 1, and 0 stands for none.
    """
    inventory = Inventory(skeleton)
    cylinders = inventory.measurements.cylinders_columns
    objects, branches, rows = (cylinders[name] for name in ("object", "branch", "cylinder"))
    nodes = skeleton.nodes[:, upright_axes(inventory.survey.up)]
    starts, ends = nodes[cylinders["start_node"]], nodes[cylinders["end_node"]]
    firsts = np.searchsorted(objects, objects)
    columns = {
        "radius": cylinders["radius"],
        "length": cylinders["length"],
        **{f"start_{name}": a for name, a in zip("xyz", starts.T, strict=True)},
        **{f"axis_{name}": a for name, a in zip("xyz", unit(ends - starts).T, strict=True)},
        "parent": np.where(cylinders["parent"] < 0, 0, cylinders["parent"] - firsts + 1),
        "extension": np.where(np.diff(branches, append=-1) == 0, rows - firsts + 2, 0),
        "branch": branches - branches[firsts] + 1,
        "branch_order": inventory.measurements.branches_columns["order"][branches],
        "position_in_branch": rows - np.searchsorted(branches, branches) + 1,
        "mad": _MEAN_OVER_RMS * cylinders["residual"],
        "SurfCov": cylinders["seen_share"],
        "added": cylinders["inferred"],
        "UnmodRadius": cylinders["radius"],
        "object": objects,
    }
    write_table(rows_of(columns), path, list(columns))


def write_geojson(skeleton: SkeletonData, path: Path) -> None:
    """A point for each stem, with its inventory row: in WGS 84, or without a CRS as scanned."""
    inventory = Inventory(skeleton)
    positions = skeleton.nodes[inventory.survey.roots][:, upright_axes(inventory.survey.up)[:2]]
    if (crs := inventory.stand.crs) is not None:
        from pyproj import CRS, Transformer

        if (source := CRS(crs)).geodetic_crs is not None:  # a site's own grid has none
            to_degrees = Transformer.from_crs(source, "EPSG:4326", always_xy=True)
            positions = np.column_stack(to_degrees.transform(*positions.T))
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": place},
            "properties": row | {"unit": unit_name(skeleton.unit)},
        }
        for place, row in zip(positions.tolist(), inventory.trees, strict=True)
    ]
    document = {"type": "FeatureCollection", "features": features}
    path.write_text(json.dumps(document, allow_nan=False) + "\n")
