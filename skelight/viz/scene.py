"""A skeleton in its scan, as the browser's viewer takes it. Pages and `skelight view` share it."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from skelight.core.cloud import Cloud
from skelight.core.skeleton_data import SkeletonData
from skelight.core.units import unit_name
from skelight.viz.axes import viewing_axes
from skelight.viz.curve_layers import curve_layers
from skelight.viz.layers import Key, SceneLayer, size_of
from skelight.viz.node_layers import body_layers, medial_layers
from skelight.viz.part_tables import part_tables
from skelight.viz.sample import sample_of, some_rows

_MOST_AROUND = 30_000  # points around a body or a medial mesh, which has to show through them
_SPACING_PROBES = 20_000


@dataclass(frozen=True)
class Detail:
    """The most that is drawn: a fair sample of the points, and the thickest tubes."""

    points: int
    tubes: int


@dataclass
class Scene:
    """Layers in the scan's frame, with the tables that they refer to.

    Attributes:
        colourings: the key of each way to colour the layers.
        origin: (3,) the browser works in float32, so it gets positions relative to this.
        axes: (3, 3) whose columns point right, away and up.
        size: about how far it is across.
        note: what was left out of the drawing.
    """

    name: str
    layers: list[SceneLayer]
    colourings: dict[str, Key]
    tables: dict[str, dict[str, Any]]
    unit: str
    origin: np.ndarray
    axes: np.ndarray
    size: float
    note: str

    def placed(self, positions: np.ndarray) -> np.ndarray:
        """Positions (..., 3) of the scan, in the viewer's frame."""
        return ((positions - self.origin) @ self.axes).astype(np.float32)

    def packed(self, **extras: Any) -> bytes:
        """The scene with any `extras`, as `static/unpack.js` reads it.

        That is the length of a JSON header in four bytes, the header, and the arrays that it names.
        """
        arrays = bytearray()

        def reference(values: np.ndarray) -> dict[str, Any]:
            values = values.astype(np.int32) if values.dtype == np.int64 else values
            arrays.extend(bytes(-len(arrays) % 8))
            start = len(arrays)
            arrays.extend(values.tobytes())
            return {"$array": values.dtype.name, "start": start, "length": values.size}

        layers = [self._described(layer) for layer in self.layers if len(layer.positions)]
        header = json.dumps(vars(self) | {"layers": layers} | extras, default=reference).encode()
        header += b" " * (-(len(header) + 4) % 8)
        return len(header).to_bytes(4, "little") + header + arrays

    def _described(self, layer: SceneLayer) -> dict[str, Any]:
        own = {"count": len(layer.positions), "positions": self.placed(layer.positions)}
        own |= {"spacing": _spacing(layer.positions) if layer.is_surface else 0.0}
        own |= {"radii": None if layer.radii is None else layer.radii.astype(np.float32)}
        return vars(layer) | own


def scene_of(skeleton: SkeletonData, cloud: Cloud | None, up: str, detail: Detail) -> Scene:
    """The scene of a skeleton of any kind, with `up` upwards."""
    most = detail.points if skeleton.survey else min(detail.points, _MOST_AROUND)
    sample = sample_of(skeleton, cloud, most) if cloud else None
    thinned = []
    if cloud and sample and cloud.faces is None and len(sample.rows) < sample.scanned:
        thinned.append(f"{len(sample.rows):,} of {sample.scanned:,} points")
    if skeleton.survey is not None:
        layers, keys = curve_layers(skeleton, sample, detail.tubes)
        if len(skeleton.edges) > detail.tubes:
            thinned.append(f"the thickest {detail.tubes:,} of {len(skeleton.edges):,} tubes")
    else:
        layers, keys = (body_layers if skeleton.body else medial_layers)(skeleton, sample)
    return Scene(
        name=source_name(skeleton),
        layers=layers,
        colourings=keys,
        tables=part_tables(skeleton),
        unit=unit_name(skeleton.unit),
        origin=(skeleton.nodes.min(axis=0) + skeleton.nodes.max(axis=0)) / 2,
        axes=viewing_axes(skeleton, up),
        size=max(size_of(layer.positions) for layer in layers if layer.framed) or 1.0,
        note=f"Showing {' and '.join(thinned)}." if thinned else "",
    )


def source_name(skeleton: SkeletonData) -> str:
    """The name of the file that a skeleton was extracted from."""
    return str(skeleton.provenance.get("source", {}).get("name", "Skeleton"))


def _spacing(points: np.ndarray) -> float:
    """The usual distance between neighbours among `points` (P, 3), if they lie on surfaces."""
    probes = points[some_rows(len(points), _SPACING_PROBES)]
    if len(probes) < 3:
        return 0.0
    distances = KDTree(probes, balanced_tree=False).query(probes[::8], [3])[0]
    return float(np.median(distances) * np.sqrt(len(probes) / len(points)))
