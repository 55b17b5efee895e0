"""Part labels made to fit a mesh. A network sees only points, so it blurs limbs that touch."""

import numpy as np
from scipy.sparse.csgraph import shortest_path
from scipy.spatial import KDTree

from skelight.bodies import joints as tree
from skelight.bodies import parts
from skelight.errors import SkelightError
from skelight.geometry.surface import Surface, vertex_normals

#: In a joint's radii. Farther from it, a border between its two bones is only a contact.
SEAM_REACH = 2.6
_CELL = 0.012 / tree.BONES_PER_HEIGHT  # of the bones' total length
_LARGE_PATCH = 0.2
_TOUCHING = np.eye(parts.PARTS)
_TOUCHING[np.arange(parts.PARTS)[:, None], parts.ENDS] = _TOUCHING[tree.HIPS, tree.HIP_CENTER] = 1
_STEPS = shortest_path(_TOUCHING, directed=False)
_BITS = 1 << np.arange(parts.PARTS)
_STRANGERS = (_STEPS > 2) @ _BITS
# The head counts as a sixth limb, since a chin may rest on the chest.
_BRANCH_OF = np.where(parts.ENDS[:, 1] == tree.HEAD, len(tree.LIMBS), parts.LIMB_OF)
_ROOTS = np.append(tree.LIMBS[:, 0], tree.SHOULDER_CENTER)


def mended(
    surface: Surface, labels: np.ndarray, joints: np.ndarray, radii: np.ndarray
) -> np.ndarray:
    """(P,) a part for every place, even for those that are no part of the body."""
    is_body = labels != parts.NO_PART
    if not is_body.any():
        raise SkelightError("none of its vertices lies on the body")
    labels = labels.copy()
    nearest = KDTree(surface.points[is_body]).query(surface.points[~is_body])[1]
    labels[~is_body] = labels[is_body][nearest]
    if surface.faces is None:
        return labels
    pieces, trusted = surface.pieces(), is_body.copy()
    trusted[is_body] = _apart(surface.points[is_body], labels[is_body], joints)
    labels = _grown(surface, labels, trusted & _facing_out(surface, pieces, labels, joints))
    return _grown(surface, labels, _attached(surface, pieces, _BRANCH_OF[labels], joints, radii))


def _grown(surface: Surface, labels: np.ndarray, trusted: np.ndarray) -> np.ndarray:
    """A label that does not go with the nearest trusted one along the surface gives way to it."""
    sources = surface.nearest(np.flatnonzero(trusted))[1]
    offered = np.where(sources < 0, labels, labels[sources.clip(0)])
    return np.where(_STEPS[labels, offered] <= 1, labels, offered)


def _apart(points: np.ndarray, labels: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """True where no distant part of the body comes within about 3 cm."""
    cells = ((points - points.min(axis=0)) / (_CELL * tree.bone_lengths(joints).sum())).astype(int)
    cells = cells.clip(max=200)
    present = np.zeros(cells.max(axis=0) + 2, np.int64)
    np.bitwise_or.at(present, tuple(cells.T), _BITS[labels])
    for axis in range(3):
        present |= np.roll(present, 1, axis) | np.roll(present, -1, axis)
    return present[tuple(cells.T)] & _STRANGERS[labels] == 0


def _facing_out(
    surface: Surface, pieces: np.ndarray, labels: np.ndarray, joints: np.ndarray
) -> np.ndarray:
    """False where the surface faces its part's bone, as a flank does that was taken for the arm."""
    assert surface.faces is not None
    starts, ends = joints[parts.ENDS[labels].T]
    offsets, spans = surface.points - starts, ends - starts
    offsets -= (
        spans * (np.vecdot(offsets, spans) / (np.vecdot(spans, spans) + 1e-300)).clip(0, 1)[:, None]
    )
    outward = np.vecdot(offsets, vertex_normals(surface.points, surface.faces))
    return outward * np.bincount(pieces, outward)[pieces] > 0  # a piece may be wound either way


def _attached(
    surface: Surface, pieces: np.ndarray, limbs: np.ndarray, joints: np.ndarray, radii: np.ndarray
) -> np.ndarray:
    """True on large patches of a limb, and on a piece's largest if it joins at the limb's root."""
    here, there = limbs[surface.starts], limbs[surface.ends]
    patches = surface.pieces(here == there)
    sizes = np.bincount(patches[surface.starts], surface.lengths**2, patches.max() + 1)[patches]
    largest = np.zeros((pieces.max() + 1, len(_ROOTS)))
    np.maximum.at(largest, (pieces, limbs), sizes)
    seams = np.flatnonzero((here > 0) & (there == 0))
    roots = _ROOTS[here[seams]]
    gaps = np.linalg.norm(surface.points[surface.starts[seams]] - joints[roots], axis=1)
    seams = seams[gaps < SEAM_REACH * radii[roots]]
    joined = np.isin(patches, patches[np.append(surface.starts[seams], surface.ends[seams])])
    is_large = sizes >= _LARGE_PATCH * largest.max(axis=1)[pieces]
    return is_large | (joined & (sizes == largest[pieces, limbs]))
