"""Leaf blades of crops, whose midribs are arcs that start at a joint."""

import numpy as np

from skelight.core.labels import Label
from skelight.geometry.vectors import unit
from skelight.synthetic.tubes import Joint, Tube, TubeModel


def add_blade(
    model: TubeModel,
    joint: Joint,
    azimuth: float,
    degrees: np.ndarray,
    length: float,
    offset: float = 0.0,
    axis: np.ndarray | None = None,
) -> Tube:
    """Add a leaf along an `arc` that is shifted outward by `offset`. The caller sets its radii."""
    outward = np.array([np.cos(azimuth), np.sin(azimuth), 0])
    across = np.array([-outward[1], outward[0], 0])
    path = arc(joint, azimuth, degrees, length, axis) + offset * outward
    path += np.outer((np.arange(len(path)) / len(path)) ** 2, across) * (
        length * model.rng.normal(0, 0.08)
    )
    model.tubes.append(Tube(path, np.zeros(len(path)), Label.LEAF, across=across))
    return model.tubes[-1]


def arc(
    joint: Joint, azimuth: float, degrees: np.ndarray, length: float, axis: np.ndarray | None = None
) -> np.ndarray:
    """(n, 3) a path from the joint, whose steps make `degrees` (n,) with `axis` or the parent."""
    parent, node = joint
    axis = parent.tangents[node] if axis is None else axis
    angles = np.radians(degrees)[:, None]
    outward = np.array([np.cos(azimuth), np.sin(azimuth), 0])
    steps = unit(np.cos(angles) * axis + np.sin(angles) * outward) * length / (len(angles) - 1)
    steps[0] = parent.path[node]
    return np.cumsum(steps, axis=0)


def outline(along: np.ndarray, widest: float, pointedness: float) -> np.ndarray:
    """A blade's width at the shares `along` of its length. It is 1 at the share `widest`.

    A `pointedness` of 0.5 gives an ellipse, and 1 a lance.
    """
    return np.sin(np.pi * (0.99 * along) ** (np.log(0.5) / np.log(widest))) ** pointedness
