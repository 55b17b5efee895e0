"""Skin weights from part labels, and undoing the scanned pose.

Weights fade along the surface and only across a joint, so limbs that touch share none.
"""

import numpy as np
from scipy.sparse import csr_array

from skelight.bodies import armature, parts
from skelight.bodies import joints as tree
from skelight.cloud import Cloud
from skelight.errors import SkelightError
from skelight.geometry.surface import Surface
from skelight.human.mending import SEAM_REACH, mended
from skelight.human.rig import Rig

INFLUENCES = 4
_FADE = 0.75  # half of a blend's width, in the joint's radii
_WELD = 1e-5  # of the bones' total length
_CROTCH = 0.3  # of the way from the middle to a hip
_LEAST_STRETCH = 0.45


def skin_weights(rig: Rig, cloud: Cloud) -> tuple[np.ndarray, np.ndarray]:
    """Each vertex's bones (V, 4) and their weights (V, 4), which sum to 1."""
    skeleton = rig.frames[0]
    labels = skeleton.body.labels if skeleton.body else None
    if labels is None or len(labels) != len(cloud.points):
        raise SkelightError("a skin needs a skeleton just extracted from that cloud")
    joints = skeleton.nodes @ rig.turn
    surface = Surface(cloud.points @ rig.turn, cloud.faces, _WELD * tree.bone_lengths(joints).sum())
    labels = mended(surface, labels[surface.firsts], joints, skeleton.radii)
    weights = _faded(surface, rig, _owners(surface.points, labels, rig), parts.LIMB_OF[labels])
    bones = np.argpartition(-weights, INFLUENCES, axis=1)[:, :INFLUENCES]
    weights = np.take_along_axis(weights, bones, axis=1)
    weights /= weights.sum(axis=1, keepdims=True)
    return np.where(weights > 0, bones, 0)[surface.place_of], weights[surface.place_of]


def unposing(rig: Rig, bones: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(V, 3, 4) that take each vertex, from the rig's first frame's root, to the T-pose.

    Skinning takes it back exactly, except in a crease so sharp that this would blow it up.
    """
    posed = rig.posed[0] - rig.posed[0, 0]
    rows = np.arange(0, weights.size + 1, INFLUENCES)
    sparse = csr_array((weights.ravel(), bones.ravel(), rows), shape=(len(bones), len(posed)))
    blended = armature.blend(
        sparse.astype(float), armature.transforms(rig.heads, rig.rotations[0], posed)
    )
    pivots, linear = sparse @ rig.heads, blended[..., :3].copy()
    creased = np.linalg.det(linear) < _LEAST_STRETCH
    left, stretches, right = np.linalg.svd(linear[creased])
    linear[creased] = left * stretches.clip(_LEAST_STRETCH)[:, None] @ right
    inverse = np.linalg.inv(linear)
    moved = blended[..., :3] @ pivots[..., None] + blended[..., 3:]
    return np.concatenate([inverse, pivots[..., None] - inverse @ moved], axis=2)


def _owners(points: np.ndarray, labels: np.ndarray, rig: Rig) -> np.ndarray:
    """(V,) a bone of each vertex's part. The plane that halves a joint's bend divides its band."""
    layout, heads, world = rig.layout, rig.posed[0], rig.rotations[0]
    along = layout.axes[:, :, 1, None]
    normals = ((world + world[layout.parents]) @ along)[..., 0]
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


def _faded(surface: Surface, rig: Rig, owners: np.ndarray, limbs: np.ndarray) -> np.ndarray:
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
        share = 0.5 + depth * (0.75 - 0.25 * depth**2)
        share *= (limbs == 0) | carries[bone, limbs]
        weights[bone] = weights[parent] * share
        weights[parent] -= weights[bone]
    return weights.T
