"""Edits of branches, roots and objects. `EditableSkeleton` documents each."""

import numpy as np

from skelight.core.labels import Label
from skelight.core.survey import NO_BRANCH
from skelight.editing.working_copy import Subtree, WorkingCopy
from skelight.errors import SkelightError


def remove_branch(plant: WorkingCopy, branch: int, at: np.ndarray | None = None) -> None:
    _remove(plant, plant.part(branch, at))


def remove_object(plant: WorkingCopy, number: int) -> None:
    _remove(plant, plant.whole(number))


def attach_branch(plant: WorkingCopy, branch: int, to: int, at: np.ndarray | None = None) -> None:
    part, targets = plant.part(branch, None), plant.branch_edges(to)
    if part.edges[targets].any():
        raise SkelightError(f"branch {to} is part of branch {branch}, so it cannot carry it")
    _attach(plant, part, targets, at)


def merge_objects(plant: WorkingCopy, number: int, other: int) -> None:
    plant.check_object(number)
    part, targets = plant.whole(other), plant.wood_of(number)
    if number == other:
        raise SkelightError(f"object {number} cannot be merged with itself")
    if not len(plant.wood_of(other)):  # leaves alone, which go to the nearest branches
        plant.give(part, number)
        plant.drop_edges(part.edges)
    elif not len(targets):
        raise SkelightError(f"object {number} has no stem; merge it into object {other} instead")
    else:
        _attach(plant, part, targets, None)


def split_object(plant: WorkingCopy, branch: int, at: np.ndarray | None = None) -> None:
    part = plant.part(branch, at)
    if part.is_whole:
        raise SkelightError(f"branch {branch} is all of its object; say where to split it")
    links, base = _links(plant, part)
    plant.give(part, plant.add_object(base, part.owner))
    plant.drop_edges(links)


def move_root(plant: WorkingCopy, at: np.ndarray) -> None:
    if not len(plant.edges):
        raise SkelightError("there is no stem to put the root on")
    root = plant.nearest_node(np.unique(plant.edges), at)
    owner = int(plant.objects[(plant.edges == root).any(axis=1)][0])
    plant.roots[owner] = root
    plant.rewired.add(owner)


def _drop_midribs(plant: WorkingCopy, part: Subtree) -> None:
    """Where leaves were not told apart, a midrib goes with its nearest edge."""
    if not len(plant.leaves.numbers) and len(plant.midribs) and len(plant.edges):
        nearest = plant.nearest_edges(np.arange(len(plant.edges)), plant.midribs.mean(axis=1))
        plant.midribs = plant.midribs[~part.edges[nearest]]


def _remove(plant: WorkingCopy, part: Subtree) -> None:
    _drop_midribs(plant, part)
    plant.relabel(part.points, Label.STRAY)
    plant.drop_leaves(part.leaves)
    plant.drop_edges(part.edges)
    plant.resized.add(part.owner)
    if part.is_whole:
        plant.roots[part.owner] = None


def _attach(plant: WorkingCopy, part: Subtree, targets: np.ndarray, at: np.ndarray | None) -> None:
    """Bridge from a node of the edges `targets` to the part's base."""
    branch = int(plant.branches[part.edges & (plant.branches != NO_BRANCH)][0])
    links, base = _links(plant, part)
    place = plant.nodes[base] if at is None else at
    anchor = plant.nearest_node(np.unique(plant.edges[targets]), place)
    owner = int(plant.objects[targets[0]])
    plant.give(part, owner)
    plant.drop_edges(links)
    plant.add_path(np.array([anchor, base]), branch, owner, bridged=True)


def _links(plant: WorkingCopy, part: Subtree) -> tuple[np.ndarray, int]:
    """The edges (E,) that tie a part to the rest, and the node that it starts at without them.

    They are its first edge, the rest of any bridge that it began with, and those that close loops.
    """
    first = int(part.edges.argmax())
    if part.is_whole:
        return np.zeros_like(part.edges), int(plant.edges[first, 0])
    is_inside = np.isin(np.arange(len(plant.nodes)), plant.nodes_beyond(first))
    degrees = np.bincount(plant.edges.ravel())
    if not is_inside[base := int(plant.edges[first, 1])]:
        raise SkelightError("that stretch only closes a loop; remove it instead")
    links = np.not_equal(*is_inside[plant.edges].T)
    for edge in np.flatnonzero(plant.branches == plant.branches[first])[1:-1]:
        if not plant.bridged[edge] or degrees[base] != 2:
            break
        links[edge], base = True, int(plant.edges[edge, 1])
    return links, base
