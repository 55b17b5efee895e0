"""Tables of a curve skeleton, in its own units. docs/curve.md defines every column."""

from functools import cached_property
from typing import Any

import numpy as np

from skelight.core.leaves import Leaves
from skelight.core.skeleton_data import SkeletonData
from skelight.core.survey import NO_BRANCH, check_height
from skelight.errors import SkelightError
from skelight.geometry.vectors import unit
from skelight.measurements.forest import evidence_columns, tree_columns
from skelight.measurements.leaves import Columns, leaf_columns, phyllotaxis_columns, plant_columns

Row = dict[str, Any]
_ARM_IN_RADII = 36.0
_ARM_SHARE = 0.6  # of the branch's length, at most
_LEAST_ARM, _COLLAR = 0.4, 0.1  # of the arm: what it has at least, and what is left out at the fork
_DIAMETER_SHARE = 0.1


class Measurements:
    """`summary`, `branches`, `cylinders` and `leaves`: lists of rows, which pandas can take.

    Args:
        skeleton: of the kind `curve`.
        diameter_at: the height above each object's base at which its diameter is taken. By
            default the height given to `extract`, or else a tenth of the object's.
    """

    def __init__(self, skeleton: SkeletonData, diameter_at: float | None = None) -> None:
        if skeleton.survey is None:
            raise SkelightError(f"only curve skeletons are measured, and this is {skeleton.kind}")
        diameter_at = skeleton.survey.diameter_at if diameter_at is None else diameter_at
        check_height(diameter_at)
        self._skeleton, self._survey, self._diameter_at = skeleton, skeleton.survey, diameter_at
        self._nodes, self._radii = skeleton.nodes, skeleton.radii
        self._leaves = self._survey.leaves or Leaves.none()
        wood = self._survey.branches != NO_BRANCH
        self._edges, self._branch = skeleton.edges[wood], self._survey.branches[wood]
        self._bridged = self._survey.bridged[wood]
        self._degrees = np.bincount(self._edges.ravel(), minlength=len(self._nodes))
        tails, heads = self._edges.T
        self._starts = np.flatnonzero(np.diff(self._branch, prepend=-1, append=-2))
        self._starts = self._starts if wood.any() else np.zeros(1, np.int64)
        self._lengths = np.linalg.norm(self._nodes[heads] - self._nodes[tails], axis=1)
        self._along = np.append(0, np.cumsum(self._lengths))
        # The edge that first reaches each node; none for a root.
        self._arrival = np.full(len(self._nodes), -1)
        self._arrival[heads[::-1]] = np.arange(len(heads))[::-1]
        self._arrival[self._survey.roots] = -1
        self._objects = self._objects_of_edges()
        self.end_radii = self._own_radii()
        a, b = self.end_radii.T
        self._volumes = np.pi / 3 * self._lengths * (a * a + a * b + b * b)

    @cached_property
    def summary(self) -> list[Row]:
        return rows_of(self.summary_columns)

    @cached_property
    def branches(self) -> list[Row]:
        return rows_of(self.branches_columns)

    @cached_property
    def cylinders(self) -> list[Row]:
        return rows_of(self.cylinders_columns)

    @cached_property
    def leaves(self) -> list[Row]:
        return rows_of(self.leaves_columns)

    @cached_property
    def leaves_columns(self) -> Columns:
        edges = self._leaf_edges
        ends = self._nodes[self._edges]
        axes = np.vstack([unit(ends[:, 1] - ends[:, 0]), np.full(3, np.nan)])[edges]
        bases = self._nodes[self._survey.roots][self._leaves.objects]
        columns = leaf_columns(self._leaves, bases, axes, self._survey.up)
        return columns | {k: v[len(self._parents) :] for k, v in self._phyllotaxis.items()}

    @cached_property
    def cylinders_columns(self) -> Columns:
        ends = self._nodes[self._edges]
        return {
            "object": self._objects,
            "cylinder": np.arange(len(ends)),
            "parent": self._arrival[self._edges[:, 0]],
            "branch": self._branch,
            "start_node": self._edges[:, 0],
            "end_node": self._edges[:, 1],
            **{f"start_{name}": ends[:, 0, axis] for axis, name in enumerate("xyz")},
            **{f"end_{name}": ends[:, 1, axis] for axis, name in enumerate("xyz")},
            "length": self._lengths,
            "radius": np.sqrt(self._volumes / (np.pi * self._lengths + 1e-300)),
            "volume": self._volumes,
            "bridged": self._bridged.astype(int),
            **evidence_columns(self._skeleton, self._edges[:, 1]),
        }

    @cached_property
    def branches_columns(self) -> Columns:
        firsts = self._starts[:-1]
        lengths = np.diff(self._along[self._starts])
        swept = np.bincount(self._branch, self._lengths * self.end_radii.mean(axis=1))
        radii = swept / (lengths + 1e-300)
        bases = self._nodes[self._edges[firsts, 0]]
        orders = np.zeros(len(firsts), int)
        for branch, parent in enumerate(self._parents.tolist()):
            orders[branch] = 0 if parent < 0 else orders[parent] + 1
        return {
            "object": self._objects[firsts],
            "branch": np.arange(len(firsts)),
            "parent": self._parents,
            "order": orders,
            "length": lengths,
            "radius": radii,
            "angle": self._angles(np.minimum(_ARM_IN_RADII * radii, _ARM_SHARE * lengths)),
            "volume": np.bincount(self._branch, self._volumes),
            "base_node": self._edges[firsts, 0],
            **{f"base_{name}": bases[:, axis] for axis, name in enumerate("xyz")},
            "bridged_length": np.bincount(self._branch, self._lengths * self._bridged),
            **{name: values[: len(firsts)] for name, values in self._phyllotaxis.items()},
        }

    @cached_property
    def summary_columns(self) -> Columns:
        columns = self._object_columns()
        if self._skeleton.stand is None:
            return columns
        tables = self.branches_columns, self.cylinders_columns
        return columns | tree_columns(self._skeleton, columns, *tables)

    def _object_columns(self) -> Columns:
        survey, count = self._survey, len(self._survey.roots)
        up = "xyz".index(survey.up)

        def total(values: np.ndarray, objects: np.ndarray = self._objects) -> np.ndarray:
            return np.bincount(objects, values, count).astype(
                float if values.dtype == float else int
            )

        degrees = self._degrees[self._edges[:, 1]]
        reaches_first = self._arrival[self._edges[:, 1]] == np.arange(len(degrees))
        heights = survey.tops[:, up] - self._nodes[survey.roots, up]
        at = (
            _DIAMETER_SHARE * heights
            if self._diameter_at is None
            else self._diameter_at + 0 * heights
        )
        points = np.maximum(survey.tallies.sum(axis=1), 1)
        on_stem = self._lengths * (self._parents[self._branch] < 0)
        stem_lengths = total(on_stem)
        return {
            "object": np.arange(count),
            "height": heights,
            "length": total(self._lengths),
            "volume": total(self._volumes),
            "branches": total(np.ones(len(self._parents), int), self._objects[self._starts[:-1]]),
            "forks": total(reaches_first & (degrees > 2)) + (self._degrees[survey.roots] > 2),
            "tips": total(degrees == 1),
            "loops": total(~reaches_first),
            "diameter": self._diameters(up, self._nodes[survey.roots, up] + at),
            "diameter_height": at,
            "leaf_share": survey.tallies[:, 1] / points,
            "unexplained_share": survey.tallies[:, 2] / points,
            "bridged_length": total(self._lengths * self._bridged),
            "pieces": np.full(count, count),
            "ground_share": np.full(count, survey.ground / (survey.ground + points.sum())),
            "up": np.full(count, survey.up),
            "stem_length": stem_lengths,
            "stem_diameter": total(on_stem * self.end_radii.sum(axis=1))
            / np.where(stem_lengths > 0, stem_lengths, np.nan),
            **plant_columns(survey),
        }

    @cached_property
    def _leaf_edges(self) -> np.ndarray:
        """(L,) the edge of its branch that each leaf's base is nearest to, or -1."""
        edges, middles = np.full(len(self._leaves.numbers), -1), self._nodes[self._edges].mean(1)
        for leaf in np.flatnonzero(self._leaves.branches != NO_BRANCH):
            first, end = self._starts[self._leaves.branches[leaf] + np.arange(2)]
            gaps = np.linalg.norm(middles[first:end] - self._leaves.midribs[leaf, 0], axis=1)
            edges[leaf] = first + gaps.argmin()
        return edges

    @cached_property
    def _phyllotaxis(self) -> Columns:
        """Of all branches and then all leaves, each against the one before it on its parent."""
        firsts, midribs = self._starts[:-1], self._leaves.midribs
        positions = self._along[self._arrival[self._edges[firsts, 0]] + 1].clip(
            self._along[firsts[self._parents]]
        )
        leaf_positions = np.zeros(len(midribs))
        if (held := self._leaf_edges >= 0).any():
            edges = self._leaf_edges[held]
            tails, heads = self._nodes[self._edges[edges].T]
            ahead = np.vecdot(midribs[held, 0] - tails, unit(heads - tails))
            leaf_positions[held] = self._along[edges] + ahead
        chords = (
            self._nodes[self._edges[self._starts[1:] - 1, 1]] - self._nodes[self._edges[firsts, 0]]
        )
        return phyllotaxis_columns(
            np.append(self._parents, self._leaves.branches),
            np.append(positions, leaf_positions),
            np.vstack([chords, midribs.mean(axis=1) - midribs[:, 0]]),
            self._survey.up,
        )

    @cached_property
    def _parents(self) -> np.ndarray:
        """A second branch from a root is a child of the first."""
        firsts = self._starts[:-1]
        arrivals, objects = self._arrival[self._edges[firsts, 0]], self._objects[firsts]
        trunks = np.searchsorted(objects, objects)
        from_root = np.where(trunks == np.arange(len(firsts)), -1, trunks)
        return np.where(arrivals < 0, from_root, self._branch[arrivals])

    def _objects_of_edges(self) -> np.ndarray:
        """Objects follow one another, and each begins at its root."""
        rooted = np.zeros(len(self._nodes), np.int64)
        rooted[self._survey.roots] = np.arange(len(self._survey.roots))
        return np.maximum.accumulate(rooted[self._edges[:, 0]])

    def _own_radii(self) -> np.ndarray:
        """(E, 2) radii at both ends. Where a branch meets another, it keeps its own."""
        radii = self._radii[self._edges]
        sides = self._starts[:-1][self._parents >= 0]
        radii[sides, 0] = radii[sides].min(axis=1)
        closing = self._arrival[self._edges[:, 1]] != np.arange(len(radii))
        radii[closing, 1] = radii[closing].min(axis=1)
        return radii

    def _angles(self, spans: np.ndarray) -> np.ndarray:
        """In degrees, between the chords of a branch and its parent, `spans` on from their fork."""
        firsts = self._starts[:-1]
        if len(firsts) == 0:
            return np.empty(0)
        forks, parents = self._edges[firsts, 0], self._parents.clip(0)
        onward = np.where(self._arrival[forks] < 0, firsts[parents], self._arrival[forks] + 1)
        chords = (
            self._chord(firsts, self._starts[1:], spans),
            self._chord(onward, self._starts[parents + 1], spans),
        )
        angles = np.degrees(np.arccos(np.vecdot(*chords).clip(-1, 1)))
        return np.where(self._parents < 0, np.nan, angles)

    def _chord(self, edges: np.ndarray, ends: np.ndarray, spans: np.ndarray) -> np.ndarray:
        """An arm stops early at its next fork, where a stem kinks."""
        at_forks = np.flatnonzero(self._degrees[self._edges[:, 1]] > 2)
        nexts = np.append(at_forks + 1, len(self._edges))[np.searchsorted(at_forks, edges)]
        spans = (self._along[nexts] - self._along[edges]).clip(_LEAST_ARM * spans, spans)
        return unit(self._reached(edges, ends, spans) - self._reached(edges, ends, _COLLAR * spans))

    def _reached(self, edges: np.ndarray, ends: np.ndarray, spans: np.ndarray) -> np.ndarray:
        positions = np.minimum(self._along[edges] + spans, self._along[ends])
        rows = np.minimum(np.searchsorted(self._along, positions, "right"), ends) - 1
        shares = (positions - self._along[rows]) / (self._lengths[rows] + 1e-300)
        a, b = self._nodes[self._edges[rows].T]
        return a + shares[:, None] * (b - a)

    def _diameters(self, up: int, levels: np.ndarray) -> np.ndarray:
        """Where each trunk first passes its level, unless that is below all that was seen."""
        a, b = self._nodes[self._edges.T, up] - levels[self._objects]
        rows = np.flatnonzero((self._parents[self._branch] < 0) & (a * b <= 0) & (a != b))[::-1]
        shares, diameters = a[rows] / (a[rows] - b[rows]), np.full(len(levels), np.nan)
        low, high = self.end_radii[rows].T
        is_unseen = self._bridged[rows] & (self._arrival[self._edges[rows, 0]] < 0)
        diameters[self._objects[rows]] = np.where(
            is_unseen, np.nan, 2 * (low + shares * (high - low))
        )
        return diameters


def rows_of(columns: Columns) -> list[Row]:
    """Plain values, with None where a figure does not exist."""
    listed = [[None if v != v else v for v in values.tolist()] for values in columns.values()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*listed, strict=True)]
