"""The shortest name that tells each input's results from all others."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from pathlib import Path, PurePosixPath

from skelight.results.entries import Entry
from skelight.results.formats import ALL_SUFFIXES


def choose_names(
    inputs: Mapping[Path, Path], known: Iterable[Entry], reserved: Iterable[str], stems: bool = True
) -> dict[Path, list[str]]:
    """Name new inputs, whatever their order, so that no two can ever write the same file.

    A name is the input's stem if that is free; else it gains the suffix, and then one parent
    folder at a time: `plant`, `plant.xyz`, `day2/plant`, `day2/plant.xyz`, and so on.

    Args:
        inputs: each file, and its path from the folder that it was found in.
        known: the entries that have their names already.
        reserved: the names of other files that the results must not take.
        stems: whether a name may go without its suffix.

    Returns for each input the names that were tried. The last is its own.
    """
    taken = {name.casefold() for name in reserved}
    for entry in known if inputs else ():
        suffixed = entry.name + PurePosixPath(entry.file_name).suffix
        for name in [entry.name] if entry.skipped else [entry.name, suffixed, *entry.ambiguous]:
            taken |= _claims(name)
    waiting = {file: _candidates(file, inputs[file], stems) for file in sorted(inputs)}
    tried: dict[Path, list[str]] = {file: [] for file in inputs}
    while waiting:
        wanted = {file: next(candidates) for file, candidates in waiting.items()}
        rivals = Counter(name.casefold() for name, _ in wanted.values())
        for file, (name, is_numbered) in wanted.items():
            tried[file].append(name)
            if (is_numbered or rivals[name.casefold()] == 1) and taken.isdisjoint(_claims(name)):
                taken |= _claims(name)
                del waiting[file]
    return tried


def _candidates(file: Path, short: Path, stems: bool) -> Iterator[tuple[str, bool]]:
    """Each name, and whether it is numbered: the last resort, for paths that differ in case."""
    parts = (file.parent.resolve() / file.name).parts[1:]
    longer = (Path(*parts[-length:]) for length in range(len(short.parts) + 1, len(parts) + 1))
    for path in (short, *longer):
        if stems:
            yield path.with_suffix("").as_posix(), False
        yield path.as_posix(), False
    yield from ((f"{short.as_posix()}-{number}", True) for number in count(1))


def _claims(name: str) -> set[str]:
    return {f"{name}{suffix}".casefold() for suffix in ALL_SUFFIXES}
