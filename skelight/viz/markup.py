"""The HTML that pages share. All text that comes from users is escaped here."""

import json
import os
import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

from skelight.core.marks import FORMAT
from skelight.core.skeleton_data import SkeletonData
from skelight.core.units import unit_name
from skelight.measurements.forest_inventory import Inventory
from skelight.measurements.summary import summary_rows
from skelight.runtime.file_names import printable
from skelight.viz.figures import heading_of, totals_of

#: The viewer's scripts and style sheet, and its markup.
STATIC = Path(__file__).with_name("static")
_IMPORT = re.compile(r'from "\./(\w+\.js)"')


def document(title: str, head: str, navigation: str, body: str) -> str:
    """A whole page. `title` is text, and the other arguments are markup."""
    return printable(
        f'<!doctype html>\n<!-- {FORMAT} -->\n<html lang="en"><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">\n'
        f"<title>{escape(title)}</title>{head}\n"
        f"<body><header><h1>{escape(title)}</h1><nav>{navigation}</nav></header>\n"
        f"{body}\n</body></html>\n"
    )


def embedded(script: str) -> str:
    """The head of a page that stands alone: the style sheet, and a script with its imports."""
    modules, waiting = {}, [script]
    for name in waiting:
        source = (STATIC / name).read_text(encoding="utf-8")
        waiting += [other for other in _IMPORT.findall(source) if other not in waiting]
        modules[name] = data_url("text/javascript", _IMPORT.sub(r'from "\1"', source).encode())
    return (
        f"<style>{(STATIC / 'style.css').read_text(encoding='utf-8')}</style>\n"
        f'<script type="importmap">{json.dumps({"imports": modules})}</script>\n'
        f'<script type="module">import "{script}";</script>'
    )


def data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def file_url(path: str) -> str:
    """A relative URL for a file's relative path, whatever characters its name has."""
    return f"./{quote(os.fsencode(path))}"


def links(urls: Mapping[str, str]) -> str:
    """A link for each text."""
    return "".join(f'<a href="{escape(url)}">{escape(text)}</a>' for text, url in urls.items())


def figure_list(figures: Mapping[str, Any], unit: str) -> str:
    """Named figures with their units, in as many lines as they need."""
    headings = {column: heading_of(column, unit) for column in figures}
    items = [
        f"<div><dt>{escape(own.label)}</dt><dd>{escape(own.text(figures[column]))}</dd></div>"
        for column, own in headings.items()
    ]
    return f'<dl class="figures">{"".join(items)}</dl>'


def summary(skeleton: SkeletonData, warnings: Sequence[str]) -> str:
    """A skeleton's totals, under any warnings."""
    boxes = "".join(f'<p class="warning">{escape(text)}</p>' for text in warnings)
    totals = totals_of(summary_rows(skeleton))
    if "objects" in totals:
        totals = {"greatest_height" if name == "height" else name: v for name, v in totals.items()}
    if skeleton.stand is not None:
        (plot,) = Inventory(skeleton).plot
        totals |= {name: value for name, value in plot.items() if "hectare" in name and value}
    return boxes + figure_list(totals, unit_name(skeleton.unit))


def viewer(summary: str = "") -> str:
    """The markup that `static/viewer.js` brings to life, under that of a `summary`."""
    parts = (STATIC / "viewer.html").read_text(encoding="utf-8")
    return f'<section id="summary">{summary}</section>\n{parts}'
