"""Inverse skinning: taking a scanned body to the T-pose."""

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import LinearOperator, cg, splu

from skelight.bodies import armature
from skelight.bodies.rotations import nearest_rotation
from skelight.geometry.cleaning import cell_hashes, grid_cells
from skelight.geometry.surface import Surface
from skelight.rigging.rig import PersonRig

_BENT = 0.985  # the share of its volume that skinning leaves, below which a node is in a bend
_TETHER = 1e-5
_AGGREGATE = 4.0  # the side of a cell of the coarse problem, in median edge lengths
_FLATTEST = 0.02  # a joint folded flat cannot be inverted


def inverse_skinning(
    surface: Surface, rig: PersonRig, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Unpose a surface by its skin `weights` (P, B).

    Returns its nodes (P, 3) in the T-pose, the linear maps (P, 3, 3) of the directions around them,
    and a corrective blend shape (P, 3).

    Away from bends this inverts the skinning. In a bend that would blow a crease up into a
    balloon, so there the surface is unfolded, as a Poisson problem on its rotated edges.
    Adding the blend shape before skinning gives the scan back.
    """
    heads, points = rig.posed[0] - rig.posed[0, 0], surface.points - rig.posed[0, 0]
    blended = armature.blend(
        weights, armature.transforms(rig.heads, rig.rotations[0], heads)
    ).astype(float)
    linear, shifts = blended[..., :3], blended[..., 3]
    is_bent = np.linalg.det(linear) < _BENT
    rotations = linear.copy()
    rotations[is_bent] = nearest_rotation(linear[is_bent])
    rotations = np.linalg.inv(rotations)
    rest, corrective = np.vecdot(rotations, (points - shifts)[:, None]), np.zeros_like(points)
    if is_bent.any():
        back = armature.transforms(heads, rig.rotations[0].mT, rig.heads)
        rest[is_bent] = armature.skin(points[is_bent], weights[is_bent], back)
        rest[is_bent] += _unfolding(surface, rest, rotations, is_bent)
        misses = (points - shifts - np.vecdot(linear, rest[:, None]))[is_bent]
        corrective[is_bent] = np.vecdot(np.linalg.pinv(linear[is_bent], _FLATTEST), misses[:, None])
    return rest, rotations, corrective


def _unfolding(
    surface: Surface, rest: np.ndarray, rotations: np.ndarray, is_free: np.ndarray
) -> np.ndarray:
    """Moves of the free nodes that give their edges the scanned vectors, times `rotations`."""
    links = is_free[surface.starts]
    starts, ends, lengths = surface.starts[links], surface.ends[links], surface.lengths[links]
    scanned = surface.points[starts] - surface.points[ends]
    wanted = ((rotations[starts] + rotations[ends]) @ scanned[..., None])[..., 0] / 2
    stiffness = 1 / (lengths + 0.1 * lengths.mean()) if len(lengths) else lengths
    count, free = len(rest), np.flatnonzero(is_free)
    sums = csr_array((stiffness, (starts, np.arange(len(starts)))), shape=(count, len(starts)))[
        free
    ]
    springs = csr_array((stiffness, (starts, ends)), shape=(count, count))[free]
    totals = springs.sum(axis=1)
    system = diags_array(np.where(totals > 0, totals * (1 + _TETHER), 1)) - springs[:, free]
    forces = sums @ (wanted - (rest[starts] - rest[ends]))
    offsets = surface.points - surface.points[0]
    cells = cell_hashes(grid_cells(offsets, _AGGREGATE * np.median(surface.lengths)))
    aggregates = surface.components(cells[surface.starts] == cells[surface.ends])[free]
    return solve_laplacian(system, forces, np.unique(aggregates, return_inverse=True)[1])


def solve_laplacian(system: csr_array, forces: np.ndarray, aggregates: np.ndarray) -> np.ndarray:
    """(N, 3) the solution of a positive definite `system` (N, N) for the `forces` (N, 3).

    These are conjugate gradients with a two-level preconditioner: Jacobi's, plus the exact solution
    on `aggregates` (N,) of neighbours. Factorising the whole system of a dense cloud fills it in.
    """
    count, diagonal = len(forces), system.diagonal()
    coarsen = csr_array((np.ones(count), (aggregates, np.arange(count))))
    coarse = (coarsen @ system @ coarsen.T).tocsc()
    factors = splu(coarse, "MMD_AT_PLUS_A", options={"SymmetricMode": True})
    guess = LinearOperator(
        system.shape, lambda own: own / diagonal + factors.solve(coarsen @ own)[aggregates]
    )
    return np.column_stack([cg(system, own, rtol=1e-6, M=guess)[0] for own in forces.T])
