"""Taking a scanned body to the T-pose."""

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import splu

from skelight.bodies import armature
from skelight.bodies.rotations import nearest_rotation
from skelight.geometry.surface import Surface
from skelight.rigging.rig import RigData

_BENT = 0.985  # the share of its volume that skinning leaves, below which a place is in a bend
_TETHER = 1e-5
_FLATTEST = 0.02  # a joint folded flat cannot be inverted


def unposed(
    surface: Surface, rig: RigData, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The places (P, 3) in the T-pose, the turns (P, 3, 3) around them, and their creases (P, 3).

    Away from bends this inverts the skinning. In a bend that would blow a crease up into a
    balloon, so there the surface is unfolded, each edge keeping its length as well as it can.
    Adding the creases before skinning gives the scan back.
    """
    heads, points = rig.posed[0] - rig.posed[0, 0], surface.points - rig.posed[0, 0]
    blended = armature.blend(
        weights, armature.transforms(rig.heads, rig.rotations[0], heads)
    ).astype(float)
    linear, shifts = blended[..., :3], blended[..., 3]
    is_bent = np.linalg.det(linear) < _BENT
    turns = linear.copy()
    turns[is_bent] = nearest_rotation(linear[is_bent])
    turns = np.linalg.inv(turns)
    rest, creases = np.vecdot(turns, (points - shifts)[:, None]), np.zeros_like(points)
    if is_bent.any():
        back = armature.transforms(heads, rig.rotations[0].mT, rig.heads)
        rest[is_bent] = armature.skin(points[is_bent], weights[is_bent], back)
        rest[is_bent] += _unfolding(surface, rest, turns, is_bent)
        misses = (points - shifts - np.vecdot(linear, rest[:, None]))[is_bent]
        creases[is_bent] = np.vecdot(np.linalg.pinv(linear[is_bent], _FLATTEST), misses[:, None])
    return rest, turns, creases


def _unfolding(
    surface: Surface, rest: np.ndarray, turns: np.ndarray, is_free: np.ndarray
) -> np.ndarray:
    """Moves of the free places that give their edges the scanned vectors, turned by `turns`."""
    links = is_free[surface.starts]
    starts, ends, lengths = surface.starts[links], surface.ends[links], surface.lengths[links]
    scanned = surface.points[starts] - surface.points[ends]
    wanted = ((turns[starts] + turns[ends]) @ scanned[..., None])[..., 0] / 2
    stiffness = 1 / (lengths + 0.1 * lengths.mean()) if len(lengths) else lengths
    count, free = len(rest), np.flatnonzero(is_free)
    sums = csr_array((stiffness, (starts, np.arange(len(starts)))), shape=(count, len(starts)))[
        free
    ]
    springs = csr_array((stiffness, (starts, ends)), shape=(count, count))[free]
    totals = springs.sum(axis=1)
    system = diags_array(np.where(totals > 0, totals * (1 + _TETHER), 1)) - springs[:, free]
    factors = splu(system.tocsc(), "MMD_AT_PLUS_A", options={"SymmetricMode": True})
    return factors.solve(sums @ (wanted - (rest[starts] - rest[ends])))
