"""What the commands print, above their progress bar."""

import os
import sys
from pathlib import Path

from tqdm import tqdm

from skelight.runtime.file_names import printable


def say(line: str) -> None:
    tqdm.write(printable(shortened(line)))


def say_columns(rows: list[list[str]]) -> None:
    """Print cells in aligned columns. An empty row is an empty line."""
    widths = [max(map(len, column)) for column in zip(*filter(None, rows), strict=True)]
    for row in rows:
        say("   ".join(map(str.ljust, row, widths, strict=False)).rstrip())


def complain(line: str) -> None:
    tqdm.write(f"skelight: {printable(shortened(line))}", sys.stderr)


def shortened(text: str) -> str:
    """Workers are given absolute paths; the user gave them from the current folder."""
    here = f"{Path.cwd()}{os.sep}"
    return f" {text}".replace(f" {here}", " ")[1:]
