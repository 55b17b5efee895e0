"""Skin weights from part labels.

Weights fade along the surface and only across a joint, so limbs that touch share none.
"""

import numpy as np

from skelight.bodies import joints as tree
from skelight.geometry.surface import Surface
from skelight.rigging.contacts import border_reach
from skelight.rigging.label_cleanup import SEAM_REACH
from skelight.rigging.rig import PersonRig

_FADE = 0.75  # half of a blend's width, in the joint's radii
_LEVER = 0.8  # and at least this share of the distance from the joint, which bounds the stretch
_CROTCH = 0.3  # of the way from the middle to a hip
_SMOOTHED = 0.7  # of that half width
_MOST_ROUNDS = 100
_INTO_THE_FOOT = 0, -1, 0.3
_CLOTH_WIDTH = 0.07  # half of a blend across cloth that spans two limbs, in body heights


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

    Each bone takes its share from its parent by a smooth step of the signed geodesic distance to
    their border.
    """
    layout, count = rig.layout, len(rig.heads)
    radii = rig.radii[layout.joints]
    carries = layout.subtrees @ np.eye(len(tree.LIMBS), dtype=bool)[layout.joints // 4]
    borders = np.flatnonzero(owners[surface.starts] != owners[surface.ends])
    starts, ends = surface.starts[borders], surface.ends[borders]
    weights = np.zeros((count, len(owners)), np.float32)
    weights[0] = 1
    for bone, parent in enumerate(layout.parents.tolist()[1:], 1):
        is_beyond, head = layout.subtrees[bone, owners], rig.posed[0, bone]
        levers = np.linalg.norm(surface.points[starts] - head, axis=1)
        seam = (is_beyond[starts] != is_beyond[ends]) & (levers < SEAM_REACH * radii[bone])
        depth = np.where(is_beyond, 1.0, -1.0)
        if seam.any():
            halves, widths = np.full(len(owners), np.inf), np.ones(len(owners))
            np.minimum.at(halves, starts[seam], surface.lengths[borders[seam]] / 2)
            lever = _LEVER * levers[seam] * (layout.limbs[bone] > 0)
            widths[starts[seam]] = width = np.maximum(max(_FADE * radii[bone], 1e-30), lever)
            distances, sources = surface.nearest(np.unique(starts[seam]), width.max())
            depth *= ((distances + halves[sources.clip(0)]) / widths[sources.clip(0)]).clip(max=1)
            # A border is ragged, and would wrinkle the skin.
            steps = _SMOOTHED * width.min() / np.median(surface.lengths[borders[seam]])
            depth = surface.smoothed(depth, sources >= 0, min(int(steps**2), _MOST_ROUNDS))
        share = 0.5 + depth * (0.75 - 0.25 * depth**2)
        share *= (limbs == 0) | carries[bone, limbs]
        weights[bone] = weights[parent] * share
        weights[parent] -= weights[bone]
    if surface.faces is None:
        return weights.T
    # What still joins two limbs was no crease to cut, so it is cloth, such as a skirt.
    spanning = np.unique(surface.starts[border_reach(surface, rig, owners) > SEAM_REACH])
    width = _CLOTH_WIDTH * tree.height(rig.joints[0])
    return surface.harmonic(weights.T, surface.nearest(spanning, width)[1] >= 0)
