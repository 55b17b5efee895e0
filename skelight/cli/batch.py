"""`skelight extract` over all its inputs, and the files that sum them up."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryFile

from tqdm import tqdm

from skelight.cli.job import Job, Outcome
from skelight.cli.outputs import INDEX, SUMMARY, sources_of, stems_of, suffixes_of
from skelight.cli.rigs import rigging_of, takes_of, write_take
from skelight.cli.workers import outcomes
from skelight.core.options import ExtractOptions
from skelight.errors import SkelightError, error_context
from skelight.export.tables import write_table
from skelight.extraction import Extractor
from skelight.runtime.cores import cores
from skelight.runtime.file_names import printable
from skelight.viz.index_page import write_index

_EXTRACTOR_OPTIONS = ("nodes", "up", "tree", "root", "diameter_at")


def run(options: argparse.Namespace) -> bool:
    """Whether every input gave a skeleton. A bad file does not stop the others."""
    if options.jobs is not None and options.jobs < 1:
        raise SkelightError(f"--jobs must be 1 or more, not {options.jobs}")
    names = sources_of(options.inputs)
    extractor = Extractor(options.kind, options.weights, options.encoder)
    given = {name: getattr(options, name) for name in _EXTRACTOR_OPTIONS}
    extractor.check(ExtractOptions(**given))
    suffixes = suffixes_of(options.format, extractor.kind)
    is_batch = len(names) > 1 or options.inputs[0].is_dir()
    shared = [SUMMARY] * any(suffix.endswith(".csv") for suffix in suffixes)
    shared = [*shared, *[INDEX] * (".html" in suffixes)] if is_batch else []
    rigging = rigging_of(options, extractor.kind, suffixes)
    takes = takes_of(names) if ".bvh" in suffixes and not options.motion else {}
    stems = stems_of(names, options.out, suffixes, [*shared, *takes])
    with error_context(f"cannot write to {options.out}"):
        options.out.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=options.out).close()
    job = Job(extractor, given, rigging, suffixes, INDEX in shared, options.force)
    done: dict[Path, Outcome] = {}
    finished = outcomes(job, stems, options.jobs or cores())
    tqdm.monitor_interval = 0  # its thread would be there when the workers are forked
    for source, outcome in tqdm(
        finished, total=len(stems), unit="file", disable=None if is_batch else True
    ):
        done[source] = outcome
        for fault in outcome.notes if outcome.rows else [outcome.message]:
            tqdm.write(f"skelight: {fault}", sys.stderr)
        if outcome.rows:
            tqdm.write(printable(outcome.message))
    _sum_up(
        {source: done[source] for source in stems if done[source].rows}, stems, options.out, shared
    )
    for name, sources in takes.items():
        frames = [Path(f"{stems[s]}.json") if done[s].rows else None for s in sources]
        write_take(frames, rigging, options.out / name)
    return all(outcome.rows for outcome in done.values())


def _sum_up(
    done: dict[Path, Outcome], stems: dict[Path, Path], out: Path, shared: list[str]
) -> None:
    names = {source: stems[source].relative_to(out).as_posix() for source in done}
    rows = [{"file": names[source]} | row for source in done for row in done[source].rows]
    cards = [(names[s], Path(f"{stems[s]}.html"), outcome.thumbnail) for s, outcome in done.items()]
    for name in shared if rows else []:
        with error_context(out / name):
            if name == SUMMARY:
                write_table(rows, out / name)
            else:
                write_index(cards, rows, out / name)
        print(f"all {len(done)} -> {out / name}")
