"""Run the rows of the papers' tables, keep a record of each, and write the page of results."""

import argparse
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from skelight.errors import SkelightError, error_context
from skelight.reproduction import graph_senet, kernel, kinematic
from skelight.reproduction.page import page
from skelight.reproduction.plan import Run, Scale, Table
from skelight.reproduction.records import Record
from skelight.reproduction.runner import Runner
from skelight.runtime.atomic import atomic_write

TABLES = (*graph_senet.TABLES, *kinematic.TABLES, *kernel.TABLES)


def main(argv: Sequence[str] | None = None) -> None:
    """Exits with a message if a data set was missing, after doing all the other runs."""
    options = _parser().parse_args(argv)
    is_smoke = options.scale == "smoke"
    results = options.results or (options.runs / "smoke" if is_smoke else Path("docs"))
    extra = tuple(shlex.split(options.args))
    runner = Runner(options.scale, options.data, options.runs, options.devices, extra)
    try:
        tables = _chosen(options.tables)
        runs = dict.fromkeys(run for table in tables for run in table.runs_at(options.scale))
        own = [_users_run(file, tables, is_smoke) for file in options.row]
        runs = dict.fromkeys(own) or runs
        needed = dict.fromkeys(run.data for run in runs if run.data)
        lacking = {data: advice for data in needed if (advice := runner.lacking(data))}
        for advice in lacking.values():
            print(f"{advice}\n  Its rows are left out. The data folder is {options.data}.\n")
        for run in [run for run in runs if run.saved and not (options.data / run.saved).exists()]:
            print(f"{run.name} is left out, since there is no {options.data / run.saved}.\n")
            del runs[run]
        _write_page(results)
        for run in [run for run in runs if run.data not in lacking]:
            for seed in options.seeds[: 1 if run.measure or not run.trains else None]:
                record = runner.record(run, seed)
                path = record.path_in(results / "records")
                if own:
                    earlier = Record.load(path).tables if path.exists() else []
                    record.tables = sorted({*earlier, tables[0].name})
                record.save(path)
                _write_page(results)
    except SkelightError as error:
        sys.exit(f"skelight: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    print(f"The tables are in {results / 'tables.md'}")
    if lacking:
        sys.exit(f"skelight: not run for want of {', '.join(data.title for data in lacking)}")


def _chosen(names: list[str]) -> list[Table]:
    """A name is a table's, a paper's, or `all`."""
    tables = []
    for name in names:
        if not (found := [t for t in TABLES if name in ("all", t.name, t.name.rpartition("-")[0])]):
            raise SkelightError(f"no table {name}; there are {', '.join(t.name for t in TABLES)}")
        tables += found
    return tables


def _users_run(file: Path, tables: list[Table], is_smoke: bool) -> Run:
    """It is tested in the ways that the table's own rows are."""
    if len(tables) != 1:
        raise SkelightError("your own row needs the name of one table")
    like = next(tables[0].runs_at("cpu"))
    run = Run("own-" + re.sub(r"[^\w.-]", "_", file.stem), str(file), more_tests=like.more_tests)
    return run.in_miniature() if is_smoke else run


def _write_page(results: Path) -> None:
    target = results / "tables.md"
    text = page(TABLES, results / "records", target)
    with error_context(target), atomic_write(target) as temporary:
        temporary.write_text(text, "utf-8")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m skelight.reproduction", description=__doc__)
    add = parser.add_argument
    add("tables", nargs="*", help="a table, a paper or all; with none it only writes the page")
    add("--scale", choices=get_args(Scale), default="cpu")
    add("--data", type=Path, default=Path("data"), help="the folder of data sets")
    add("--runs", type=Path, default=Path("runs"))
    add("--results", type=Path, help="for records/ and tables.md; default: docs, or RUNS/smoke")
    add("--devices", type=int, default=1)
    add("--seeds", type=int, nargs="+", default=[0])
    add("--row", type=Path, action="append", default=[], help="run this config of yours instead")
    add("--args", default="", help="more arguments for every fit")
    return parser


if __name__ == "__main__":
    main()
