"""What `classify` and `compare` share: one report on all inputs, and a list of those left out."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from skelight.cli.inputs import Inputs
from skelight.cli.terminal import complain
from skelight.errors import SkelightError, error_context
from skelight.export.tables import write_table
from skelight.results.reports import Report


@contextmanager
def writing_with_problems(
    report: Report, inputs: Inputs, failures: Mapping[Path, SkelightError]
) -> Iterator[Path]:
    """A folder for the report's files. Its last name is for a table of the files left out."""
    left_out = [(file, "failed", str(failures[file])) for file in inputs.scans if file in failures]
    left_out += [(file, "skipped", inputs.why_skipped) for file in inputs.others]
    rows = [{"file": str(file), "status": how, "problem": why} for file, how, why in left_out]
    with report.writing(without=failures) as drafts, error_context(drafts):
        yield drafts
        if rows:
            write_table(rows, drafts / report.names[-1])
    for note in report.notes:
        complain(note)
