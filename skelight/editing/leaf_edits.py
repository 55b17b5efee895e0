"""Edits of leaves, and changes between stem and leaf. `EditableSkeleton` documents each."""

from itertools import pairwise

import numpy as np

from skelight.core.labels import Label
from skelight.core.leaves import Leaves
from skelight.core.survey import NO_BRANCH
from skelight.editing.leaf_surface import LeafSurface
from skelight.editing.working_copy import WorkingCopy
from skelight.errors import SkelightError
from skelight.geometry.tube_distances import nearest_tubes
from skelight.measurements.blades import fit_blade

_LEAST_POINTS = 8  # that a blade can be fitted to


def remove_leaf(plant: WorkingCopy, leaf: int) -> None:
    plant.resized.add(int(plant.leaves.objects[plant.leaf_row(leaf)]))
    plant.relabel(plant.point_leaves == leaf, Label.STRAY)
    plant.drop_leaves(plant.leaves.numbers == leaf)


def attach_leaf(plant: WorkingCopy, leaf: int, to: int, at: np.ndarray | None = None) -> None:
    row, targets, leaves = plant.leaf_row(leaf), plant.branch_edges(to), plant.leaves
    places = plant.nodes[plant.edges[targets].ravel()] if at is None else at[None]
    base, tip = np.linalg.norm(leaves.midribs[row, [0, -1], None] - places, axis=2).min(axis=1)
    if tip < base:
        leaves.midribs[row], leaves.widths[row] = (
            leaves.midribs[row, ::-1],
            leaves.widths[row, ::-1],
        )
    leaves.branches[row] = to
    _give_leaf(plant, row, int(plant.objects[targets[0]]))


def merge_leaves(plant: WorkingCopy, leaf: int, other: int) -> None:
    rows, leaves = [plant.leaf_row(leaf), plant.leaf_row(other)], plant.leaves
    if leaf == other:
        raise SkelightError(f"leaf {leaf} cannot be merged with itself")
    owner = int(leaves.objects[rows[0]])
    _give_leaf(plant, rows[1], owner)
    bases = leaves.midribs[rows, 0]
    base = bases[_stem_distances(plant, owner, bases).argmin()]
    plant.point_leaves[plant.point_leaves == other] = leaf
    plant.drop_leaves(np.isin(leaves.numbers, [leaf, other]))
    _add_leaf(plant, leaf, owner, base)


def split_leaf(plant: WorkingCopy, leaf: int, at: np.ndarray, other_at: np.ndarray) -> None:
    row, rows = plant.leaf_row(leaf), np.flatnonzero(plant.point_leaves == leaf)
    owner, points, new = int(plant.leaves.objects[row]), plant.scan()[rows], _new_number(plant)
    _check_enough(len(points) // 2)
    is_new = LeafSurface(points).divide(at, other_at)
    plant.point_leaves[rows[is_new]] = new
    plant.drop_leaves(plant.leaves.numbers == leaf)
    for number, own in ((leaf, points[~is_new]), (new, points[is_new])):
        _add_leaf(plant, number, owner, own[_stem_distances(plant, owner, own).argmin()])


def branch_to_leaf(plant: WorkingCopy, branch: int, at: np.ndarray | None = None) -> None:
    part = plant.part(branch, at)
    has_numbers = plant.before.survey is not None and plant.before.survey.leaves is not None
    if part.is_whole and not has_numbers:
        raise SkelightError(f"branch {branch} is all of its object; remove that instead")
    base = plant.nodes[plant.edges[part.edges][0, 0]]
    rows = part.points & (plant.labels == Label.WOOD)
    plant.leaves.branches[part.leaves] = NO_BRANCH
    plant.drop_edges(part.edges)
    plant.relabel(rows, Label.LEAF)
    if not has_numbers:
        return
    carried = plant.leaves.numbers[part.leaves]
    number = int(carried[0]) if len(carried) == 1 else _new_number(plant)
    plant.point_leaves[rows] = number
    plant.drop_leaves(plant.leaves.numbers == number)
    _add_leaf(plant, number, part.owner, base)


def leaf_to_branch(plant: WorkingCopy, leaf: int) -> None:
    row, rows = plant.leaf_row(leaf), plant.point_leaves == leaf
    owner, midrib = int(plant.leaves.objects[row]), plant.leaves.midribs[row]
    axis, points = np.array(list(pairwise(midrib))), plant.scan()[rows]
    _check_enough(len(points))
    radius = np.median(nearest_tubes(points, axis, np.zeros((len(axis), 2)))[1])
    path = plant.add_nodes(midrib, np.full(len(midrib), radius))
    branch = int(plant.branches.max(initial=-1)) + 1
    if len(wood := plant.wood_of(owner)):
        anchor = plant.nearest_node(np.unique(plant.edges[wood]), midrib[0])
        plant.add_path(np.array([anchor, path[0]]), branch, owner, bridged=True)
    else:
        plant.drop_edges(plant.objects == owner)
        plant.roots[owner] = int(path[0])
    plant.add_path(path, branch, owner, bridged=False)
    plant.relabel(rows, Label.WOOD, branch=branch)
    plant.drop_leaves(plant.leaves.numbers == leaf)


def _give_leaf(plant: WorkingCopy, row: int, owner: int) -> None:
    if (former := int(plant.leaves.objects[row])) != owner:
        plant.leaves.objects[row] = owner
        plant.point_objects[plant.point_leaves == plant.leaves.numbers[row]] = owner
        plant.resized |= {former, owner}


def _add_leaf(plant: WorkingCopy, number: int, owner: int, base: np.ndarray) -> None:
    """Measure the points of this number as a leaf from `base` (3,). `rebuilt` attaches it."""
    points = plant.scan()[plant.point_leaves == number]
    _check_enough(len(points))
    midrib, widths = fit_blade(points, LeafSurface(points).distances_from(base))
    new = Leaves(np.array([number]), np.array([owner]), np.array([NO_BRANCH]), midrib, widths)
    place = np.searchsorted(plant.leaves.numbers, number)
    columns = {k: np.insert(v, place, vars(new)[k], axis=0) for k, v in vars(plant.leaves).items()}
    plant.leaves = Leaves(**columns)


def _stem_distances(plant: WorkingCopy, owner: int, positions: np.ndarray) -> np.ndarray:
    """(P,) from `positions` (P, 3) to an object's stems, or to its root if it has none."""
    if not len(edges := plant.edges[plant.wood_of(owner)]):
        return np.linalg.norm(positions - plant.nodes[plant.roots[owner]], axis=1)
    return nearest_tubes(positions, plant.nodes[edges], plant.radii[edges])[1]


def _new_number(plant: WorkingCopy) -> int:
    return int(plant.leaves.numbers.max(initial=0)) + 1


def _check_enough(count: int) -> None:
    if count < _LEAST_POINTS:
        raise SkelightError(f"a leaf of only {count} points cannot be measured")
