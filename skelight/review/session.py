"""The review of an output folder: its pages, and the commands that they send."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from skelight.core.marks import RECORDS
from skelight.errors import SkelightError
from skelight.results.entries import Entry
from skelight.results.folder import OutputFolder
from skelight.results.formats import AUTOMATIC, RESULT, REVIEW
from skelight.results.summaries import table_of, write_summaries
from skelight.review.open_scan import OpenScan
from skelight.viz import markup
from skelight.viz.index_page import batch_table, scans_of

#: The app's own scripts and markup, beside those of the viewer.
STATIC = Path(__file__).with_name("static")
_MARKS = ("accepted", "rejected", None)


class Session:
    """An output folder, of which one input at a time is held in memory.

    Pages name an input by its entry's key, and never by a path.
    """

    def __init__(self, path: Path) -> None:
        if not (path / RECORDS).is_dir() and not any(path.glob(f"**/*{RESULT}")):
            raise SkelightError(f"{path} is not a folder that `skelight extract` has written")
        self.folder, self._names = OutputFolder(path), dict[str, str]()
        self._open: OpenScan | None = None
        if not self._entries():
            raise SkelightError(f"{path} has no results to review")

    def triage_page(self) -> str:
        """The table of all inputs."""
        entries = {entry.name: entry for entry in self._entries()}
        rows = table_of(self.folder, list(entries.values()))
        edits = {name: len(self.folder.review(entry).edits) for name, entry in entries.items()}
        for row in rows:
            row["key"] = entries[row["file"]].key
            row["unsaved"] = edits[row["file"]] != entries[row["file"]].corrections
        pages, pictures = (
            {name: f"./{route}?key={entry.key}" for name, entry in entries.items() if entry.rows}
            for route in ("scan", "thumbnail")
        )
        return _page(self.folder.path.resolve().name, "triage", batch_table(rows, pages, pictures))

    def scan_page(self, key: str) -> str:
        return _page(self._entry(key).name, "scan", markup.viewer())

    def order(self) -> list[str]:
        """The keys of the inputs that have results, the doubtful first."""
        entries = {entry.name: entry for entry in self._entries() if entry.rows}
        scans = scans_of(table_of(self.folder, list(entries.values())))
        return [entries[rows[0]["file"]].key for rows in scans]

    def thumbnail(self, key: str) -> bytes:
        return self.folder.thumbnail(self._entry(key))

    def opened(self, key: str) -> OpenScan:
        """The input, read again if its files have changed or its scan was missing."""
        entry = self._entry(key)
        if self._open is None or self._open.entry != entry or self._open.obstacle:
            self._open = None  # a large scan is freed before the next is read
            self._open = OpenScan(self.folder, entry)
        return self._open

    def correct(self, key: str, command: dict[str, Any]) -> bytes:
        """Apply the command's `edit`, which may also be `undo` or `redo`. Returns the new scene."""
        scan = self.opened(key)
        if command.get("revision") != scan.revision:
            raise SkelightError("this result was changed in another window; reload the page")
        match command.get("edit"):
            case "undo":
                scan.undo()
            case "redo":
                scan.redo()
            case dict(edit):
                scan.apply(edit)
            case other:
                raise SkelightError(f"{other!r} is not an edit")
        return scan.packed_scene()

    def save(self, key: str, force: bool) -> list[str]:
        """Rewrite an input's files and the batch's summaries. Returns what the user should know."""
        return self.opened(key).save(force) + self._summarise()

    def mark(self, key: str, mark: str | None) -> list[str]:
        """Accept or reject an input. What is accepted is saved, so that the tables show it."""
        if mark not in _MARKS:
            raise SkelightError(f"a result is accepted or rejected, not {mark!r}")
        entry, notes = self._entry(key), []
        review = self.folder.review(entry)
        if mark == "accepted" and (review.edits or entry.corrections):
            notes = [] if (scan := self.opened(key)).is_saved else scan.save(force=False)
        self.folder.save_review(entry, replace(review, mark=mark))
        return notes + self._summarise()

    def _summarise(self) -> list[str]:
        """A summary that someone changed by hand is left alone, and holds up nothing else."""
        try:
            return write_summaries(self.folder)
        except SkelightError as error:
            return [f"The batch's summary was not updated: {error}"]

    def _entries(self) -> list[Entry]:
        entries = self.folder.entries()
        self._names = {entry.key: entry.name for entry in entries}
        return entries

    def _entry(self, key: str) -> Entry:
        if key not in self._names:
            raise SkelightError("there is no such input")
        entry, root = self.folder.entry(self._names[key]), self.folder.path.resolve()
        files = [self.folder.file(entry, suffix) for suffix in (RESULT, AUTOMATIC, REVIEW)]
        for file in (*files, *self.folder.ledger.home.glob(f"{key}.*")):
            if not file.resolve().is_relative_to(root):
                raise SkelightError(f"{file} leads out of {self.folder.path}")
        return entry


def _page(title: str, name: str, body: str) -> str:
    """A page of the app, with the buttons `<name>.html` and the script `<name>.js`."""
    head = '<link rel="stylesheet" href="./static/style.css">'
    head += '<script src="./static/three.js"></script>' * (name == "scan")
    head += f'<script type="module" src="./static/{name}.js"></script>'
    buttons = (STATIC / f"{name}.html").read_text(encoding="utf-8")
    return markup.document(title, head, buttons, f'<p id="message" role="status"></p>\n{body}')
