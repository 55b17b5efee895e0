"""From a working copy back to a skeleton whose numbers and order follow `Survey`'s rules."""

from dataclasses import replace

import numpy as np

from skelight.core.skeleton_data import SkeletonData
from skelight.core.stand import PER_NODE, PER_TREE
from skelight.core.survey import NO_BRANCH
from skelight.editing.growth_order import growth_order
from skelight.editing.remeasuring import remeasured
from skelight.editing.working_copy import WorkingCopy
from skelight.errors import SkelightError


def rebuilt[S: SkeletonData](before: S, plant: WorkingCopy) -> S:
    """The skeleton that `plant`, a working copy of `before`, now stands for."""
    assert before.survey is not None
    roots = {owner: root for owner, root in enumerate(plant.roots) if root is not None}
    if not roots:
        raise SkelightError("nothing would be left of the skeleton")
    _renumber_branches(plant, _reorder_edges(plant, roots))
    kept, visits = list(roots), np.append(list(roots.values()), plant.edges[:, 1])
    order = visits[np.sort(np.unique(visits, return_index=True)[1])]
    node_numbers, object_numbers = np.full(len(plant.nodes), -1), np.full(len(plant.roots) + 1, -1)
    node_numbers[order], object_numbers[kept] = np.arange(len(order)), np.arange(len(kept))
    origins = np.array(plant.origins)[kept]
    leaves = replace(plant.leaves, objects=object_numbers[plant.leaves.objects])
    has_leaves = before.survey.leaves is not None
    survey = replace(
        before.survey,
        roots=np.arange(len(kept)),
        branches=plant.branches,
        bridged=plant.bridged,
        tops=before.survey.tops[origins],
        tallies=plant.tallies[kept],
        midribs=leaves.segments if has_leaves else plant.midribs,
        leaves=leaves if has_leaves else None,
        canopies=before.survey.canopies and _rows_of(before.survey.canopies, origins),
    )
    per_point = {
        "labels": plant.labels,
        "point_branches": plant.point_branches,
        "point_objects": object_numbers.astype(np.int32)[plant.point_objects],
        "point_leaves": None if before.survey.point_leaves is None else plant.point_leaves,
    }
    for name, values in per_point.items():
        setattr(survey, name, values if len(plant.labels) and not plant.labels_are_stale else None)
    if stand := before.stand:
        copied = plant.node_origins[order]
        columns = {name: getattr(stand, name)[origins] for name in PER_TREE}
        columns |= {name: getattr(stand, name)[copied] * (copied >= 0) for name in PER_NODE}
        columns["inferred"] |= copied < 0
        stand = replace(stand, **columns)
    after = replace(
        before,
        nodes=plant.nodes[order],
        radii=plant.radii[order],
        edges=node_numbers[plant.edges],
        survey=survey,
        stand=stand,
        warnings=list(before.warnings),
    )
    return remeasured(after, plant, kept)


def _reorder_edges(plant: WorkingCopy, roots: dict[int, int]) -> np.ndarray:
    """Put the edges in the order of growth. Returns whether each (E,) begins a branch."""
    walks = []
    for owner, root in roots.items():
        rows = np.flatnonzero(plant.objects == owner)
        edges, branches = plant.edges[rows], plant.branches[rows]
        if owner in plant.rewired:
            order, edges, begins = growth_order(edges, branches, root, plant.nodes, plant.radii)
            walks.append((rows[order], edges, begins))
        else:
            walks.append((rows, edges, np.diff(branches, prepend=-2) != 0))
    rows, plant.edges, begins = map(np.concatenate, zip(*walks, strict=True))
    plant.branches, plant.objects = plant.branches[rows], plant.objects[rows]
    plant.bridged = plant.bridged[rows]
    return begins


def _renumber_branches(plant: WorkingCopy, begins: np.ndarray) -> None:
    """Number the branches in order. Points and leaves follow, by distance if a branch was cut."""
    is_wood = plant.branches != NO_BRANCH
    numbers = np.where(is_wood, np.cumsum(begins & is_wood) - 1, NO_BRANCH)
    most = max(
        v.max(initial=0) for v in (plant.branches, plant.point_branches, plant.leaves.branches)
    )
    # Until all is done, a branch's new number n is written most + 1 + n.
    renumbered = np.r_[np.full(most + 1, NO_BRANCH), np.arange(len(numbers)), NO_BRANCH]
    renumbered[plant.branches[is_wood]] = numbers[is_wood]
    for branch in np.unique(plant.branches[renumbered[plant.branches] != numbers]):
        plant.share_out(branch, np.flatnonzero(plant.branches == branch), most + 1 + numbers)
    plant.point_branches = renumbered.astype(np.int32)[plant.point_branches]
    leaves, plant.branches = plant.leaves, numbers
    leaves.branches = renumbered[leaves.branches]
    for row in np.flatnonzero(leaves.branches == NO_BRANCH):
        if len(wood := plant.wood_of(leaves.objects[row])):
            leaves.branches[row] = numbers[plant.nearest_edges(wood, leaves.midribs[row, :1])[0]]


def _rows_of[T](table: T, rows: np.ndarray) -> T:
    return type(table)(**{name: values[rows] for name, values in vars(table).items()})
