"""Files that are made from many inputs, such as a batch's table or a matrix of similarities."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from skelight.errors import SkelightError
from skelight.io.folders import is_old_result, recorded_files
from skelight.results.ledger import (
    Hashes,
    Ledger,
    edited_error,
    foreign_error,
    key_of,
    path_from,
)


class Report:
    """Files that are written together, and replace only an earlier report on the same inputs.

    Args:
        folder: where they go.
        names: their names in it. The first identifies the report.
        sources: the files that it is made from.
        force: also replace an edited report, or one on other inputs. It is then set aside.

    Attributes:
        notes: what the user should be told, once it is written.
    """

    def __init__(
        self, folder: Path, names: Sequence[str], sources: Iterable[Path] = (), force: bool = False
    ) -> None:
        self.names, self.force, self.notes = names, force, list[str]()
        self._ledger, self._key = Ledger(folder), key_of("report", names[0])
        self._inputs = list(sources)
        self._sources = sorted({path_from(folder, file) for file in self._inputs})

    @property
    def exists(self) -> bool:
        """Whether skelight wrote it earlier, and it is still there."""
        first = self._ledger.root / self.names[0]
        return first.exists() and bool(self._ledger.read(self._key) or is_old_result(first))

    @property
    def is_of_other_inputs(self) -> bool:
        """Whether the earlier report was made from inputs of which this one has none."""
        earlier = self._earlier_sources()
        return bool(earlier) and earlier.isdisjoint(self._sources)

    def check(self, allow_edited: bool = False) -> None:
        """Refuse, before any work is done, if writing it would lose something."""
        files = self._files()
        if self.force:
            return
        if lost := self._earlier_sources() - set(self._sources):
            raise SkelightError(
                f"{self._ledger.root / self.names[0]} holds results for other inputs, such as "
                f"{Path(min(lost)).name}, which would be lost; change --out, or pass --force"
            )
        for name in () if allow_edited else self._ledger.edited(files):
            raise edited_error(self._ledger.root / name)

    @contextmanager
    def writing(self, without: Iterable[Path] = ()) -> Iterator[Path]:
        """A folder to write the files into, under their names. They then replace the old ones.

        `without` are the sources that gave no result. If they did before, that report is set aside.
        """
        sources = set(self._sources) - {path_from(self._ledger.root, file) for file in without}
        with self._ledger.drafts() as drafts:
            yield drafts
            self.check(allow_edited=True)
            record = {"name": self.names[0], "sources": sorted(sources), "files": self._files()}
            lost = self._earlier_sources() - sources
            self.notes = self._ledger.commit(
                self._key, record, drafts, self.force, self.names if lost else ()
            )

    def _earlier_sources(self) -> set[str]:
        record = self._ledger.read(self._key)
        exists = record and any((self._ledger.root / name).exists() for name in record["files"])
        return set(record["sources"]) if record and exists else set()

    def _files(self) -> Hashes:
        """The hashes of the earlier report's files. Anything else in its place is an error."""
        root = self._ledger.root
        files: Hashes = (self._ledger.read(self._key) or {}).get("files", {})
        for name in (name for name in self.names if (root / name).exists()):
            target = root / name
            if any(file.exists() and target.samefile(file) for file in self._inputs):
                raise foreign_error(target)
            if name not in files:
                if not is_old_result(target) or target in recorded_files(root):
                    raise foreign_error(target)
                files[name] = []
        return files
