"""Finding where a mesh joins parts of the body that are not neighbours in the skeleton.

A free limb hangs from its joint alone: take away a ball around that joint, and the limb falls off.
One that stays connected to the body is fused to it. This test needs only rough labels.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from skelight.bodies import armature
from skelight.bodies import joints as tree
from skelight.geometry.surface import Surface
from skelight.geometry.surface_cuts import shortest_border
from skelight.rigging.label_cleanup import SEAM_REACH
from skelight.rigging.rig import PersonRig

_CUT_FROM = 1.2  # a contact is cut up to this many of a joint's radii from it
_USUAL_RADIUS = 0.04  # of a shoulder, in body heights
_MOST_OF_LIMB, _MUCH_OF_BODY = 0.5, 0.06  # shares of their areas that one fused component holds
_STRAY = 0.25  # the share of a component's area below which a side is taken for wrong labels
_ARMS = 1, 2
_CREASE = -12.0  # the mean curvature across a contact is below this, per body height
# For moving a limb's border into its crease. Lengths are in body heights.
_ARM_BAND, _STRIP = 0.035, 0.04  # `shortest_border` explains them
_LEG_BAND = 0.008  # narrow, or a border would seek out a skirt's pleat
_CREASE_RADIUS = 0.02  # the concave radius at which a border's cost has fallen to about a third
_LEAST_COST = 0.1  # of a border in a sharp crease, where one on a flat surface costs 1


def find_contacts(
    surface: Surface, rig: PersonRig, owners: np.ndarray, bends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The edges to cut (K, 2), and the nodes' bones `owners` (P,) with stray ones corrected.

    A border of a fused limb is cut where it runs far from the joint, by hysteresis thresholding. A
    leg's must also run along a crease, so that a skirt stays whole. `bends` (E,) are the angles
    between the normals at the edges' ends, negative where the surface is concave.
    """
    owners, reach = _reach_of_fused_borders(surface, rig, owners, bends)
    edges = np.flatnonzero((reach > _CUT_FROM) & (surface.starts < surface.ends))
    pairs = np.column_stack([surface.starts[edges], surface.ends[edges]])
    if not len(pairs):
        return pairs, owners
    limbs = np.sort(rig.layout.limbs[owners[pairs]], axis=1)
    # Edges are of one border if they share a node, and part the same two limbs.
    keys = (pairs * len(tree.LIMBS) + limbs[:, :1]) * len(tree.LIMBS) + limbs[:, 1:]
    ends = np.unique(keys, return_inverse=True)[1]
    graph = coo_array((np.ones(len(pairs)), tuple(ends.T)), shape=(ends.max() + 1,) * 2)
    borders = connected_components(graph, directed=False)[1][ends[:, 0]]
    is_far = reach[edges] > SEAM_REACH
    bent, lengths = (np.bincount(borders, own[edges] * is_far) for own in (bends, surface.lengths))
    is_crease = bent * tree.height(rig.joints[0]) < _CREASE * lengths
    has_arm = np.isin(limbs, _ARMS).any(axis=1)
    return pairs[is_crease[borders] | (has_arm & (lengths[borders] > 0))], owners


def _reach_of_fused_borders(
    surface: Surface, rig: PersonRig, owners: np.ndarray, bends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The corrected `owners`, and how far (E,) each edge is from the fused joints that it parts.

    The distance is to the farthest such joint, in its radii, and is 0 if there is none.
    """
    layout, starts, ends = rig.layout, surface.starts, surface.ends
    areas, fused = np.bincount(starts, surface.lengths**2, len(owners)), []
    for bone in np.flatnonzero(layout.limbs > 0).tolist():
        is_beyond = layout.subtrees[bone, owners]
        distances = np.linalg.norm(surface.points - rig.posed[0, bone], axis=1) / _radius(rig, bone)
        is_outside = distances > SEAM_REACH
        links = is_outside[starts] & is_outside[ends]
        if not (links & (is_beyond[starts] != is_beyond[ends])).any():
            continue
        components = surface.components(links)
        limb, body = (
            np.bincount(components, areas * is_outside * s) for s in (is_beyond, ~is_beyond)
        )
        if ((limb > _MOST_OF_LIMB * limb.sum()) & (body > _MUCH_OF_BODY * body.sum())).any():
            fused.append((bone, distances))
            band = _ARM_BAND if layout.moved_by[bone] in armature.ARMS[:, 1] else _LEG_BAND
            is_limb = _snapped_to_crease(surface, rig, is_beyond, bends, band)
            is_moved = is_limb != is_beyond
            for side in (is_limb, ~is_limb):
                owners = _inherited(surface, owners, is_moved & side, ~is_moved & side)
            continue
        own = np.where(is_beyond, limb[components], body[components])
        is_stray = is_outside & (own < _STRAY * (limb + body)[components])
        owners = _inherited(surface, owners, is_stray, is_outside & ~is_stray)
    reach = np.zeros(len(starts))
    for bone, distances in fused:
        is_beyond = layout.subtrees[bone, owners]
        is_border = is_beyond[starts] != is_beyond[ends]
        reach = np.maximum(reach, is_border * (distances[starts] + distances[ends]) / 2)
    return owners, reach


def _snapped_to_crease(
    surface: Surface, rig: PersonRig, is_limb: np.ndarray, bends: np.ndarray, band: float
) -> np.ndarray:
    """`is_limb` (P,) with a short border that follows creases."""
    height = float(tree.height(rig.joints[0]))
    curvatures = bends.clip(max=0) / (surface.lengths / height).clip(1e-9)
    costs = _LEAST_COST + np.exp(curvatures * _CREASE_RADIUS)
    return shortest_border(surface, is_limb, band * height, _STRIP * height, costs)


def _inherited(
    surface: Surface, owners: np.ndarray, heirs: np.ndarray, donors: np.ndarray
) -> np.ndarray:
    """`owners` (P,), in which each of `heirs` (P,) has that of the nearest of `donors` (P,)."""
    sources = surface.nearest(np.flatnonzero(donors))[1]
    return np.where(heirs & (sources >= 0), owners[sources.clip(0)], owners)


def _radius(rig: PersonRig, bone: int) -> float:
    """That of the bone's joint. A contact inflates it, so a large one is reduced."""
    radius = max(rig.radii[rig.layout.joints[bone]], 1e-30)
    return float(np.clip(_USUAL_RADIUS * tree.height(rig.joints[0]), 0.75 * radius, radius))
