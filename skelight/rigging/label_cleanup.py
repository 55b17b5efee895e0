"""Label clean-up on a mesh. A network sees only points, so it blurs limbs that touch."""

import numpy as np
from scipy.sparse.csgraph import shortest_path
from scipy.spatial import KDTree

from skelight.bodies import joints as tree
from skelight.bodies import parts
from skelight.errors import SkelightError
from skelight.geometry.surface import Surface, vertex_normals
from skelight.geometry.vectors import unit

#: In a joint's radii. Farther from it, a border between its two bones is only a contact.
SEAM_REACH = 2.6
_CELL = 0.012 / tree.BONES_PER_HEIGHT  # of the bones' total length
_LARGE_PATCH = 0.2
_CREASE_COST = 0.1  # body heights, for each squared radian of a concave bend
_TOUCHING = np.eye(parts.PARTS)
_TOUCHING[np.arange(parts.PARTS)[:, None], parts.ENDS] = _TOUCHING[tree.HIPS, tree.HIP_CENTER] = 1
_STEPS = shortest_path(_TOUCHING, directed=False)
_BITS = 1 << np.arange(parts.PARTS)
_STRANGERS = (_STEPS > 2) @ _BITS
# The head counts as a sixth limb, since a chin may rest on the chest.
_BRANCH_OF = np.where(parts.ENDS[:, 1] == tree.HEAD, len(tree.LIMBS), parts.LIMB_OF)
_ROOTS = np.append(tree.LIMBS[:, 0], tree.SHOULDER_CENTER)


def clean_labels(
    surface: Surface, labels: np.ndarray, joints: np.ndarray, radii: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Regrow doubtful `labels` (P,) from trusted ones along the mesh, as in a watershed.

    Crossing a crease is costly, so where a scan has fused two limbs their labels meet in the
    crease between them. Every node gets a part, even one that was no part of the body.

    Returns:
        The labels (P,), and the angle (E,) by which the surface bends along each edge, which is
        negative where it is concave.
    """
    is_body = labels != parts.NO_PART
    if not is_body.any():
        raise SkelightError("none of its vertices lies on the body")
    labels = labels.copy()
    nearest = KDTree(surface.points[is_body]).query(surface.points[~is_body])[1]
    labels[~is_body] = labels[is_body][nearest]
    if surface.faces is None:
        return labels, np.zeros(len(surface.starts))
    components, trusted = surface.components(), is_body.copy()
    trusted[is_body] = _apart(surface.points[is_body], labels[is_body], joints)
    normals = vertex_normals(surface.points, surface.faces)
    outward = np.vecdot(_from_bones(surface.points, labels, joints), normals)
    winding = np.sign(np.bincount(components, outward))[components]  # each may be wound either way
    normals = unit(normals) * winding[:, None]
    changes, spans = (own[surface.ends] - own[surface.starts] for own in (normals, surface.points))
    bends = np.vecdot(changes, unit(spans))
    costs = surface.lengths + _CREASE_COST * tree.height(joints) * bends.clip(max=0) ** 2
    # A surface that faces its own bone is another part's, as a flank is that was taken for the arm.
    labels = _grown(surface, labels, trusted & (outward * winding > 0), costs)
    attached = _attached(surface, components, _BRANCH_OF[labels], joints, radii)
    return _grown(surface, labels, attached, costs), bends


def _grown(
    surface: Surface, labels: np.ndarray, trusted: np.ndarray, costs: np.ndarray
) -> np.ndarray:
    """A label that does not go with the nearest trusted one along the surface gives way to it."""
    sources = surface.nearest(np.flatnonzero(trusted), costs=costs)[1]
    nearest = np.where(sources < 0, labels, labels[sources.clip(0)])
    return np.where(_STEPS[labels, nearest] <= 1, labels, nearest)


def _apart(points: np.ndarray, labels: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """True where no distant part of the body comes within about 3 cm."""
    cells = ((points - points.min(axis=0)) / (_CELL * tree.bone_lengths(joints).sum())).astype(int)
    cells = cells.clip(max=200)
    present = np.zeros(cells.max(axis=0) + 2, np.int64)
    np.bitwise_or.at(present, tuple(cells.T), _BITS[labels])
    for axis in range(3):
        present |= np.roll(present, 1, axis) | np.roll(present, -1, axis)
    return present[tuple(cells.T)] & _STRANGERS[labels] == 0


def _from_bones(points: np.ndarray, labels: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """(P, 3) to each point from the nearest point of its part's bone."""
    starts, ends = joints[parts.ENDS[labels].T]
    offsets, spans = points - starts, ends - starts
    along = np.vecdot(offsets, spans) / (np.vecdot(spans, spans) + 1e-300)
    return offsets - spans * along.clip(0, 1)[:, None]


def _attached(
    surface: Surface,
    components: np.ndarray,
    limbs: np.ndarray,
    joints: np.ndarray,
    radii: np.ndarray,
) -> np.ndarray:
    """True on a limb's large patches, and on a component's largest if it joins at its root."""
    here, there = limbs[surface.starts], limbs[surface.ends]
    patches = surface.components(here == there)
    sizes = np.bincount(patches[surface.starts], surface.lengths**2, patches.max() + 1)[patches]
    largest = np.zeros((components.max() + 1, len(_ROOTS)))
    np.maximum.at(largest, (components, limbs), sizes)
    seams = np.flatnonzero((here > 0) & (there == 0))
    roots = _ROOTS[here[seams]]
    distances = np.linalg.norm(surface.points[surface.starts[seams]] - joints[roots], axis=1)
    seams = seams[distances < SEAM_REACH * radii[roots]]
    joined = np.isin(patches, patches[np.append(surface.starts[seams], surface.ends[seams])])
    is_large = sizes >= _LARGE_PATCH * largest.max(axis=1)[components]
    return is_large | (joined & (sizes == largest[components, limbs]))
