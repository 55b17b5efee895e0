"""E57, the exchange format of terrestrial laser scanners, through pye57."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from skelight.core.cloud import Cloud
from skelight.errors import SkelightError
from skelight.io.columns import ColumnRequest
from skelight.io.declared_units import crs_unit
from skelight.io.limits import require_within_limit
from skelight.io.meshes import joined


def read_e57(path: Path, request: ColumnRequest) -> Cloud:
    """The valid points of all scans, each moved by its pose into the file's frame."""
    import pye57

    try:
        with pye57.E57(str(path)) as file:
            counts = [file.get_header(index).point_count for index in range(file.scan_count)]
            require_within_limit(sum(counts))
            scans = [_scan_points(file, index) for index, count in enumerate(counts) if count]
            has_crs = file.root.isDefined("coordinateMetadata")
            description = file.root["coordinateMetadata"].value() if has_crs else ""
    except pye57.libe57.E57Exception as error:  # whose further lines are for its own developers
        raise SkelightError(f"cannot be read as E57: {str(error).splitlines()[0]}") from error
    cloud = Cloud(joined(scans) if scans else np.empty(0), unit="m")
    if description.strip():
        import pyproj

        with suppress(pyproj.exceptions.CRSError):  # scanners also write free text there
            crs = pyproj.CRS.from_user_input(description)
            if unit := crs_unit(crs, cloud.points[0]):
                cloud.unit, cloud.crs = unit, crs.to_wkt()
    return cloud


def _scan_points(file: Any, index: int) -> np.ndarray:
    """(N, 3). pye57 takes a pose's parts in the file's order, so they are read by name here."""
    from pye57.utils import convert_spherical_to_cartesian
    from scipy.spatial.transform import Rotation

    fields = file.read_scan(index, transform=False, ignore_missing_fields=True)
    if "cartesianX" in fields:
        points = np.column_stack([fields[f"cartesian{axis}"] for axis in "XYZ"])
    else:
        polar = [fields[f"spherical{name}"] for name in ("Range", "Azimuth", "Elevation")]
        points = convert_spherical_to_cartesian(np.column_stack(polar))
    scan = file.get_header(index).node
    if scan.isDefined("pose/rotation"):
        quaternion = [scan["pose"]["rotation"][part].value() for part in "xyzw"]
        if any(quaternion):  # some programs write zeros for no rotation
            points = points @ Rotation.from_quat(quaternion).as_matrix().T
    if scan.isDefined("pose/translation"):
        points += [scan["pose"]["translation"][axis].value() for axis in "xyz"]
    return points
