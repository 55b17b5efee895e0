"""The edits, as methods of a skeleton and as plain records that can be stored and replayed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from inspect import signature
from numbers import Integral
from typing import Any, Self

import numpy as np

from skelight.core.cloud import Cloud
from skelight.core.skeleton_data import SkeletonData
from skelight.editing import branch_edits, leaf_edits
from skelight.editing.joint_edits import with_joint_moved
from skelight.editing.rebuilding import rebuilt
from skelight.editing.working_copy import WorkingCopy
from skelight.errors import SkelightError

type Position = Sequence[float] | np.ndarray
type Scan = Cloud | np.ndarray | None

_CURVE_EDITS: dict[str, Callable[..., None]] = {
    "remove_branch": branch_edits.remove_branch,
    "attach_branch": branch_edits.attach_branch,
    "move_root": branch_edits.move_root,
    "remove_object": branch_edits.remove_object,
    "merge_objects": branch_edits.merge_objects,
    "split_object": branch_edits.split_object,
    "remove_leaf": leaf_edits.remove_leaf,
    "attach_leaf": leaf_edits.attach_leaf,
    "merge_leaves": leaf_edits.merge_leaves,
    "split_leaf": leaf_edits.split_leaf,
    "branch_to_leaf": leaf_edits.branch_to_leaf,
    "leaf_to_branch": leaf_edits.leaf_to_branch,
}
_POSITIONS = ("at", "other_at", "position")


class EditableSkeleton(SkeletonData):
    """A skeleton with methods that correct it. Each returns a new one, and changes nothing.

    Numbers are those of `measure()`. Branches and objects are numbered afresh after each edit, and
    leaves keep their numbers. Positions are in the scan's own coordinates.

    Give each method the `cloud` that the skeleton was extracted from, so that labels, heights and
    canopies are measured again on its points. docs/review.md says what happens without it.
    """

    def remove_branch(self, branch: int, at: Position | None = None, *, cloud: Scan = None) -> Self:
        """Remove a branch with all that it carries: from its base, or from the node near `at`."""
        return self._edit("remove_branch", cloud, branch=branch, at=at)

    def attach_branch(
        self, branch: int, to: int, at: Position | None = None, *, cloud: Scan = None
    ) -> Self:
        """Let a branch grow from the branch `to`: from its node nearest `at`, or the nearest."""
        return self._edit("attach_branch", cloud, branch=branch, to=to, at=at)

    def move_root(self, at: Position, *, cloud: Scan = None) -> Self:
        """Make the node nearest `at` the root of its object."""
        return self._edit("move_root", cloud, at=at)

    def remove_object(self, number: int, *, cloud: Scan = None) -> Self:
        """Remove a whole plant or tree."""
        return self._edit("remove_object", cloud, number=number)

    def merge_objects(self, number: int, other: int, *, cloud: Scan = None) -> Self:
        """Make `other` part of an object, by a bridge from its root to the nearest node."""
        return self._edit("merge_objects", cloud, number=number, other=other)

    def split_object(self, branch: int, at: Position | None = None, *, cloud: Scan = None) -> Self:
        """Make a branch, or its stretch beyond `at`, the last object, with all that it carries."""
        return self._edit("split_object", cloud, branch=branch, at=at)

    def remove_leaf(self, leaf: int, *, cloud: Scan = None) -> Self:
        """Remove a leaf. Its points become strays."""
        return self._edit("remove_leaf", cloud, leaf=leaf)

    def attach_leaf(
        self, leaf: int, to: int, at: Position | None = None, *, cloud: Scan = None
    ) -> Self:
        """Give a leaf to the branch `to`. Its end nearer to `at`, or to the branch, is its base."""
        return self._edit("attach_leaf", cloud, leaf=leaf, to=to, at=at)

    def merge_leaves(self, leaf: int, other: int, *, cloud: Scan = None) -> Self:
        """Make `other` part of a leaf, and measure that again. It needs `cloud`."""
        return self._edit("merge_leaves", cloud, leaf=leaf, other=other)

    def split_leaf(
        self, leaf: int, at: Position, other_at: Position, *, cloud: Scan = None
    ) -> Self:
        """Divide a leaf at the neck between two positions on it. It needs `cloud`.

        The side of `at` keeps the number.
        """
        return self._edit("split_leaf", cloud, leaf=leaf, at=at, other_at=other_at)

    def branch_to_leaf(
        self, branch: int, at: Position | None = None, *, cloud: Scan = None
    ) -> Self:
        """Make a branch with its side branches a leaf, or foliage where leaves have no numbers.

        If it carries one leaf, it becomes the base of that leaf. With `at`, only its stretch beyond
        there changes. A numbered leaf needs `cloud`.
        """
        return self._edit("branch_to_leaf", cloud, branch=branch, at=at)

    def leaf_to_branch(self, leaf: int, *, cloud: Scan = None) -> Self:
        """Make a leaf a branch along its midrib. It needs `cloud`."""
        return self._edit("leaf_to_branch", cloud, leaf=leaf)

    def move_joint(self, joint: int | str, position: Position, *, cloud: Scan = None) -> Self:
        """Put a person's joint, given by name or by number, at `position`."""
        return self._edit("move_joint", cloud, joint=joint, position=position)

    def edited(self, edits: Iterable[Mapping[str, Any]], *, cloud: Scan = None) -> Self:
        """Replay edits as they are kept in `provenance["edits"]` and in a review's file."""
        skeleton = self
        for record in edits:
            arguments = dict(record)
            if (name := arguments.pop("edit", None)) not in (*_CURVE_EDITS, "move_joint"):
                raise SkelightError(f"there is no edit named {name}")
            try:
                bound = signature(method := getattr(skeleton, name)).bind(**arguments, cloud=cloud)
            except TypeError as error:
                raise SkelightError(f"{name}: {error}") from error
            skeleton = method(*bound.args, **bound.kwargs)
        return skeleton

    def _edit(self, name: str, cloud: Scan, /, **given: Any) -> Self:
        optional = signature(getattr(self, name)).parameters
        arguments = {
            key: _checked(key, value)
            for key, value in given.items()
            if value is not None or optional[key].default is not None
        }
        points = self._points_of(cloud)
        if name == "move_joint":
            result = with_joint_moved(self, points, *arguments.values())
        else:
            _CURVE_EDITS[name](plant := WorkingCopy(self, points), **arguments)
            result = rebuilt(self, plant)
        record = {"edit": name} | {key: np.asarray(v).tolist() for key, v in arguments.items()}
        provenance = {key: value for key, value in self.provenance.items() if key != "outputs"}
        return replace(
            result, provenance=provenance | {"edits": [*provenance.get("edits", ()), record]}
        )

    def _points_of(self, cloud: Scan) -> np.ndarray | None:
        if cloud is None:
            return None
        points = (cloud if isinstance(cloud, Cloud) else Cloud(cloud)).points
        known = self.survey or self.body
        if known and known.labels is not None and len(known.labels) != len(points):
            raise SkelightError("that is not the cloud that the skeleton was extracted from")
        return points


def _checked(name: str, value: Any) -> Any:
    """An argument as a position (3,), a whole number or a joint's name."""
    if name in _POSITIONS:
        with suppress(TypeError, ValueError):
            if (position := np.array(value, float)).shape == (3,) and np.isfinite(position).all():
                return position
        raise SkelightError(f"{name} must be three finite numbers, not {value!r}")
    if isinstance(value, Integral) and not isinstance(value, bool):
        return int(value)
    if name == "joint" and isinstance(value, str):
        return value
    raise SkelightError(f"{name} must be a whole number, not {value!r}")
