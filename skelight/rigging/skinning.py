"""Skin weights from part labels.

Weights fade along the surface and only across a joint, so limbs that touch share none.
"""

from dataclasses import dataclass

import numpy as np

from skelight.bodies import joints as tree
from skelight.bodies import parts
from skelight.core.cloud import Cloud
from skelight.errors import SkelightError
from skelight.geometry.surface import Surface
from skelight.rigging.inverse_skinning import unposed
from skelight.rigging.label_cleanup import SEAM_REACH, mended
from skelight.rigging.rig import RigData

INFLUENCES = 4
_FADE = 0.75  # half of a blend's width, in the joint's radii
_WELD = 1e-5  # of the bones' total length
_CROTCH = 0.3  # of the way from the middle to a hip
_SMOOTHED = 0.7  # of that half width
_MOST_ROUNDS = 100
_INTO_THE_FOOT = 0, -1, 0.3


@dataclass
class Skin:
    """A mesh bound to a rig.

    Attributes:
        vertices: (V, 3) in the T-pose.
        turns: (V, 3, 3) what took directions around each vertex there, from the input's frame.
        creases: (V, 3) to add to the vertices for the scanned pose.
        bones: (V, 4).
        weights: (V, 4), which sum to 1.
    """

    vertices: np.ndarray
    turns: np.ndarray
    creases: np.ndarray
    bones: np.ndarray
    weights: np.ndarray


def skin_of(rig: RigData, cloud: Cloud) -> Skin:
    """For the cloud or mesh that the rig's first frame came from."""
    skeleton = rig.frames[0]
    labels = skeleton.body.labels if skeleton.body else None
    if labels is None or len(labels) != len(cloud.points):
        raise SkelightError("a skin needs a skeleton just extracted from that cloud")
    joints = skeleton.nodes @ rig.turn
    surface = Surface(cloud.points @ rig.turn, cloud.faces, _WELD * tree.bone_lengths(joints).sum())
    labels = mended(surface, labels[surface.firsts], joints, skeleton.radii)
    weights = _faded(surface, rig, _owners(surface.points, labels, rig), parts.LIMB_OF[labels])
    order = np.argpartition(-weights, INFLUENCES, axis=1)
    np.put_along_axis(weights, order[:, INFLUENCES:], 0, axis=1)
    weights /= weights.sum(axis=1, keepdims=True)
    rest, turns, creases = unposed(surface, rig, weights)
    bones = order[:, :INFLUENCES]
    weights = np.take_along_axis(weights, bones, axis=1)
    each = rest, turns @ rig.turn.T, creases, np.where(weights > 0, bones, 0), weights
    return Skin(*(values[surface.place_of] for values in each))


def _owners(points: np.ndarray, labels: np.ndarray, rig: RigData) -> np.ndarray:
    """(V,) a bone of each vertex's part. The plane that halves a joint's bend divides its band."""
    layout, heads, world = rig.layout, rig.posed[0], rig.rotations[0]
    along = layout.axes[:, :, 1].copy()
    along[np.isin(layout.joints, tree.ANKLES)] = _INTO_THE_FOOT
    along[np.isin(layout.joints, tree.FEET)] = 0, -0.3, 1
    normals = ((world + world[layout.parents]) @ along[..., None])[..., 0]
    owners = np.empty(len(points), int)
    for part, (first, *others) in enumerate(layout.chains):
        rows = np.flatnonzero(labels == part)
        owners[rows] = first
        for bone in others:
            is_past = (points[rows] - heads[bone]) @ normals[bone] > 0
            if part in tree.HIPS:
                aside = (np.vstack([points[rows], heads[bone]]) - heads[0]) @ world[0, :, 0]
                is_past &= aside[:-1] / aside[-1] > _CROTCH
            rows = rows[is_past]
            owners[rows] = bone
    return owners


def _faded(surface: Surface, rig: RigData, owners: np.ndarray, limbs: np.ndarray) -> np.ndarray:
    """(V, B). Each bone takes its share from its parent, by the distance from their border."""
    layout = rig.layout
    radii, count = rig.frames[0].radii[layout.joints], len(layout.parents)
    below = np.eye(count, dtype=bool)
    for bone in reversed(range(1, count)):
        below[layout.parents[bone]] |= below[bone]
    carries = below @ np.eye(len(tree.LIMBS), dtype=bool)[layout.joints // 4]
    borders = np.flatnonzero(owners[surface.starts] != owners[surface.ends])
    starts, ends = surface.starts[borders], surface.ends[borders]
    weights = np.zeros((count, len(owners)), np.float32)
    weights[0] = 1
    for bone, parent in enumerate(layout.parents.tolist()[1:], 1):
        is_beyond, width = below[bone, owners], max(_FADE * radii[bone], 1e-30)
        gaps = np.linalg.norm(surface.points[starts] - rig.posed[0, bone], axis=1)
        seam = (is_beyond[starts] != is_beyond[ends]) & (gaps < SEAM_REACH * radii[bone])
        halves = np.full(len(owners), np.inf)
        np.minimum.at(halves, starts[seam], surface.lengths[borders[seam]] / 2)
        reach, sources = surface.nearest(np.unique(starts[seam]), width)
        depth = ((reach + halves[sources.clip(0)]) / width).clip(max=1) * np.where(is_beyond, 1, -1)
        if (is_near := sources >= 0).any():  # a border is ragged, and would wrinkle the skin
            steps = _SMOOTHED * width / np.median(surface.lengths[borders[seam]])
            depth = surface.smoothed(depth, is_near, min(int(steps**2), _MOST_ROUNDS))
        share = 0.5 + depth * (0.75 - 0.25 * depth**2)
        share *= (limbs == 0) | carries[bone, limbs]
        weights[bone] = weights[parent] * share
        weights[parent] -= weights[bone]
    return weights.T
