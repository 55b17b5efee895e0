"""A skeleton as a solid to look at, and the colours of its parts."""

import numpy as np

from skelight.bodies import joints as tree
from skelight.bodies import parts as body_parts
from skelight.core.labels import Label
from skelight.core.skeleton_data import SkeletonData
from skelight.geometry.vectors import perpendicular, unit
from skelight.measurements.curves import Measurements

SIDES = 8
_PALETTE = np.array(
    [
        [140, 81, 10],
        [213, 62, 79],
        [50, 116, 189],
        [244, 140, 30],
        [123, 50, 148],
        [0, 158, 170],
        [222, 90, 174],
        [40, 50, 120],
    ],
    np.uint8,
)
_LABEL_COLOURS = np.array(
    [[150, 150, 150], [110, 190, 110], [214, 190, 150], [60, 60, 60]], np.uint8
)


def tube_mesh(skeleton: SkeletonData, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Vertices (2 * SIDES per edge) and triangles of a cone around each of those edges."""
    ends = skeleton.nodes[skeleton.edges[edges]]
    has_branches = skeleton.survey is not None and (skeleton.survey.branches >= 0).all()
    radii = (Measurements(skeleton).end_radii if has_branches else skeleton.radii[skeleton.edges])[
        edges
    ]
    along = unit(ends[:, 1] - ends[:, 0])
    across = unit(perpendicular(along))
    angles = np.linspace(0, 2 * np.pi, SIDES, endpoint=False)[:, None]
    spokes = np.cos(angles) * across[:, None] + np.sin(angles) * np.cross(along, across)[:, None]
    vertices = ends[:, :, None] + radii[..., None, None] * spokes[:, None]
    a, b = np.arange(SIDES), (np.arange(SIDES) + 1) % SIDES
    triangles = np.hstack([[a, b, b + SIDES], [a, b + SIDES, a + SIDES]]).T
    starts = 2 * SIDES * np.arange(len(edges))
    return vertices.reshape(-1, 3), (starts[:, None, None] + triangles).reshape(-1, 3)


def part_colours(parts: np.ndarray) -> np.ndarray:
    """(N, 3) bytes. Part 0, the trunk, has a colour to itself; a midrib is green."""
    colours = _PALETTE[np.where(parts > 0, (parts - 1) % (len(_PALETTE) - 1) + 1, 0)]
    colours[parts < 0] = _LABEL_COLOURS[Label.LEAF]
    return colours


def edge_parts(skeleton: SkeletonData) -> np.ndarray:
    """(E,) what to colour edges by: their branch, or for named joints their own number."""
    if skeleton.survey is not None:
        return skeleton.survey.branches
    return np.arange(len(skeleton.edges)) if skeleton.names else np.ones(len(skeleton.edges), int)


def label_colours(labels: np.ndarray) -> np.ndarray:
    return _LABEL_COLOURS[labels]


def body_colours(labels: np.ndarray) -> np.ndarray:
    """(N, 3) bytes: a colour per joint, paler along its bone, and dark for no part."""
    colours = part_colours(body_parts.ENDS[:, 0])
    colours[tree.JOINTS :] = colours[tree.JOINTS :] // 2 + 120
    return np.vstack([colours, _LABEL_COLOURS[Label.STRAY]])[labels]
