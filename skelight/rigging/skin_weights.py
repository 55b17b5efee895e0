"""Skin weights from part labels.

Weights fade along the surface, so limbs that only touch share none.
"""

import numpy as np

from skelight.bodies import joints as tree
from skelight.geometry.surface import Surface
from skelight.rigging.label_cleanup import SEAM_REACH
from skelight.rigging.rig import PersonRig

_FADE = 0.75  # half of a blend's width, in the joint's radii
_LEVER = 1.1  # and at least this share of the distance from the joint, which bounds the stretch
_CROTCH = 0.3  # of the way from the middle to a hip
_SMOOTHED = 0.6  # of that half width
_MOST_ROUNDS = 100
_INTO_THE_FOOT = 0, -1, 0.3
_NECK = 0.7  # of the head's radius
_INTO_THE_NECK = 0.7  # of that half width, by which the head's blend is moved off the face
_WIDEST = 0.12  # half of a blend, as across a skirt, in body heights


def owning_bones(points: np.ndarray, labels: np.ndarray, rig: PersonRig) -> np.ndarray:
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


def skin_weights(
    surface: Surface, rig: PersonRig, owners: np.ndarray, limbs: np.ndarray
) -> np.ndarray:
    """(V, B) weights, from each vertex's bone in `owners` and its row of `joints.LIMBS`.

    A bone and those that hang from it have a share of each vertex, which is a smooth step of the
    signed geodesic distance to their border. The bone's own weight is what its children leave.
    """
    layout, count = rig.layout, len(rig.heads)
    carries = layout.subtrees @ np.eye(len(tree.LIMBS), dtype=bool)[layout.joints // 4]
    borders = np.flatnonzero(owners[surface.starts] != owners[surface.ends])
    weights, of_children = np.zeros((2, count, len(owners)), np.float32)
    for bone in reversed(range(1, count)):
        depth = _depth_beyond(surface, rig, bone, layout.subtrees[bone, owners], borders)
        share = 0.5 + depth * (0.75 - 0.25 * depth**2)
        if surface.faces is None:  # a cloud cannot be cut, so limbs that touch are linked
            share *= (limbs == 0) | carries[bone, limbs]
        weights[bone] = (share - of_children[bone]).clip(0)
        of_children[layout.parents[bone]] += weights[bone] + of_children[bone]
    weights[0] = (1 - of_children[0]).clip(0)
    return (weights / weights.sum(axis=0)).T


def _depth_beyond(
    surface: Surface, rig: PersonRig, bone: int, is_beyond: np.ndarray, borders: np.ndarray
) -> np.ndarray:
    """(V,) the signed geodesic distance to the border of `is_beyond` (V,), scaled to [-1, 1].

    `borders` are the edges between any two bones. A rotation moves skin in proportion to its
    distance from the joint, so a blend that widens with that distance bounds the stretch.
    """
    depth, radius = np.where(is_beyond, 1.0, -1.0), rig.radii[rig.layout.joints[bone]]
    seam = borders[is_beyond[surface.starts[borders]] != is_beyond[surface.ends[borders]]]
    levers = np.linalg.norm(surface.points[surface.starts[seam]] - rig.posed[0, bone], axis=1)
    if surface.faces is None:
        seam, levers = (own[levers < SEAM_REACH * radius] for own in (seam, levers))
    if not len(seam):
        return depth
    if rig.layout.joints[bone] == tree.HEAD:
        radius = _NECK * radius
    starts, widest = surface.starts[seam], _WIDEST * tree.height(rig.joints[0])
    halves, widths = np.full(len(depth), np.inf), np.ones(len(depth))
    np.minimum.at(halves, starts, surface.lengths[seam] / 2)
    levers *= _LEVER * (rig.layout.limbs[bone] > 0)
    widths[starts] = width = np.maximum(max(_FADE * radius, 1e-30), levers.clip(max=widest))
    shift = _INTO_THE_NECK * (rig.layout.joints[bone] == tree.HEAD)
    distances, sources = surface.nearest(np.unique(starts), (1 + shift) * width.max())
    depth *= (distances + halves[sources.clip(0)]) / widths[sources.clip(0)]
    depth = (depth + shift).clip(-1, 1)
    # A border is ragged, and would wrinkle the skin.
    steps = _SMOOTHED * width.min() / np.median(surface.lengths[seam])
    return surface.smoothed(depth, sources >= 0, min(int(steps**2), _MOST_ROUNDS))
