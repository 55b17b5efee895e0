"""The files that a command's inputs stand for."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from skelight.cli.terminal import complain
from skelight.errors import SkelightError
from skelight.io.folders import UNKNOWN_FORMAT, list_folder

_MOST_NAMED = 10


@dataclass
class Inputs:
    """Each file once, with its path from the folder that it was found in.

    Attributes:
        scans: the files to read. One that is named on the command line is always among them.
        others: the files of no known format.
        results: the number of skelight's own files that were passed over.
        why_skipped: what is wrong with the others.
    """

    scans: dict[Path, Path] = field(default_factory=dict)
    others: dict[Path, Path] = field(default_factory=dict)
    results: int = 0
    why_skipped: str = UNKNOWN_FORMAT

    def __or__(self, other: Inputs) -> Inputs:
        results = max(self.results, other.results)
        return Inputs(self.scans | other.scans, self.others | other.others, results)

    def tally(self, failed: int, doubtful: int = 0) -> str:
        """A line that accounts for every file."""
        parts = {
            "done": len(self.scans) - failed - doubtful,
            "done with warnings": doubtful,
            "failed": failed,
            "skipped": len(self.others),
            "passed over as earlier results": self.results,
        }
        total = sum(parts.values())
        listed = ", ".join(f"{count} {what}" for what, count in parts.items() if count)
        return f"{total} file{'s' * (total != 1)}: {listed}"

    def name_the_skipped(self) -> None:
        """Name them, or if they are many, such as a scan's photographs, count them by suffix."""
        by_suffix = defaultdict(list)
        for file in self.others:
            by_suffix[file.suffix.lower()].append(file)
        for files in by_suffix.values():
            for file in files[:_MOST_NAMED]:
                complain(f"{file}: skipped, since {self.why_skipped}")
            if more := len(files[_MOST_NAMED:]):
                complain(f"{more} more like {files[0].name} were skipped")


def find_inputs(given: list[Path]) -> Inputs:
    """Search folders to any depth. One without a single scan is an error."""
    inputs, seen = Inputs(), set[Path]()

    def add(found: dict[Path, Path], file: Path, short: Path) -> None:
        if (real := file.parent.resolve() / file.name) not in seen:
            seen.add(real)
            found[file] = short

    listings = {path: list_folder(path) for path in given if path.is_dir()}
    for path in given:
        if path not in listings:
            add(inputs.scans, path, Path(path.name))
        elif listings[path].scans in ([], [path]):
            raise SkelightError(f"{path} holds no cloud or mesh of a known format")
        else:
            for file in listings[path].scans:
                add(inputs.scans, file, file.relative_to(path))
    for path, listing in listings.items():
        inputs.results += len(listing.results)
        for file in listing.others:
            add(inputs.others, file, file.relative_to(path))
    return inputs
