"""The `skelight` command. Heavy imports wait until a subcommand needs them."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from skelight import __version__
from skelight.cli.options import (
    add_to_classify,
    add_to_compare,
    add_to_extract,
    add_to_runs,
    add_to_view,
)
from skelight.cli.startup import load_command
from skelight.errors import SkelightError

_TRAINING_COMMANDS = {
    "fit": "train a method",
    "validate": "score the validation split",
    "test": "score the test split",
    "predict": "write a data set's skeletons or classes",
}


def main(argv: Sequence[str] | None = None) -> None:
    arguments = list(sys.argv[1:] if argv is None else argv)
    try:
        if arguments and arguments[0] in _TRAINING_COMMANDS:
            _allow_local_classes()
            import_module("skelight.training.commands").run(arguments)
            return
        options = _parser().parse_args(arguments)
        if getattr(options, "encoder", None):
            _allow_local_classes()
        if not load_command(options, owns_the_process=argv is None).run(options):
            sys.exit(1)
    except SkelightError as error:
        sys.exit(f"skelight: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("skelight", description="Skeletons of 3D point clouds.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    add_to_extract(extract := commands.add_parser("extract", help="turn scans into skeletons"))
    add_to_classify(classify := commands.add_parser("classify", help="name what objects are"))
    add_to_compare(compare := commands.add_parser("compare", help="find shapes that are alike"))
    add_to_runs(runs := commands.add_parser("runs", help="show training runs side by side"))
    runs.set_defaults(module="runs")
    add_to_view(view := commands.add_parser("view", help="review and correct results"))
    view.set_defaults(module="view")
    extract.set_defaults(module="batch")
    classify.set_defaults(module="classify")
    compare.set_defaults(module="compare")
    for name, summary in _TRAINING_COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser


def _allow_local_classes() -> None:
    """Find a class path's module in the current folder, after the installed packages."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
