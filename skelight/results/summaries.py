"""The table and the page that account for every input of an output folder."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from skelight.errors import SkelightError, error_context
from skelight.export.tables import write_table
from skelight.results.entries import Entry
from skelight.results.folder import OutputFolder
from skelight.results.reports import Report
from skelight.viz.index_page import write_index

SUMMARY, INDEX = "summary.csv", "index.html"
_WAITING = "the run had not reached it"


def write_summaries(
    folder: OutputFolder, names: Collection[str] = (SUMMARY,), force: bool = False
) -> list[str]:
    """Write those of `summary.csv` and `index.html` that are named, or that exist already.

    Returns what the user should be told.
    """
    folder.adopt()
    notes, errors = [], []
    with folder.ledger.lock():  # of two runs into one folder, the later then has all the rows
        entries = folder.entries()
        rows = table_of(folder, entries)
        for name in (SUMMARY, INDEX):
            report = Report(folder.path, [name], force=force)
            if not (name in names or report.exists):
                continue
            try:
                with report.writing() as drafts, error_context(drafts / name):
                    if name == SUMMARY:
                        write_table(rows, drafts / name)
                    else:
                        _write_index(folder, entries, rows, drafts / name)
            except SkelightError as error:  # an edited table need not hold back the page
                errors.append(error)
            notes += report.notes
    if errors:
        raise errors[0]
    return notes


def table_of(folder: OutputFolder, entries: list[Entry]) -> list[dict[str, Any]]:
    """A row for each object of each result, and one for each input without a result."""
    figures = dict.fromkeys(column for entry in entries for row in entry.rows for column in row)
    rows = []
    for entry in entries:
        account = {
            "source": entry.source or entry.file_name,
            "status": entry.status,
            "problem": _WAITING if entry.status == "waiting" else entry.problem,
            "review": folder.review(entry).mark,
            "corrections": entry.corrections if entry.rows else None,
        }
        rows += [{"file": entry.name} | figures | row | account for row in entry.rows or [{}]]
    return rows


def _write_index(
    folder: OutputFolder, entries: list[Entry], rows: list[dict[str, Any]], path: Path
) -> None:
    cards = [
        (entry.name, path.parent / f"{entry.name}.html", folder.thumbnail(entry))
        for entry in entries
        if entry.rows and ".html" in entry.suffixes
    ]
    write_index(cards, [dict.fromkeys(("file", "status", "problem")) | row for row in rows], path)
