"""What a scene is made of: layers of shapes, and keys to their colours."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from skelight.viz.colours import RISING, css, on_scale
from skelight.viz.figures import Heading

#: The swatches that explain a colouring, each a CSS colour and its meaning.
type Key = list[tuple[str, str]]
type Shape = Literal["points", "spheres", "tubes", "triangles"]


@dataclass
class SceneLayer:
    """K things that are drawn alike, and are switched on and off together.

    Attributes:
        positions: (K, 3), or (K, 2, 3) for tubes. The K things of triangles are their vertices.
        colours: (K, 3) or (3,), by the name of a colouring. The first serves for those not named.
        radii: (K,) of spheres, or (K, 2) of tubes. Tubes without them are lines.
        faces: (F, 3) of triangles.
        rows: (K,) each one's row, or -1, by the name of a table.
        table: the table whose row a click on it gives. Without one, clicks pass through.
        nodes: the joint at each of its positions, if it follows them when they are dragged.
        width: the least size of a point on the screen, in CSS pixels.
        is_surface: whether its points grow on the screen so as to close the gaps between them.
        framed: whether the first view has to include it.
    """

    name: str
    shape: Shape
    positions: np.ndarray
    colours: dict[str, np.ndarray]
    radii: np.ndarray | None = None
    faces: np.ndarray | None = None
    rows: dict[str, np.ndarray] = field(default_factory=dict)
    table: str | None = None
    nodes: np.ndarray | None = None
    width: float = 1.5
    opacity: float = 1.0
    is_surface: bool = False
    visible: bool = True
    framed: bool = True

    def subset(self, name: str, kept: np.ndarray) -> SceneLayer:
        """Some of a layer's things, under another name."""
        return replace(
            self,
            name=name,
            positions=self.positions[kept],
            radii=None if self.radii is None else self.radii[kept],
            colours={way: own[kept] if own.ndim > 1 else own for way, own in self.colours.items()},
            rows={table: rows[kept] for table, rows in self.rows.items()},
        )


def size_of(positions: np.ndarray) -> float:
    """The diagonal of the box around `positions` (..., 3)."""
    return float(np.linalg.norm(np.ptp(positions.reshape(-1, 3), axis=0))) if len(positions) else 0


def key_of(colours: np.ndarray, *meanings: str) -> Key:
    """A key to classes that have the `colours` (K, 3)."""
    return list(zip(map(css, colours), meanings, strict=True))


def scale_key(values: np.ndarray, heading: Heading, scale: np.ndarray = RISING) -> Key:
    """A key to a scale whose colours stand for `values`."""
    return key_of(scale, *map(replace(heading, digits=2).text, values))


def by_radius(radii: np.ndarray, heading: Heading) -> tuple[np.ndarray, Key]:
    """Colours (K, 3) for `radii` (K,) on a logarithmic scale, and their key."""
    high = radii.max(initial=1e-300)
    low = min(max(radii.min(initial=high), high / 100), high / 2)
    shares = np.log(radii.clip(low) / low) / np.log(high / low)
    return on_scale(shares), scale_key(np.geomspace(low, high, len(RISING)), heading)
