"""A curve skeleton while it is being edited, and the parts that an edit picks out of it."""

from copy import deepcopy
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from skelight.core.labels import Label
from skelight.core.leaves import Leaves
from skelight.core.skeleton_data import SkeletonData
from skelight.core.survey import NO_BRANCH, NO_LEAF, NO_OBJECT
from skelight.errors import SkelightError
from skelight.geometry.tube_distances import nearest_tubes


@dataclass
class Subtree:
    """A branch, or its outer stretch, with all that it carries.

    Attributes:
        owner: the object that it belongs to.
        is_whole: whether it is all of that object.
        edges: (E,) true for its edges. The first of them starts at its base.
        leaves: (L,) true for its leaves.
        points: (N,) true for its points.
    """

    owner: int
    is_whole: bool
    edges: np.ndarray
    leaves: np.ndarray
    points: np.ndarray


class WorkingCopy:
    """A curve skeleton's arrays, free to be changed in any order. `rebuilt` makes them whole again.

    Numbers of nodes, branches and objects stay as they were until then, and new ones are appended.

    Args:
        points: (N, 3) the scan that the skeleton's labels belong to, if it is at hand.

    Attributes:
        objects: (E,) each edge's object.
        roots: each object's root, or None if the object is gone.
        origins: the object that each one was part of before the edit.
        rewired: the objects whose edges changed.
        resized: the objects that gained or lost parts.
        node_origins: (M,) the node that each one was copied from, or -1.
        labels: (N,) as in `Survey`, like the other arrays per point. N is 0 if there are none.
        former_roots: (O,) before the edit, as `former_objects` (N,) has each point's object.
        labels_are_stale: whether they could not follow the edit, for want of the scan.
    """

    def __init__(self, skeleton: SkeletonData, points: np.ndarray | None) -> None:
        if skeleton.survey is None:
            raise SkelightError(f"this edit is for curve skeletons, and this is {skeleton.kind}")
        survey = deepcopy(skeleton.survey)
        self.before, self.nodes, self.radii = skeleton, skeleton.nodes, skeleton.radii
        self.node_origins = np.arange(len(self.nodes))
        self.edges, self.objects = skeleton.edges.copy(), objects_of_edges(skeleton)
        self.branches, self.bridged = survey.branches, survey.bridged
        self.roots: list[int | None] = survey.roots.tolist()
        self.origins, self.tallies = list(range(len(self.roots))), survey.tallies
        self.rewired, self.resized = set[int](), set[int]()
        self.leaves, self.midribs = survey.leaves or Leaves.none(), survey.midribs
        self.labels = np.empty(0, np.uint8) if survey.labels is None else survey.labels
        self.points, self.labels_are_stale = points if len(self.labels) else None, False
        self.point_branches, self.point_leaves, self.point_objects = (
            np.full(len(self.labels), -1, np.int32) if given is None else given
            for given in (survey.point_branches, survey.point_leaves, survey.point_objects)
        )
        if survey.point_objects is None and len(self.edges):
            self._find_point_objects()
        self.former_roots, self.former_objects = survey.roots, self.point_objects.copy()

    def check_object(self, number: int) -> None:
        if not 0 <= number < len(self.roots):
            raise SkelightError(f"there is no object {number}")

    def branch_edges(self, branch: int) -> np.ndarray:
        """The rows of a branch's edges, from its base."""
        if branch < 0 or not len(rows := np.flatnonzero(self.branches == branch)):
            raise SkelightError(f"there is no branch {branch}")
        return rows

    def wood_of(self, owner: int) -> np.ndarray:
        """The rows of an object's edges, but for those that stand for a leaf."""
        return np.flatnonzero((self.objects == owner) & (self.branches != NO_BRANCH))

    def leaf_row(self, leaf: int) -> int:
        if leaf not in self.leaves.numbers:
            raise SkelightError(f"there is no leaf {leaf}")
        return int(np.flatnonzero(self.leaves.numbers == leaf)[0])

    def scan(self) -> np.ndarray:
        """(N, 3) the points, for an edit that cannot do without them."""
        if self.points is None:
            raise SkelightError("this edit needs the scan and the labels of its points")
        return self.points

    def nearest_node(self, among: np.ndarray, position: np.ndarray) -> int:
        return int(among[np.linalg.norm(self.nodes[among] - position, axis=1).argmin()])

    def nearest_edges(self, among: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """(P,) for each of `positions` (P, 3), the one of the edges `among` that is nearest."""
        ends = self.edges[among]
        return among[nearest_tubes(positions, self.nodes[ends], self.radii[ends])[0]]

    def edges_of_points(self, among: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """As `nearest_edges`, for rows of the scan. Without the scan the labels become stale."""
        if self.points is None:
            self.labels_are_stale |= bool(len(rows))
            return np.full(len(rows), among[0])
        return self.nearest_edges(among, self.points[rows])

    def whole(self, owner: int) -> Subtree:
        """All of an object."""
        self.check_object(owner)
        members = (self.objects, self.leaves.objects, self.point_objects)
        return Subtree(owner, True, *(objects == owner for objects in members))

    def part(self, branch: int, at: np.ndarray | None) -> Subtree:
        """A branch from its base, or from its node nearest to `at`, with all that it carries."""
        rows = self.branch_edges(branch)
        tails, owner = self.edges[rows, 0], int(self.objects[rows[0]])
        first = rows[0] if at is None else rows[tails == self.nearest_node(tails, at)][0]
        if first == self.wood_of(owner)[0]:
            return self.whole(owner)
        edges = np.isin(self.edges[:, 0], self.nodes_beyond(first))
        edges[first] = True
        if first > rows[0]:
            self.branches[rows[rows >= first]] = self.branches.max() + 1
            self.share_out(branch, rows, self.branches)
        carried = np.unique(self.branches[edges])
        leaves = np.isin(self.leaves.branches, carried)
        points = np.isin(self.point_branches, carried)
        points |= np.isin(self.point_leaves, self.leaves.numbers[leaves])
        is_loose = (self.point_branches == NO_BRANCH) & (self.point_leaves == NO_LEAF)
        loose = np.flatnonzero(is_loose & (self.point_objects == owner))
        points[loose] = edges[self.edges_of_points(self.wood_of(owner), loose)]
        return Subtree(owner, False, edges, leaves, points)

    def share_out(self, branch: int, among: np.ndarray, numbers: np.ndarray) -> None:
        """Give a branch's points and leaves the `numbers` (E,) of their nearest edges `among`."""
        rows = np.flatnonzero(self.point_branches == branch)
        self.point_branches[rows] = numbers[self.edges_of_points(among, rows)]
        own = self.leaves.branches == branch
        self.leaves.branches[own] = numbers[self.nearest_edges(among, self.leaves.midribs[own, 0])]

    def give(self, part: Subtree, owner: int) -> None:
        """Make a part belong to another object."""
        self.objects[part.edges] = self.leaves.objects[part.leaves] = owner
        self.point_objects[part.points] = owner
        self.rewired |= {part.owner, owner}
        if owner != part.owner:
            self.resized |= {part.owner, owner}
            if part.is_whole:
                self.roots[part.owner] = None
                self.tallies[owner] += self.tallies[part.owner]

    def add_object(self, root: int, origin: int) -> int:
        """Begin an object that is split off `origin`. Returns its number."""
        self.roots.append(root)
        self.origins.append(origin)
        self.tallies = np.vstack([self.tallies, np.zeros(3, np.int64)])
        return len(self.roots) - 1

    def add_nodes(self, nodes: np.ndarray, radii: np.ndarray) -> np.ndarray:
        """Append `nodes` (K, 3) with `radii` (K,), and return their numbers."""
        self.nodes, self.radii = np.vstack([self.nodes, nodes]), np.append(self.radii, radii)
        self.node_origins = np.append(self.node_origins, np.full(len(nodes), -1))
        return np.arange(len(self.nodes) - len(nodes), len(self.nodes))

    def add_path(self, path: np.ndarray, branch: int, owner: int, bridged: bool) -> None:
        """Join the nodes `path` (K,) by edges."""
        count = len(path) - 1
        self.edges = np.vstack([self.edges, np.column_stack([path[:-1], path[1:]])])
        self.branches = np.append(self.branches, np.full(count, branch))
        self.objects = np.append(self.objects, np.full(count, owner))
        self.bridged = np.append(self.bridged, np.full(count, bridged))
        self.rewired.add(owner)

    def drop_edges(self, dropped: np.ndarray) -> None:
        """Delete the edges that `dropped` (E,) marks."""
        self.rewired.update(np.unique(self.objects[dropped]).tolist())
        for name in ("edges", "branches", "objects", "bridged"):
            setattr(self, name, getattr(self, name)[~dropped])

    def drop_leaves(self, dropped: np.ndarray) -> None:
        """Delete the leaves that `dropped` (L,) marks."""
        self.leaves = Leaves(**{name: rows[~dropped] for name, rows in vars(self.leaves).items()})

    def relabel(
        self, rows: np.ndarray, label: Label, branch: int = NO_BRANCH, leaf: int = NO_LEAF
    ) -> None:
        """Say what some points are. Strays belong to no object."""
        self.labels[rows], self.point_branches[rows], self.point_leaves[rows] = label, branch, leaf
        if label == Label.STRAY:
            self.point_objects[rows] = NO_OBJECT

    def nodes_beyond(self, edge: int) -> np.ndarray:
        """The nodes that are reached through an edge. One that closes a loop reaches none."""
        arrivals = np.unique(self.edges[:, 1], return_index=True)[1]
        arrivals = arrivals[~np.isin(self.edges[arrivals, 1], self.former_roots)]
        if edge not in arrivals:
            return np.empty(0, np.int64)
        shape = (len(self.nodes),) * 2
        tree = csr_array((np.ones(len(arrivals)), tuple(self.edges[arrivals].T)), shape)
        return breadth_first_order(tree, self.edges[edge, 1], return_predecessors=False)

    def _find_point_objects(self) -> None:
        """For labels that lack objects, take those of the nearest edges."""
        rows = np.flatnonzero(self.labels <= Label.LEAF)
        self.point_objects[rows] = 0
        if len(self.roots) > 1:
            everywhere = np.arange(len(self.edges))
            self.point_objects[rows] = self.objects[self.edges_of_points(everywhere, rows)]


def objects_of_edges(skeleton: SkeletonData) -> np.ndarray:
    """(E,) objects follow one another, and each begins at its root."""
    assert skeleton.survey is not None
    rooted = np.zeros(len(skeleton.nodes), np.int64)
    rooted[skeleton.survey.roots] = np.arange(len(skeleton.survey.roots))
    return np.maximum.accumulate(rooted[skeleton.edges[:, 0]])
