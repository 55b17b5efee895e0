"""One input of `skelight extract`, from its file to its outputs. This is what a worker runs."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from skelight.core.cloud import Cloud
from skelight.errors import LeftOutWarning, SkelightError, error_context
from skelight.extraction import Extractor
from skelight.results.entries import Entry, recipe_of
from skelight.results.folder import OutputFolder, read_input, sha256_of_input
from skelight.results.formats import AUTOMATIC, RESULT, REVIEW, RIG_SUFFIXES, formats_of
from skelight.results.ledger import edited_note
from skelight.runtime.workers import loaded_once
from skelight.skeleton import Skeleton


@dataclass(frozen=True)
class Outcome:
    """What became of an input that has a result. `up` is the axis that was taken to point up."""

    entry: Entry
    is_new: bool
    notes: list[str]
    up: str | None = None


@dataclass(frozen=True)
class Job:
    """What is done to every input. Its paths are absolute, and its options plain JSON values.

    Attributes:
        out: the output folder.
        model: the arguments of `Extractor`.
        origin: the version and the weights, which every worker must share.
        options: those arguments of the extractor that the user gave.
        suffixes: the files to write beside the JSON.
        rigging: the arguments of `Skeleton.rig`.
        rigging_stamp: those with the hashes of their clips.
        force: redo results that are up to date, and set aside files that were edited.
    """

    out: Path
    model: tuple[str, Path | None, str | None, str]
    origin: dict[str, Any]
    options: dict[str, Any]
    suffixes: list[str]
    rigging: dict[str, Any]
    rigging_stamp: dict[str, Any]
    force: bool

    def __call__(self, named: tuple[Path, str]) -> Outcome:
        """Bring the files of an input, given by its path and its entry's name, up to date."""
        source, name = named
        if not (folder := OutputFolder(self.out)).ledger.home.is_dir():
            raise SkelightError(f"its worker cannot see {self.out}; they need a shared disk")
        earlier, sha256 = folder.entry(name), sha256_of_input(source)
        wanted = self._with_formats(folder, earlier)
        is_same = (earlier.sha256, earlier.recipe) == (sha256, recipe_of(self.origin, self.options))
        review = folder.review(earlier)
        if review and not (is_same or self.force):
            raise SkelightError(
                "its result was reviewed, and came from another scan, version or options; "
                "it is left as it is, unless you pass --force"
            )
        if is_same and not self.force and self._is_complete(folder, earlier, wanted, source):
            if earlier.problem:
                folder.save_problem(earlier, "")
            edited = folder.ledger.edited(earlier.files)
            return Outcome(earlier, False, [edited_note(self.out / file) for file in edited])
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", LeftOutWarning)
            cloud = self.read(source)
            if is_same and review.edits and folder.file(earlier, RESULT).exists():
                skeleton, to_keep = folder.result(earlier), []
            else:
                skeleton = self._with_source(source, cloud, sha256)
                to_keep = _worth_keeping(
                    earlier, sha256, skeleton.kind, bool(review) and not is_same
                )
            made = skeleton.provenance["source"]
            made |= {"path": earlier.source, "rigging": wanted.rigging_stamp}
            unasked = set(wanted.suffixes) - set(self.suffixes)
            notes = folder.save(wanted, skeleton, cloud, self.force, to_keep, unasked)
        notes += [str(warning.message) for warning in caught if warning.category is LeftOutWarning]
        if ".html" in wanted.suffixes:
            folder.thumbnail(wanted)  # here, so that the index need not draw them one by one
        matters = skeleton.up or {".png", ".html"} & set(wanted.suffixes)
        return Outcome(folder.entry(name), True, notes, made["up"] if matters else None)

    def read(self, source: Path) -> Cloud | None:
        return read_input(source, self.options)

    def extract(self, source: Path, cloud: Cloud | None) -> Skeleton:
        extractor = loaded_once(Extractor, *self.model)
        if extractor.origin != self.origin:
            raise SkelightError("its worker has another version of skelight, or other weights")
        return extractor(cloud, **self.options)

    def _with_source(self, source: Path, cloud: Cloud | None, sha256: str) -> Skeleton:
        """A new skeleton, whose provenance says what it was made from."""
        with error_context(source):
            skeleton = self.extract(source, cloud)
        skeleton.provenance["source"] = {
            "name": source.name,
            "sha256": sha256,
            "options": self.options,
            "up": self.options.get("up") or skeleton.up or (cloud.up if cloud else "z"),
        }
        return skeleton

    def _with_formats(self, folder: OutputFolder, entry: Entry) -> Entry:
        """The formats of earlier runs are written again with the new ones, so none goes stale."""
        possible = {suffix for files in formats_of(self.model[0]).values() for suffix in files}
        earlier = [s for s in entry.suffixes if s in possible and folder.file(entry, s).exists()]
        entry = replace(entry, suffixes=sorted({*earlier, *self.suffixes}))
        if set(RIG_SUFFIXES).isdisjoint(self.suffixes):
            return entry
        return replace(entry, rigging=self.rigging, rigging_stamp=self.rigging_stamp)

    def _is_complete(self, folder: OutputFolder, entry: Entry, wanted: Entry, source: Path) -> bool:
        """Whether every file is there, from a run that finished."""
        # A .gltf has its geometry in other files, and an OBJ or a PLY the textures of its rig.
        is_skinned = self.model[0] == "human" and ".glb" in self.suffixes
        if source.suffix.lower() in (".gltf", *(".obj", ".ply") * is_skinned):
            return False
        return (
            bool(entry.rows)
            and entry.rigging_stamp == wanted.rigging_stamp
            and all(len(hashes) == 1 for hashes in entry.files.values())
            and set(wanted.suffixes) <= set(entry.suffixes)
            and all(folder.file(entry, suffix).exists() for suffix in (RESULT, *wanted.suffixes))
        )


def _worth_keeping(entry: Entry, sha256: str, kind: str, has_outdated_review: bool) -> list[str]:
    """The files to set aside: a review, or the result of an overwritten scan or of another kind."""
    if has_outdated_review:
        return [entry.name + suffix for suffix in (RESULT, AUTOMATIC, REVIEW)]
    is_another = entry.sha256 not in (None, sha256) or entry.kind not in (None, kind)
    return [entry.name + RESULT] if is_another or entry.corrections else []
