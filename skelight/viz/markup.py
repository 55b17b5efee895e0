"""The HTML that pages share. All text that comes from users is escaped here."""

from collections.abc import Mapping, Sequence
from html import escape

from skelight.core.marks import FORMAT

_STYLE = """
body { font: 14px system-ui, sans-serif; margin: 0 16px; color: #222 }
h1 { font-size: 18px; margin: 10px 0; overflow-wrap: anywhere }
.view { height: 78vh }
.scroll { overflow-x: auto; margin: 12px 0 }
table { border-collapse: collapse }
th, td { padding: 4px 10px; text-align: right; border-bottom: 1px solid #ddd; white-space: nowrap }
.cards { display: flex; flex-wrap: wrap; gap: 12px }
.cards a { width: 200px; text-align: center; overflow-wrap: anywhere; color: inherit }
.cards img { width: 200px; height: 200px; border: 1px solid #ddd }
"""


def document(title: str, body: str) -> str:
    """`title` is text, and `body` is markup."""
    return (
        f'<!doctype html>\n<!-- {FORMAT} -->\n<html lang="en"><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">\n'
        f"<title>{escape(title)}</title><style>{_STYLE}</style>\n"
        f"<body><h1>{escape(title)}</h1>\n{body}\n</body></html>\n"
    )


def table(rows: Sequence[Mapping[str, object]]) -> str:
    columns = list(dict.fromkeys(key for row in rows for key in row))
    lines = ["".join(f"<th>{escape(name.replace('_', ' '))}</th>" for name in columns)]
    lines += [
        "".join(f"<td>{escape(figure_text(row.get(name)))}</td>" for name in columns)
        for row in rows
    ]
    return (
        f'<div class="scroll"><table>{"".join(f"<tr>{line}</tr>" for line in lines)}</table></div>'
    )


def figure_text(value: object) -> str:
    return "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)
