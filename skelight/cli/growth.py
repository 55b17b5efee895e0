"""`--growth`: each folder is one plant on several dates, whose leaves keep their numbers."""

import argparse
from pathlib import Path

import numpy as np

from skelight.cli.job import Job
from skelight.cli.rigs import reports_per_folder
from skelight.cli.terminal import complain, say
from skelight.core.units import unit_name
from skelight.errors import SkelightError, error_context
from skelight.export.tables import write_table
from skelight.measurements.growth import leaf_shapes, renumbered, track_leaves
from skelight.results.entries import Entry
from skelight.results.folder import OutputFolder
from skelight.results.reports import Report
from skelight.viz.growth import plot_growth

_FILES = ("growth.csv", "growth.png")


def series_of(
    options: argparse.Namespace, scans: dict[Path, Path], job: Job
) -> dict[Report, list[Path]]:
    """Each folder's growth report, and its scans by date: `day2` comes before `day10`."""
    if not options.growth:
        return {}
    if job.model[0] != "curve" or options.tiles:
        raise SkelightError("growth is for the kind curve, on single plants")
    if not (series := reports_per_folder(scans, _FILES, job, options.out)):
        raise SkelightError("growth needs a folder with two or more scans of one plant")
    return series


def write_growth(report: Report, entries: list[Entry], folder: OutputFolder, job: Job) -> bool:
    """Track the leaves, write the table and the plot, and renumber each scan's own files."""
    table, plot = report.names
    try:
        with report.writing() as drafts, error_context(drafts / table):
            found = [(e, s) for e in entries if len(leaf_shapes(s := folder.result(e)))]
            if len(found) < 2:
                raise SkelightError("it needs two scans with leaves")
            tracks, rows = track_leaves([leaf_shapes(skeleton) for _, skeleton in found]), []
            for step, ((entry, skeleton), numbers) in enumerate(zip(found, tracks, strict=True)):
                own = skeleton.measure().leaves
                is_renumbered = not np.array_equal([row["leaf"] for row in own], numbers)
                # A result that someone has corrected stays as they left it.
                if is_renumbered and not (entry.corrections or folder.review(entry).edits):
                    skeleton = renumbered(skeleton, numbers)
                    for note in folder.save(entry, skeleton, folder.cloud(entry), job.force):
                        complain(note)
                    own = skeleton.measure().leaves
                scan = {"file": entry.file_name, "step": step}
                rows += [
                    scan
                    | row
                    | {"leaf": leaf, "leaf_in_file": row["leaf"], "unit": unit_name(skeleton.unit)}
                    for row, leaf in zip(own, numbers.tolist(), strict=True)
                ]
            write_table(sorted(rows, key=lambda row: (row["step"], row["leaf"])), drafts / table)
            plot_growth(rows, drafts / plot)
    except SkelightError as error:
        complain(str(error))
        return False
    count = max(numbers.max() for numbers in tracks)
    say(f"{count} leaves over {len(found)} scans -> {folder.path / table}, .png")
    for note in report.notes:
        complain(note)
    return True
