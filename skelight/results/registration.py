"""Giving each input of a run its entry in the output folder, before any work is done."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from skelight.errors import SkelightError
from skelight.io.folders import is_skeleton_file
from skelight.results.entries import Entry
from skelight.results.folder import OutputFolder, sha256_of_input
from skelight.results.formats import RESULT
from skelight.results.ledger import foreign_error, path_from
from skelight.results.naming import choose_names


def register(
    folder: OutputFolder,
    scans: Mapping[Path, Path],
    others: Mapping[Path, Path],
    suffixes: Collection[str],
    reserved: Collection[str],
    why_skipped: str,
) -> dict[Path, Entry]:
    """Find or make the entry of each scan, or refuse if a file of the user's is in its way.

    Args:
        scans: the files to extract, each with its path from the folder that it was found in.
        others: likewise the files that are skipped.
        suffixes: the formats that this run writes, beside the JSON.
        reserved: the names of the batch's own files.
        why_skipped: the cause to record for `others`.
    """
    folder.adopt()
    with folder.ledger.lock():
        sources = {file: path_from(folder.path, file) for file in (*scans, *others)}
        known = _still_of_use(folder, set(sources.values()))
        entries = _recognised(folder, known, sources)
        for files, skipped in ((scans, False), (others, True)):
            new = {file: short for file, short in files.items() if file not in entries}
            taken = [*reserved, *_unrecorded_results(folder, new.values())]
            names = choose_names(new, [*known, *entries.values()], taken, stems=not skipped)
            for file, (*ambiguous, name) in names.items():
                entries[file] = Entry(name, file.name, sources[file], ambiguous)
        for file in others:
            entries[file] = replace(entries[file], skipped=True, problem=why_skipped)
        for file in scans:
            entries[file] = replace(entries[file], skipped=False)
        _refuse_to_lose(folder, {file: entries[file] for file in scans}, [RESULT, *suffixes])
        recorded = {entry.key: entry for entry in known}
        for entry in entries.values():
            if recorded.get(entry.key) != entry:
                folder.ledger.write(entry.key, asdict(entry))
    return {file: entries[file] for file in scans}


def _still_of_use(folder: OutputFolder, sources: set[str]) -> list[Entry]:
    """Forget the entries whose files were all deleted, and failures whose input is gone."""
    kept = []
    for entry in folder.recorded():
        has_files = any((folder.path / name).exists() for name in folder.visible_files(entry))
        is_pending = not entry.rows and folder.source_of(entry) is not None
        if has_files or is_pending or entry.source in sources or folder.review(entry):
            kept.append(entry)
        else:
            folder.forget(entry)
    return kept


def _recognised(
    folder: OutputFolder, known: list[Entry], sources: Mapping[Path, str]
) -> dict[Path, Entry]:
    """Match inputs to entries by path; or, if an entry's input has moved, by name and bytes."""
    by_source = {entry.source: entry for entry in known}
    found = {file: by_source[source] for file, source in sources.items() if source in by_source}
    matched, orphans = {entry.key for entry in found.values()}, defaultdict(list)
    for entry in known:
        if entry.sha256 and entry.key not in matched and folder.source_of(entry) is None:
            orphans[entry.file_name].append(entry)
    for file in sorted(sources.keys() - found.keys()):
        with suppress(SkelightError):  # a file that cannot be read fails later, by itself
            candidates = orphans[file.name]
            sha256 = sha256_of_input(file) if candidates else None
            if same := next((entry for entry in candidates if entry.sha256 == sha256), None):
                candidates.remove(same)
                found[file] = replace(same, source=sources[file])
    return found


def _unrecorded_results(folder: OutputFolder, wanted: Iterable[Path]) -> list[str]:
    """Skeletons that were saved from Python, or copied in, keep their names."""
    names = [path.with_suffix(RESULT).as_posix() for path in wanted]
    return [name for name in names if is_skeleton_file(folder.path / name)]


def _refuse_to_lose(folder: OutputFolder, entries: dict[Path, Entry], suffixes: list[str]) -> None:
    inputs = {file.resolve() for file in entries}
    for entry in entries.values():
        for name in {entry.name + suffix for suffix in suffixes} | entry.files.keys():
            target = folder.path / name
            if target.exists() and (name not in entry.files or target.resolve() in inputs):
                raise foreign_error(target)
