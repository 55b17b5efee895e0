"""Records for results that have none: those of release 0.4.0, or copied without their records."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from skelight.core.marks import RECORDS
from skelight.errors import SkelightError
from skelight.io.folders import is_old_result, is_skeleton_file
from skelight.results.entries import Entry
from skelight.results.formats import ALL_SUFFIXES, AUTOMATIC, RESULT, REVIEW, RIG_SUFFIXES
from skelight.results.ledger import Hashes, sha256_of
from skelight.skeleton import Skeleton


def unrecorded_entries(root: Path) -> Iterator[Entry]:
    """An entry for each JSON file that `extract` wrote under `root`, from its provenance."""
    for here, folders, files in root.walk():
        if here != root and (RECORDS in folders or "summary.csv" in files):
            folders.clear()  # another output folder
            continue
        folders[:] = [name for name in folders if not name.startswith(".")]
        for name in files:
            is_result = name.endswith(RESULT) and not name.endswith((AUTOMATIC, REVIEW))
            if is_result and name[0] != "." and (entry := _entry_of(root, here / name)):
                yield entry


def _entry_of(root: Path, file: Path) -> Entry | None:
    if not is_skeleton_file(file):
        return None
    try:
        skeleton = Skeleton.load(file)
    except SkelightError:
        return None
    if "source" not in skeleton.provenance:
        return None
    name = file.relative_to(root).as_posix().removesuffix(RESULT)
    source, outputs = skeleton.provenance["source"], skeleton.provenance.get("outputs", {})
    files: Hashes = {}
    suffixes = []
    for suffix in sorted(ALL_SUFFIXES - {REVIEW}):
        path, recorded = root / f"{name}{suffix}", outputs.get(suffix)
        if not path.is_file() or not (recorded or is_old_result(path)):
            continue
        # A rig cannot be written again, since its clip is not known; so it is to be set aside.
        is_rig = skeleton.body is not None and suffix in RIG_SUFFIXES
        if recorded and not (is_rig and sha256_of(path) == recorded):
            files[name + suffix] = [recorded]
            suffixes.append(suffix)
        else:
            files[name + suffix] = []
    entry = Entry(name, source["name"], source.get("path"))
    return replace(entry.with_result(skeleton), files=files, suffixes=suffixes)
