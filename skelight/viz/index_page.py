"""A batch's page of thumbnails, with its summary table."""

import os
from base64 import b64encode
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from urllib.parse import quote

from skelight.runtime.atomic import atomic_write
from skelight.viz.markup import document, table


def write_index(
    cards: Sequence[tuple[str, Path, bytes]], rows: Sequence[Mapping[str, object]], path: Path
) -> None:
    """Each card is a name, the page that it links to, and a PNG."""
    links = [
        f'<a href="./{quote(os.fsencode(page.relative_to(path.parent).as_posix()))}">'
        f'<img alt="" src="data:image/png;base64,{b64encode(picture).decode()}">{escape(name)}</a>'
        for name, page, picture in cards
    ]
    body = f'<div class="cards">{"".join(links)}</div>{table(rows)}'
    with atomic_write(path) as draft:
        draft.write_text(document("Skeletons", body), encoding="utf-8", errors="replace")
