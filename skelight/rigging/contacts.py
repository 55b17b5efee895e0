"""Finding where a mesh joins parts of the body that are not neighbours in the skeleton."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from skelight.bodies import joints as tree
from skelight.geometry.surface import Surface
from skelight.rigging.label_cleanup import SEAM_REACH
from skelight.rigging.rig import PersonRig

_CUT_FROM = 1.5  # a contact is cut up to this many of a joint's radii from it
_CREASE = -12.0  # the mean curvature across a contact is below this, per body height


def border_reach(surface: Surface, rig: PersonRig, owners: np.ndarray) -> np.ndarray:
    """(E,) how far each edge lies from the limb joints that part the bones at its ends.

    `owners` (P,) are the vertices' bones. The distance is to the farthest such joint, in its radii.
    It is 0 within one bone, and within the trunk.
    """
    layout, reach = rig.layout, np.zeros(len(surface.starts))
    borders = np.flatnonzero(owners[surface.starts] != owners[surface.ends])
    starts, ends = surface.starts[borders], surface.ends[borders]
    parted = layout.subtrees[:, owners[starts]] != layout.subtrees[:, owners[ends]]
    middles = (surface.points[starts] + surface.points[ends]) / 2
    distances = np.linalg.norm(middles - rig.posed[0][:, None], axis=-1)
    distances /= rig.radii[layout.joints, None].clip(1e-30)
    reach[borders] = (distances * parted)[layout.limbs > 0].max(axis=0)
    return reach


def find_contacts(
    surface: Surface, rig: PersonRig, owners: np.ndarray, bends: np.ndarray
) -> np.ndarray:
    """(E, 2) the edges to cut, by hysteresis thresholding of `border_reach`.

    A border between two limbs is a contact if it runs far from their joint, and along a crease.
    `bends` (E,) are the angles between the normals at the edges' ends, negative where concave. So
    an armpit is not cut, and neither is a skirt between the legs.
    """
    reach = border_reach(surface, rig, owners)
    edges = np.flatnonzero((reach > _CUT_FROM) & (surface.starts < surface.ends))
    pairs = np.column_stack([surface.starts[edges], surface.ends[edges]])
    if not len(pairs):
        return pairs
    # Edges of one border share a vertex, or each touch one of two neighbouring vertices.
    limbs = np.sort(rig.layout.limbs[owners[pairs]], axis=1) @ [len(tree.LIMBS), 1]
    ends = np.unique(pairs * len(tree.LIMBS) ** 2 + limbs[:, None], return_inverse=True)[1]
    graph = coo_array((np.ones(len(pairs)), tuple(ends.T)), shape=(ends.max() + 1,) * 2)
    borders = connected_components(graph, directed=False)[1][ends[:, 0]]
    is_far = reach[edges] > SEAM_REACH
    bent, lengths = (np.bincount(borders, own[edges] * is_far) for own in (bends, surface.lengths))
    return pairs[(bent * tree.height(rig.joints[0]) < _CREASE * lengths)[borders]]
