"""An output folder, as `skelight extract` fills it and `skelight view` corrects it."""

import hashlib
import json
import shutil
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any

from skelight.core.cloud import Cloud
from skelight.core.marks import FORMAT, RECORDS
from skelight.core.organs import columns_of
from skelight.errors import SkelightError, error_context, unreadable_as
from skelight.io import read
from skelight.io.folders import tiles_of
from skelight.results.adoption import unrecorded_entries
from skelight.results.entries import PREFIX, Entry, Review
from skelight.results.formats import AUTOMATIC, RESULT, REVIEW, RIG_SUFFIXES
from skelight.results.ledger import Ledger, key_of, sha256_of
from skelight.results.point_labels import read_point_labels, write_point_labels
from skelight.runtime.atomic import atomic_write
from skelight.skeleton import Skeleton
from skelight.viz.page import batch_links, write_html
from skelight.viz.picture import thumbnail

_VERSION = 1
_LABELS, _AUTOMATIC_LABELS = ".npz", ".automatic.npz"


class OutputFolder:
    """The inputs of a folder of results, with their skeletons and their reviews.

    An `Entry` is a snapshot: after a change, get a fresh one from `entry` or `entries`.
    """

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        self.ledger = Ledger(self.path)

    def entries(self) -> list[Entry]:
        """Every input by name, failed and skipped ones too, but none whose result was deleted."""
        self.adopt()
        return [e for e in self.recorded() if not e.rows or self.file(e, RESULT).exists()]

    def entry(self, name: str) -> Entry:
        if (record := self.ledger.read(key_of(PREFIX, name))) is None:
            raise SkelightError(f"{self.path} has no input named {name}")
        return Entry(**record)

    def file(self, entry: Entry, suffix: str) -> Path:
        return self.path / f"{entry.name}{suffix}"

    def visible_files(self, entry: Entry) -> list[str]:
        """The names in the folder of the entry's JSON and exports."""
        return [name for name in entry.files if not name.startswith(f"{RECORDS}/")]

    def source_of(self, entry: Entry) -> Path | None:
        """The input's absolute path, or None if it is not known or no longer there."""
        path = self.path.resolve() / (entry.source or "")
        return path.parent.resolve() / path.name if entry.source and path.exists() else None

    def cloud(self, entry: Entry) -> Cloud:
        """The input, read as it was for the result. It must not have changed since."""
        if (source := self.source_of(entry)) is None:
            raise SkelightError(f"the scan {entry.source or entry.file_name} was not found")
        if source.is_dir():
            raise SkelightError(f"{source} is a scene of tiles, whose points are not loaded")
        if entry.sha256 not in (None, sha256_of(source)):
            raise SkelightError(f"{source} has changed since its skeleton was extracted")
        return read_input(source, entry.recipe.get("options", {}))

    def result(self, entry: Entry) -> Skeleton:
        """The skeleton that the exports show, corrections included, with its points' labels."""
        return _loaded(self.file(entry, RESULT), self._hidden(entry, _LABELS))

    def automatic(self, entry: Entry) -> Skeleton:
        """The skeleton as it was extracted, with its points' labels: what the edits apply to."""
        return _loaded(*self._automatic_files(entry))

    def thumbnail(self, entry: Entry) -> bytes:
        """A small PNG of the result, drawn on first use."""
        if not (file := self._hidden(entry, ".png")).exists():
            skeleton = Skeleton.load(self.file(entry, RESULT))
            with error_context(file), atomic_write(file) as draft:
                draft.write_bytes(thumbnail(skeleton, _up_of(skeleton)))
        return file.read_bytes()

    def review(self, entry: Entry) -> Review:
        """The entry's mark and edits. It is false if there are none."""
        if not (file := self.file(entry, REVIEW)).exists():
            return Review()
        with error_context(file), unreadable_as("a review"):
            document = json.loads(file.read_bytes())
            return Review(document["mark"], document["edits"])

    def save_review(self, entry: Entry, review: Review) -> None:
        """Keep a mark and edits in `<name>.review.json`. It is quick, and rewrites no export."""
        self.review(entry)  # some other file of that name is an error, and is not replaced
        document = {"format": f"{FORMAT}-review", "version": _VERSION, **asdict(review)}
        with error_context(file := self.file(entry, REVIEW)), atomic_write(file) as draft:
            draft.write_text(json.dumps(document, indent=1) + "\n")

    def save_corrected(
        self, entry: Entry, skeleton: Skeleton, cloud: Cloud | None, force: bool = False
    ) -> list[str]:
        """Rewrite the entry's JSON and exports from the automatic result with its edits applied.

        Save the review first, since the JSON lists its edits. Call `write_summaries` afterwards.
        """
        entry = self.entry(entry.name)
        made = Skeleton.load(self.file(entry, RESULT)).provenance
        made.pop("edits", None)
        edits = {"edits": edits} if (edits := self.review(entry).edits) else {}
        return self.save(entry, replace(skeleton, provenance=made | edits), cloud, force)

    def save(
        self,
        entry: Entry,
        skeleton: Skeleton,
        cloud: Cloud | None,
        force: bool = False,
        set_aside: Collection[str] = (),
        optional: Collection[str] = (),
    ) -> list[str]:
        """Write a result in the entry's formats, all or none, and delete its other files.

        An `optional` format that this result cannot be written in has its earlier file set aside.
        `Ledger.commit` explains `force`, `set_aside` and the notes that are returned.
        """
        with self.ledger.drafts() as drafts:
            draft, outputs = OutputFolder(drafts), {}
            for suffix in entry.suffixes:
                try:
                    outputs[suffix] = draft._export(entry, suffix, skeleton, cloud)
                except SkelightError:
                    if suffix not in optional:
                        raise
                    set_aside = [*set_aside, entry.name + suffix]
            entry = replace(entry, suffixes=list(outputs))
            skeleton.provenance["outputs"] = outputs
            skeleton.save(draft.file(entry, RESULT), suffix=RESULT)
            write_point_labels(skeleton, draft._hidden(entry, _LABELS))
            if skeleton.provenance.get("edits"):
                copies = draft.file(entry, AUTOMATIC), draft._hidden(entry, _AUTOMATIC_LABELS)
                for original, copy in zip(self._automatic_files(entry), copies, strict=True):
                    if original.exists():
                        shutil.copyfile(original, copy)
            self._hidden(entry, ".png").unlink(missing_ok=True)
            record = asdict(entry.with_result(skeleton))
            return self.ledger.commit(entry.key, record, drafts, force, set_aside)

    def save_problem(self, entry: Entry, problem: str) -> None:
        """Record why a run gave no result, or with "" that all is well.

        An earlier result keeps its files. It keeps its rows only if the input is unchanged.
        """
        entry = Entry(**(self.ledger.read(entry.key) or asdict(entry)))
        if problem and entry.rows and (source := self.source_of(entry)):
            with suppress(SkelightError):
                if sha256_of_input(source) != entry.sha256:
                    entry = replace(entry, rows=[], warnings=[])
        self.ledger.write(entry.key, asdict(replace(entry, problem=problem)))

    def recorded(self) -> list[Entry]:
        """The entries of all records, by name."""
        records = filter(None, map(self.ledger.read, self.ledger.keys(PREFIX)))
        return sorted((Entry(**record) for record in records), key=lambda entry: entry.name)

    def forget(self, entry: Entry) -> None:
        """Delete an entry's record, and what is hidden with it."""
        for suffix in (_LABELS, _AUTOMATIC_LABELS, ".png"):
            self._hidden(entry, suffix).unlink(missing_ok=True)
        self.ledger.forget(entry.key)

    def adopt(self) -> None:
        """On the folder's first use, make records for the results that it holds already."""
        marker = self.ledger.home / "version"
        if marker.exists():
            if int(marker.read_text()) > _VERSION:
                raise SkelightError(f"{self.path} was written by a newer release; upgrade skelight")
            return
        with error_context(f"cannot write to {self.path}"), self.ledger.lock():
            for entry in () if marker.exists() else unrecorded_entries(self.path):
                self.ledger.write(entry.key, asdict(entry))
            with atomic_write(marker) as draft:
                draft.write_text(f"{_VERSION}\n")

    def _export(self, entry: Entry, suffix: str, skeleton: Skeleton, cloud: Cloud | None) -> str:
        """Write one format, and return its file's hash."""
        path = self.file(entry, suffix)
        if skeleton.body and suffix in RIG_SUFFIXES:
            skeleton.rig(**entry.rigging).save(path, cloud)
        elif suffix == ".html":
            links = batch_links(entry.name, entry.suffixes)
            with error_context(path), atomic_write(path) as draft:
                write_html(skeleton, draft, cloud, _up_of(skeleton), links)
        else:
            skeleton.save(path, cloud, _up_of(skeleton), suffix)
        return sha256_of(path)

    def _hidden(self, entry: Entry, suffix: str) -> Path:
        return self.ledger.home / f"{entry.key}{suffix}"

    def _automatic_files(self, entry: Entry) -> tuple[Path, Path]:
        """Until a correction is saved, the result is the automatic one."""
        skeleton, labels = self.file(entry, AUTOMATIC), self._hidden(entry, _AUTOMATIC_LABELS)
        if skeleton.exists():
            return skeleton, labels
        return self.file(entry, RESULT), labels if labels.exists() else self._hidden(entry, _LABELS)


def read_input(source: Path, options: dict[str, Any]) -> Cloud:
    """Read a scan with those of `extract`'s options that concern reading."""
    return read(source, options.get("columns"), columns_of(options.get("labels")))


def sha256_of_input(source: Path) -> str:
    """A file's hash; or for a scene of tiles, the hash of their hashes."""
    if source.is_dir() and (tiles := tiles_of(source)):
        return hashlib.sha256("".join(map(sha256_of, tiles)).encode()).hexdigest()
    return sha256_of(source)


def _loaded(file: Path, labels: Path) -> Skeleton:
    skeleton = Skeleton.load(file)
    if labels.exists():
        read_point_labels(skeleton, labels)
    return skeleton


def _up_of(skeleton: Skeleton) -> str:
    return skeleton.provenance["source"]["up"]
