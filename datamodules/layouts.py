"""What a data set's folders and file names say: where it was unpacked, its splits, its twins."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path, PurePath

from scipy.cluster.hierarchy import DisjointSet

from skelight.errors import SkelightError, error_context

# `train` comes last, since it is also a class of objects, as in `train/test/engine.off`.
_SPLIT_OF_FOLDER = {
    **dict.fromkeys(["testing", "test"], "test"),
    **dict.fromkeys(["validation", "valid", "val"], "val"),
    **dict.fromkeys(["training", "train"], "train"),
}


def unpacked(root: Path, *patterns: str) -> Path:
    """The folder in which one of these patterns matches, since archives add a folder of their own.

    It is `root`, a folder in it, or `root` in other capitals. If there is none, it is `root`.
    """
    respelt = [f for f in root.parent.glob("*/") if f.name.lower() == root.name.lower()]
    for folders in ([root], sorted(root.glob("[!.]*/")), respelt):
        found = [f for f in folders if any(any(f.glob(pattern)) for pattern in patterns)]
        if len(found) > 1:
            raise SkelightError(f"{found[0]} and {found[1]} both fit; give one as --data.root")
        if found:
            return found[0]
    return root


def split_folder(name: PurePath) -> tuple[str | None, tuple[str, ...]]:
    """The split that one of a relative path's folders names, if any, and its other folders."""
    folders = name.parts[:-1]
    for spelling, split in _SPLIT_OF_FOLDER.items():
        for index, folder in enumerate(folders):
            if folder.lower() == spelling:
                return split, folders[:index] + folders[index + 1 :]
    return None, folders


def first_twins(root: Path, names: Sequence[str]) -> dict[str, str]:
    """For each file under `root`, the first name among the files that hold the same shape.

    Those are copies byte for byte, and files of different formats whose paths differ in nothing
    but the suffix and one folder: `a.obj` and `a.stl`, or `meshes/a.obj` and `clouds/a.ply`.
    """
    twins = DisjointSet(names)
    for first, *others in (*_same_names(names), *_same_bytes(root, names)):
        for other in others:
            twins.merge(first, other)
    return {name: min(group) for group in twins.subsets() for name in group}


def _same_names(names: Sequence[str]) -> Iterator[list[str]]:
    groups: dict[Hashable, list[str]] = defaultdict(list)
    for name in names:
        path = PurePath(name.lower())
        split, folders = split_folder(path)
        groups[split, folders, path.stem].append(name)
        for index in range(len(folders)):
            groups[split, folders[:index], folders[index + 1 :], path.stem].append(name)
    # A repeated suffix shows a name that every shape has, as in `<id>/model.obj`.
    for group in groups.values():
        if len({PurePath(name).suffix for name in group}) == len(group):
            yield group


def _same_bytes(root: Path, names: Sequence[str]) -> Iterator[list[str]]:
    by_size, by_digest = defaultdict(list), defaultdict(list)
    for name in names:
        with error_context(root / name):
            by_size[(root / name).stat().st_size].append(name)
    for name in (name for group in by_size.values() if len(group) > 1 for name in group):
        with error_context(root / name), (root / name).open("rb") as file:
            by_digest[hashlib.file_digest(file, "sha256").digest()].append(name)
    yield from by_digest.values()
