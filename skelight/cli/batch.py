"""`skelight extract` over all its inputs, and the files that sum them up."""

import argparse
import json
from contextlib import closing
from dataclasses import fields
from pathlib import Path
from typing import Any

from skelight.cli.growth import series_of, write_growth
from skelight.cli.inputs import find_inputs
from skelight.cli.job import Job, Outcome
from skelight.cli.rigs import animations_of, rigging_of, rigging_stamp, write_animation
from skelight.cli.tasks import each_file, workers_of
from skelight.cli.terminal import complain, say
from skelight.cli.tiles import SceneJob, find_scenes
from skelight.core.options import ExtractOptions
from skelight.errors import SkelightError
from skelight.extraction import Extractor
from skelight.io.columns import ColumnRequest
from skelight.results.entries import Entry
from skelight.results.folder import OutputFolder
from skelight.results.formats import RESULT, suffixes_of
from skelight.results.registration import register
from skelight.results.reports import Report
from skelight.results.summaries import INDEX, SUMMARY, write_summaries
from skelight.runtime.workers import Workers, loaded_once

_READING_OPTIONS = ("unit", "columns")


def run(options: argparse.Namespace) -> bool:
    """Whether every scan gave the result that was asked for. A bad file does not stop the rest."""
    workers = workers_of(options)
    inputs, job = (find_scenes if options.tiles else find_inputs)(options.inputs), _job_of(options)
    if options.tiles:  # the scenes take turns, and each uses all the workers
        job, workers = SceneJob.of(job, workers), Workers(1)
    folder = OutputFolder(options.out)
    is_batch = len(inputs.scans) > 1 or options.inputs[0].is_dir()
    summaries = _summaries_of(folder, job, is_batch)
    animations = animations_of(inputs.scans, job, options.out)
    series = series_of(options, inputs.scans, job)
    reserved = [*summaries, *(name for report in (*animations, *series) for name in report.names)]
    entries = register(
        folder, inputs.scans, inputs.others, job.suffixes, reserved, inputs.why_skipped
    )
    inputs.name_the_skipped()
    done: dict[Path, Entry] = {}
    try:
        _extract_all(workers, job, folder, entries, done)
        for report, frames in animations.items():
            write_animation(report, [done.get(frame) for frame in frames], folder, job)
        tracked = [
            write_growth(report, [done[scan] for scan in scans if scan in done], folder, job)
            for report, scans in series.items()
        ]
    finally:  # also after Ctrl-C, so that the table never lags behind the results
        if not is_batch and len(folder.entries()) == 1:  # which has its own tables
            summaries = []
        for note in write_summaries(folder, summaries, job.force):
            complain(note)
    if is_batch:
        written = ", ".join(str(folder.path / name) for name in summaries)
        doubtful = sum(bool(entry.warnings) for entry in done.values())
        tally = inputs.tally(len(entries) - len(done), doubtful)
        say(tally + (f" -> {written}" if written else ""))
    return len(done) == len(entries) and all(tracked)


def _job_of(options: argparse.Namespace) -> Job:
    """Check the options before any work is done."""
    weights = options.weights and options.weights.absolute()
    kind = options.kind or (None if weights else "curve")
    extractor = loaded_once(Extractor, kind, weights, options.encoder, "cpu")
    chosen = ExtractOptions(**{f.name: getattr(options, f.name) for f in fields(ExtractOptions)})
    extractor.check(chosen)
    ColumnRequest.of(options.columns)
    names = [*chosen.given(), *(name for name in _READING_OPTIONS if getattr(options, name))]
    suffixes = suffixes_of(options.format, extractor.kind)
    rigging = rigging_of(options, extractor.kind, suffixes)
    return Job(
        options.out.absolute(),
        (extractor.kind, weights, options.encoder, options.device),
        extractor.origin,
        _plain({name: getattr(options, name) for name in names}),
        suffixes,
        _plain(rigging),
        _plain(rigging_stamp(rigging)),
        options.force,
    )


def _plain(values: dict[str, Any]) -> dict[str, Any]:
    """As they come back from a record, so that they can be compared with one."""
    return json.loads(json.dumps(values, default=lambda path: str(path.absolute())))


def _summaries_of(folder: OutputFolder, job: Job, is_batch: bool) -> list[str]:
    """The summaries to write. A batch insists on those whose format it was asked for."""
    asked = {suffix.rpartition(".")[2] for suffix in job.suffixes}
    names = []
    for name in (SUMMARY, INDEX) if "html" in asked else (SUMMARY,):
        report, is_asked = Report(folder.path, [name]), name.rpartition(".")[2] in asked
        if is_batch and is_asked:
            report.check(allow_edited=True)
        if report.exists or not (folder.path / name).exists():
            names.append(name)
    return names


def _extract_all(
    workers: Workers,
    job: Job,
    folder: OutputFolder,
    entries: dict[Path, Entry],
    done: dict[Path, Entry],
) -> None:
    named = {file: (file.absolute(), entry.name) for file, entry in entries.items()}
    with closing(each_file(workers, job, named)) as finished:
        for file, outcome in finished:
            if isinstance(outcome, SkelightError):
                folder.save_problem(entries[file], str(outcome))
                continue
            done[file] = outcome.entry
            say(f"{file}: {_described(outcome, job, folder)}")
            for note in (*(f"warning: {text}" for text in outcome.entry.warnings), *outcome.notes):
                complain(f"{file}: {note}")


def _described(outcome: Outcome, job: Job, folder: OutputFolder) -> str:
    entry = outcome.entry
    if not outcome.is_new:
        return f"{_headline(entry.rows)} (up to date)"
    assumed = f" (taking {outcome.up} as up)" if outcome.up and "up" not in job.options else ""
    files = ", ".join([str(folder.file(entry, RESULT)), *entry.suffixes])
    return f"{_headline(entry.rows)} -> {files}{assumed}"


def _headline(rows: list[dict[str, Any]]) -> str:
    first = rows[0]
    if "confidence" in first:
        return "{nodes} joints, confidence {confidence:.2f}".format(**first)
    if "nodes" in first:
        return "{nodes} nodes, {edges} edges, {faces} faces".format(**first)
    if "basal_area" in first:
        volume, unit = sum(row["volume"] for row in rows), first["unit"]
        return f"{len(rows)} tree{'s' * (len(rows) > 1)}, wood volume {volume:.4g} {unit}^3"
    objects = f"{len(rows)} objects, " if len(rows) > 1 else ""
    branches, length = (sum(row[name] for row in rows) for name in ("branches", "length"))
    if not branches and first["leaf_share"]:
        return "leaves alone, so the skeleton is their midribs"
    total = f"of total length {length:.4g} {first['unit']}"
    leaves = sum(row.get("leaves") or 0 for row in rows)
    total += f", {leaves} {'leaf' if leaves == 1 else 'leaves'}" * (leaves > 0)
    return f"{objects}{branches} branch{'es' * (branches != 1)} {total}"
