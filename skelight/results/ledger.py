"""The record of the files that skelight wrote into a folder, and the one way to replace them."""

import hashlib
import json
import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from datetime import date
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any

from skelight.core.marks import RECORDS
from skelight.errors import SkelightError, error_context, unreadable_as
from skelight.runtime.atomic import atomic_write

#: For each file's name in the folder, the SHA-256 that it has unless someone edited it. There
#: are two while it is being replaced, and none for a file that an old release wrote.
type Hashes = dict[str, list[str]]


class Ledger:
    """A folder's records: small JSON files, each of which owns some of the folder's `files`.

    No record is shared between inputs, so that workers on several machines need no lock.
    """

    def __init__(self, root: Path) -> None:
        self.root, self.home = root, root / RECORDS

    def lock(self) -> AbstractContextManager[Any]:
        """Hold off other processes, for a step that concerns the whole folder."""
        from filelock import FileLock  # which imports asyncio; workers do without

        self.home.mkdir(parents=True, exist_ok=True)
        return FileLock(self.home / "lock")

    def keys(self, prefix: str) -> list[str]:
        return [file.stem for file in self.home.glob(f"{prefix}-*.json")]

    def read(self, key: str) -> dict[str, Any] | None:
        file = self.home / f"{key}.json"
        with error_context(file), unreadable_as("a record"):
            try:
                record = json.loads(file.read_bytes())
            except FileNotFoundError, NotADirectoryError:
                return None
            # A folder may come from someone else, and its files get replaced and deleted.
            if not all(map(_is_inside, [record["name"], *record["files"]])):
                raise SkelightError("it names a file outside its folder")
            return record

    def write(self, key: str, record: Mapping[str, Any]) -> None:
        with error_context(self.home), atomic_write(self.home / f"{key}.json") as draft:
            draft.write_text(json.dumps(record))

    def forget(self, key: str) -> None:
        (self.home / f"{key}.json").unlink(missing_ok=True)

    @contextmanager
    def drafts(self) -> Iterator[Path]:
        """An empty folder to write into, for `commit`. Errors name the files' final places."""
        with error_context(f"cannot write to {self.root}"):
            (self.home / "drafts").mkdir(parents=True, exist_ok=True)
            temporary = TemporaryDirectory(dir=self.home / "drafts")
        with temporary as folder:
            try:
                yield Path(folder)
            except SkelightError as error:
                raise SkelightError(str(error).replace(folder, str(self.root))) from error

    def edited(self, files: Hashes) -> list[str]:
        """Those of the files that exist, and no longer hold what was written."""
        found = self._hashes_of(name for name, hashes in files.items() if hashes)
        return [name for name, now in found.items() if now not in files[name]]

    def commit(
        self,
        key: str,
        record: Mapping[str, Any],
        drafts: Path,
        force: bool = False,
        set_aside: Collection[str] = (),
    ) -> list[str]:
        """Make the drafts the record's files, in place of those that it lists now.

        Either all files are put in place or none is. Nothing is deleted or overwritten unless it
        has its recorded hash: an edited file is an error, or with `force` is set aside, as are
        those named in `set_aside`. Returns what the user should be told.
        """
        known: Hashes = record["files"]
        written = sorted(file for file in drafts.rglob("*") if file.is_file())
        new = {file.relative_to(drafts).as_posix(): sha256_of(file) for file in written}
        present = self._hashes_of([*known, *new, *set_aside])
        displaced, kept = [], []
        for name, now in present.items():
            is_edited = bool(known.get(name)) and now not in known[name]
            if now == new.get(name):
                continue
            if is_edited and not force:
                if new.get(name) not in known[name]:
                    raise edited_error(self.root / name)
                kept.append(name)  # its draft is the very file that the user edited
            elif is_edited or name in set_aside or known.get(name) == []:
                displaced.append(name)
            elif name not in known:
                raise foreign_error(self.root / name)
        notes = [self._set_aside(name, present[name]) for name in displaced]
        # Write-ahead: after a crash, both the old and the new contents are known to be ours.
        either = known | {name: sorted({*known.get(name, ()), now}) for name, now in new.items()}
        self.write(key, {**(self.read(key) or record), "files": either})
        for name in new:
            if name not in kept and present.get(name) != new[name]:
                with error_context(target := self.root / name):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    (drafts / name).replace(target)
        for name in known.keys() - new.keys():
            (self.root / name).unlink(missing_ok=True)
        self.write(key, {**record, "files": {name: [now] for name, now in new.items()}})
        return notes + [edited_note(self.root / name) for name in kept]

    def _hashes_of(self, names: Any) -> dict[str, str]:
        return {name: sha256_of(self.root / name) for name in names if (self.root / name).exists()}

    def _set_aside(self, name: str, sha256: str) -> str:
        target = self.home / "replaced" / f"{date.today()}-{sha256[:8]}" / name
        with error_context(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).replace(target)
        return f"the earlier {name} is kept as {target}"


def key_of(prefix: str, name: str) -> str:
    """Names that differ only in case share a key, as they share a file on some systems."""
    return f"{prefix}-{hashlib.sha256(os.fsencode(name.casefold())).hexdigest()[:20]}"


def sha256_of(path: Path) -> str:
    with error_context(path):
        if path.is_fifo():  # opening it would wait for ever
            raise SkelightError("it is a pipe, not a file")
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


def path_from(root: Path, file: Path) -> str:
    """What identifies an input: its path from the output folder, so that both can move together.

    Links to folders are resolved. A link to a file is not, since its own name may be all that
    stays the same, as under git-annex.
    """
    real, start = file.parent.resolve() / file.name, root.resolve()
    return (
        real.relative_to(start, walk_up=True) if real.anchor == start.anchor else real
    ).as_posix()


def foreign_error(path: Path) -> SkelightError:
    return SkelightError(
        f"{path} is no earlier result of this input, and would be lost; move it, or change --out"
    )


def edited_error(path: Path) -> SkelightError:
    return SkelightError(
        f"{path} was edited, and would be lost; rename it and run again, or pass --force"
    )


def edited_note(path: Path) -> str:
    return f"{path} was edited, and is left as it is"


def _is_inside(name: str) -> bool:
    return not PurePath(name).anchor and ".." not in PurePath(name).parts
