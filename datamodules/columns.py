"""The plain numeric tables that data sets are made of."""

from pathlib import Path

import numpy as np

from skelight.core.cloud import Cloud
from skelight.errors import SkelightError, error_context, unreadable_as


def read_columns(path: Path, at_least: int) -> np.ndarray:
    """(rows, columns) finite numbers from a file with no header."""
    with error_context(path), unreadable_as("a table of numbers"):
        lines = path.read_text("utf-8-sig").splitlines()
        if not any(line.strip() for line in lines):
            raise SkelightError("the file is empty")
        table = np.loadtxt(lines, ndmin=2)
        if table.shape[1] < at_least:
            raise SkelightError(f"expected {at_least} columns, but there are {table.shape[1]}")
        if not np.isfinite(table).all():
            raise SkelightError("some values are not finite")
        return table


def attach_labels(cloud: Cloud, path: Path) -> None:
    """Give the cloud the labels in a file with one integer per line."""
    table = read_columns(path, 1)
    with error_context(path):
        if table.shape[1] != 1 or (table != table.round()).any():
            raise SkelightError("expected one whole number per line")
        cloud.attach("labels", table[:, 0].astype(np.int64))
