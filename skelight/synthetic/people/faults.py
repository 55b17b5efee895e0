"""What scanners and depth cameras get wrong."""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import uniform_filter

from skelight.bodies import joints as tree
from skelight.bodies.parts import ENDS, NO_PART
from skelight.bodies.rotations import frame_along
from skelight.geometry.candidates import MIN_POINTS
from skelight.geometry.depth import DepthImage
from skelight.geometry.vectors import unit
from skelight.synthetic.choices import pick

UP = np.array([0.0, 1.0, 0.0])


def depth_camera_points(
    rng: Generator, image: DepthImage, height: float, crudeness: float
) -> tuple[np.ndarray, np.ndarray]:
    """Degrade a depth image as a cheap camera does: dilate, blur, ripple and quantise it.

    Returns its points (N, 3), and the mesh's face (N,) that each shows.
    """
    depths, faces = image.heights, image.faces
    for axis in (0, 1) * round(2.2 * crudeness * height / (140 * image.pixel)):
        shift = pick(rng, [-1, 1])
        for step in (shift, -shift)[: 1 + (rng.random() < 0.5)]:
            nearer = np.roll(depths, step, axis)
            grown = nearer > depths + 0.015 * height
            depths, faces = (
                np.where(grown, nearer, depths),
                np.where(grown, np.roll(faces, step, axis), faces),
            )
    filled = faces >= 0
    i, j = np.nonzero(filled)
    blurred = [
        uniform_filter(values, 5)[i, j] for values in (depths * filled, filled.astype(np.float32))
    ]
    z = depths[i, j] + crudeness * (blurred[0] / blurred[1] - depths[i, j]).clip(
        -0.03 * height, 0.03 * height
    )
    xy = image.corner + image.pixel * np.column_stack([i, j])
    ripples = np.sin(xy @ rng.normal(0, 80 / height, (2, 3)) + 1)
    xy += height * crudeness * 0.003 * ripples[:, :2]
    z += height * crudeness * (0.003 * ripples.sum(axis=1) + rng.normal(0, 0.002, len(z)))
    if rng.random() < 0.6:
        quantum = height * (0.002 + crudeness * rng.uniform(0.008, 0.018))
        z = quantum * np.round(z / quantum)
    return np.column_stack([xy, z]) @ image.view.T, faces[i, j]


def partly_seen(rng: Generator, points: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """(N,) the points that are left when the scanner's range ends, or a limb is missing."""
    if rng.random() < 0.2:
        limb = tree.LIMBS[rng.integers(1, len(tree.LIMBS))]
        return ~np.isin(parts, np.flatnonzero(np.isin(ENDS[:, 1], limb[rng.integers(1, 4) :])))
    direction, most = pick(
        rng, [(-UP, 0.5), (UP, 0.2), (rng.normal(size=3) * [1, 0, 0.3], 0.3)], p=[0.65, 0.1, 0.25]
    )
    depths = points @ (unit(direction) + rng.normal(0, 0.08, 3))
    return depths < np.quantile(depths[parts != NO_PART], 1 - rng.uniform(0.03, most))


def add_scan_faults(
    rng: Generator, points: np.ndarray, parts: np.ndarray, height: float, cut_out: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Add holes, a floor, outliers and noise to `points` (N, 3) with their `parts` (N,).

    A `cut_out` is a depth camera's mask of a person, which loses toes and keeps some floor.
    """
    kept = np.ones(len(points), bool)
    if rng.random() < 0.2:
        for hole in points[-rng.integers(1, 7) :]:
            kept &= np.linalg.norm(points - hole, axis=1) > height * rng.uniform(0.02, 0.08)
    if rng.random() < 0.05:
        kept[int(len(points) * rng.uniform(0.1, 0.4)) :] = False
    down = -unit(UP + rng.normal(0, pick(rng, [0.04, 0.04, 0.04 if cut_out else 3.0]), 3))
    depths = points @ down
    if rng.random() < (0.7 if cut_out else 0.25):  # the soles, which a floor hides or goes with
        kept &= depths < depths.max() - height * rng.uniform(0.002, 0.03)
    kept |= kept.sum() < MIN_POINTS
    extras = [np.empty((0, 3))]
    if rng.random() < 0.12:
        radius = height * rng.uniform(0.1, 0.4)
        spots = rng.uniform(-1, 1, (int(len(points) * 5 * (radius / height) ** 2), 3)) * [1, 0, 1]
        spots = spots[np.linalg.norm(spots, axis=1) < pick(rng, [1, 2])]
        under = points[depths > depths.max() - 0.1 * height].mean(axis=0)
        under += down * (depths.max() - under @ down)
        extras.append(under + radius * spots @ frame_along(down, rng.normal(size=3)).T)
    if rng.random() < (0.75 if cut_out else 0.1):  # the floor that clings to a cut-out's feet
        feet = points[depths > depths.max() - 0.03 * height]
        spots = rng.choice(feet, rng.integers(10, 30 + len(points) // 25))
        reach = height * rng.uniform([0.005, 0, 0.02], [0.025, 0.002, 0.06])
        offsets = reach * rng.normal([0, 0, -1.4 * rng.random()], 1, spots.shape)
        spots += offsets @ frame_along(-down, np.eye(3)[0]).T
        extras.append(
            spots + np.outer(depths.max() - spots @ down - height * rng.uniform(0, 0.02), down)
        )
    if rng.random() < 0.1:
        near = points[: rng.integers(1, 25)]
        extras.append(near + rng.normal(0, 0.04 * height, near.shape))
    points = np.vstack([points[kept], *extras])
    parts = np.append(parts[kept], np.full(len(points) - kept.sum(), NO_PART))
    if rng.random() < 0.3:
        points += rng.normal(0, 0.005 * height * rng.random(), points.shape)
    order = rng.permutation(len(points))
    return points[order], parts[order]
