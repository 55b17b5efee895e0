"""The inputs and outputs of `classify` and `compare`."""

from collections.abc import Iterable
from pathlib import Path

from skelight.cli.inputs import find_inputs
from skelight.errors import SkelightError
from skelight.io.folders import is_skeleton_file


def sources_of(inputs: list[Path]) -> dict[Path, Path]:
    """Each file to read, once, and its path from the folder that it was found in."""
    found = find_inputs(inputs)
    found.name_the_skipped()
    return found.scans


def refuse_to_lose(targets: Iterable[Path], inputs: Iterable[Path]) -> None:
    sources = {source.resolve() for source in inputs}
    for target in targets:
        if target.exists() and (target.resolve() in sources or not is_skeleton_file(target)):
            raise SkelightError(f"{target} is no earlier result and would be lost; change --out")
