"""LAS and LAZ, through laspy."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from skelight.core.cloud import Cloud
from skelight.errors import SkelightError
from skelight.io.columns import ColumnRequest, as_attribute, find_column
from skelight.io.declared_units import common_unit, crs_unit
from skelight.io.limits import require_rows, require_within_limit
from skelight.io.meshes import joined

_CHUNK = 1 << 21
_BLOCK = 1 << 14  # records, which stay in the processor's cache while each field is taken out
# GeoTIFF's keys, with which LAS before 1.4 describes a CRS, and EPSG's codes of units.
_MODEL_TYPE, _HORIZONTAL_UNIT, _VERTICAL_UNIT = 1024, 3076, 4099
_PROJECTED = 1
_EPSG_UNITS = {9001: "m", 9002: "ft", 9003: "us-ft"}


def read_las(path: Path, request: ColumnRequest) -> Cloud:
    """The points that are not withheld, with their classes and the file's CRS."""
    import laspy

    with laspy.open(path) as file:
        header, promised = file.header, file.header.point_count
        if not header.are_points_compressed:
            room = path.stat().st_size - header.offset_to_point_data
            require_rows("points", promised, max(room, 0) // header.point_format.size)
        require_within_limit(promised)
        names = list(header.point_format.dimension_names)
        extra = {key: names[find_column(names, key)] for key in request.attributes}
        extra["classification"] = "classification"
        chunks = [
            (points, kept, *(as_attribute(np.asarray(records[name])) for name in extra.values()))
            for records, points, kept in point_chunks(file)
        ]
    require_rows("points", promised, sum(len(chunk[0]) for chunk in chunks))
    if not chunks:
        raise SkelightError("there are no points")
    points, kept, *values = (joined(list(column)) for column in zip(*chunks, strict=True))
    cloud = Cloud(points, attributes=dict(zip(extra, values, strict=True)))
    cloud.keep(kept, "all its points are marked as withheld")
    cloud.unit, cloud.crs = georeference(header, cloud.points[0])
    return cloud


def point_chunks(file: Any, size: int = _CHUNK) -> Iterator[tuple[Any, np.ndarray, np.ndarray]]:
    """An open `laspy.LasReader`, in chunks of `size` records.

    Yields the records, their coordinates (n, 3), and which of them (n,) are not withheld.
    """
    for records in file.chunk_iterator(size):
        points, kept = np.empty((len(records), 3), order="F"), np.empty(len(records), bool)
        for start in range(0, len(records), _BLOCK):
            rows = slice(start, start + _BLOCK)
            block = records[rows]
            for axis, name in enumerate("XYZ"):
                np.multiply(block.array[name], records.scales[axis], out=points[rows, axis])
                points[rows, axis] += records.offsets[axis]
            kept[rows] = np.asarray(block.withheld) == 0
        yield records, points, kept


def georeference(header: Any, point: np.ndarray) -> tuple[str | None, str | None]:
    """The unit, and the CRS as WKT, of a file that holds `point` (3,). Either may be unknown."""
    records = [*header.vlrs, *(header.evlrs or ())]
    if not any(record.user_id == "LASF_Projection" for record in records):
        return None, None
    from pyproj.exceptions import CRSError

    try:
        crs = header.parse_crs()
    except CRSError:
        crs = None
    has_wkt = crs is not None and any(getattr(record, "string", "") for record in records)
    entries = (key for record in records for key in getattr(record, "geo_keys", ()))
    keys = {} if has_wkt else {key.id: key.value_offset for key in entries}
    if crs is not None and crs.is_geographic and keys.get(_MODEL_TYPE) == _PROJECTED:
        crs = None  # only the datum of a projection that has no EPSG code
    own = None if crs is None else crs_unit(crs, point)
    unit = _EPSG_UNITS.get(keys.get(_HORIZONTAL_UNIT, 0), own)
    common_unit([unit, _EPSG_UNITS.get(keys.get(_VERTICAL_UNIT, 0))])
    return unit, crs.to_wkt() if own is not None and own == unit else None
