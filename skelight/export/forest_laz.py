"""A scan of trees as LAZ, with each point's tree, label and height above the ground."""

from pathlib import Path
from typing import Any

import numpy as np

from skelight.core.cloud import Cloud
from skelight.core.labels import Label
from skelight.core.skeleton_data import SkeletonData
from skelight.core.stand import upright_axes
from skelight.errors import SkelightError
from skelight.measurements.forest_inventory import Inventory

_STEPS = 1e7  # at least so many span a cloud that had no LAS grid of its own


def write_laz(skeleton: SkeletonData, path: Path, cloud: Cloud | None) -> None:
    """A LAS or LAZ input keeps its header, its CRS and all its records, and gains three fields."""
    import laspy

    inventory = Inventory(skeleton)
    labels, objects = inventory.survey.labels, inventory.survey.point_objects
    if cloud is None or labels is None or objects is None or len(labels) != len(cloud.points):
        raise SkelightError("a labelled cloud needs a skeleton just extracted from that cloud")
    upright = cloud.points[:, upright_axes(inventory.survey.up)]
    heights = upright[:, 2] - inventory.stand.ground_levels(upright[:, :2])
    fields = {  # each with what a withheld record gets
        "skelight_tree": (objects.astype(np.int32), -1),
        "skelight_label": (labels, Label.STRAY),
        "skelight_height": (heights.astype(np.float32), np.nan),
    }
    records, rows = _records_of(cloud)
    if earlier := [name for name in fields if name in records.point_format.extra_dimension_names]:
        records.remove_extra_dims(earlier)
    records.add_extra_dims([laspy.ExtraBytesParams(n, v.dtype) for n, (v, _) in fields.items()])
    for name, (values, absent) in fields.items():
        column = np.full(len(records.points), absent, values.dtype)
        column[rows] = values
        records[name] = column
    with path.open("wb") as file:
        records.write(file, do_compress=True)


def _records_of(cloud: Cloud) -> tuple[Any, np.ndarray]:
    """A `laspy.LasData`, and the record (N,) of each of the cloud's points."""
    import laspy

    if cloud.path is not None and cloud.path.suffix.lower() in (".las", ".laz"):
        records, rows = laspy.read(cloud.path), cloud.rows
        if rows[-1] >= len(records.points) or not np.allclose(records.xyz[rows], cloud.points, 0):
            raise SkelightError(f"{cloud.path} has changed since it was read")
        for listed in filter(None, (records.vlrs, records.evlrs)):  # longer records void the index
            listed[:] = [record for record in listed if record.user_id != "copc"]
        return records, rows
    header = laspy.LasHeader(point_format=6, version="1.4")
    header.scales = np.full(
        3, 10 ** np.floor(np.log10(np.ptp(cloud.points, axis=0).max() / _STEPS))
    )
    header.offsets = cloud.points.min(axis=0)
    if cloud.crs is not None:
        from pyproj import CRS

        header.add_crs(CRS(cloud.crs))
    records = laspy.LasData(header)
    records.x, records.y, records.z = cloud.points.T
    return records, np.arange(len(cloud.points))
