"""A batch's sortable table of scans with thumbnails, as a page of its own and in the review app."""

from collections.abc import Mapping, Sequence
from html import escape
from itertools import groupby
from pathlib import Path
from typing import Any

from skelight.runtime.atomic import atomic_write
from skelight.viz import markup
from skelight.viz.figures import Row, heading_of, totals_of

# What needs a person's attention comes first.
_STATUSES = ("failed", "outdated", "doubtful", "waiting", "skipped", "ok")
# The figures that get a column if any scan has them. The rest are folded into the last one.
_COLUMNS = (
    *("objects", "height", "diameter", "length", "volume", "branches", "leaves", "leaf_area"),
    *("mean_confidence", "nodes", "edges", "faces"),
)
_MOST_COLUMNS = 8


def write_index(cards: Sequence[tuple[str, Path, bytes]], rows: Sequence[Row], path: Path) -> None:
    """Write the page for the `rows` of a batch's summary.

    Each card is the name of a scan, the page that it links to, and a PNG.
    """
    pages = {name: page.relative_to(path.parent).as_posix() for name, page, _ in cards}
    table = batch_table(
        rows,
        {name: markup.file_url(page) for name, page in pages.items()},
        {name: markup.data_url("image/png", picture) for name, _, picture in cards},
    )
    links = markup.links({"summary.csv": "./summary.csv"})
    with atomic_write(path) as temporary:
        text = markup.document("Skeletons", markup.embedded("index.js"), links, table)
        temporary.write_text(text, encoding="utf-8")


def scans_of(rows: Sequence[Row]) -> list[list[Row]]:
    """The rows of a batch's summary, scan by scan, with the failed and the doubtful first."""
    scans = [list(own) for _, own in groupby(rows, lambda row: row["file"])]
    return sorted(scans, key=lambda own: _STATUSES.index(own[0]["status"]))


def batch_table(rows: Sequence[Row], pages: Mapping[str, str], pictures: Mapping[str, str]) -> str:
    """A table with a row per scan. `pages` and `pictures` have URLs by the names of scans.

    The review app adds to each of the summary's `rows` a `key`, and whether it is `unsaved`.
    """
    scans = [(own[0], totals_of(own)) for own in scans_of(rows)]
    columns = [c for c in _COLUMNS if any(c in totals for _, totals in scans)][:_MOST_COLUMNS]
    units = {first["unit"] for first, _ in scans if first.get("unit")}
    shared_unit = units.pop() if len(units) == 1 else None
    headings = [("scan", ""), ("status", ""), ("review", "")]
    for own in (heading_of(column, shared_unit or "") for column in columns):
        headings.append((own.label, own.unit if shared_unit else ""))
    head = "".join(
        f"<th><button>{escape(label)}<small>{escape(unit)}</small></button></th>"
        for label, unit in headings
    )
    lines = []
    for first, totals in scans:
        name, unit = first["file"], first.get("unit") or ""
        title = f"<span>{escape(name)}</span>"
        if name in pictures:
            title = f'<img alt="" loading="lazy" src="{escape(pictures[name])}">{title}'
        if name in pages:
            title = f'<a href="{escape(pages[name])}">{title}</a>'
        cells = [_cell(name, title, "scan"), *_account_cells(first)]
        for column in columns:
            heading, value = heading_of(column, unit), totals.get(column)
            text = heading.number(value) if shared_unit or value is None else heading.text(value)
            cells.append(_cell(value, escape(text), "number"))
        rest = {column: value for column, value in totals.items() if column not in columns}
        more = f"<details><summary>More</summary>{markup.figure_list(rest, unit)}</details>"
        cells.append(f"<td>{more if rest else ''}</td>")
        identity = f' id="{escape(first["key"])}"' if "key" in first else ""
        lines.append(f"<tr{identity}>{''.join(cells)}</tr>")
    head, body = f"<tr>{head}<td></td></tr>", "".join(lines)
    return f'<table id="scans"><thead>{head}</thead><tbody>{body}</tbody></table>'


def _account_cells(row: Row) -> list[str]:
    """The cells of a scan's status with its causes, and of its review."""
    status, mark = row["status"], row.get("review") or ""
    problem = row.get("problem") and f"{Path(row['source']).name}: {row['problem']}"
    causes = " ".join(filter(None, (problem, row.get("warnings"))))
    edits = f"<small>corrections: {count}</small>" if (count := row.get("corrections")) else ""
    edits += '<small class="unsaved">has unsaved edits</small>' * bool(row.get("unsaved"))
    return [
        _cell(
            _STATUSES.index(status), f'<b class="{status}">{status}</b> {escape(causes)}', "status"
        ),
        _cell(mark, f'<b class="{escape(mark)}">{escape(mark)}</b>{edits}', "review"),
    ]


def _cell(key: Any, content: str, kind: str) -> str:
    """A cell that is sorted by `key`."""
    return f'<td class="{kind}" data-key="{escape("" if key is None else str(key))}">{content}</td>'
