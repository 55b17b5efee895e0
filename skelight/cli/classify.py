"""`skelight classify`: each input's likeliest classes."""

import argparse
import sys

from skelight.classification import Classifier
from skelight.cli.options import check_top
from skelight.cli.outputs import refuse_to_lose, sources_of
from skelight.errors import SkelightError, error_context
from skelight.export.tables import write_table
from skelight.io.sources import opened
from skelight.runtime.file_names import printable

_COLUMNS = ("shape", "rank", "class", "probability")


def run(options: argparse.Namespace) -> bool:
    """Whether every input could be read. A bad file does not stop the others."""
    check_top(options.top)
    files, rows, all_read = list(sources_of(options.inputs)), [], True
    refuse_to_lose([options.out] if options.out else [], files)
    classifier = Classifier(options.weights, options.encoder)
    for file in files:
        try:
            with opened(file) as cloud:
                best = classifier(cloud, options.up)[: options.top]
        except SkelightError as error:
            print(f"skelight: {error}", file=sys.stderr)
            all_read = False
            continue
        found = ", ".join(f"{label} {100 * chance:.1f} %" for label, chance in best)
        line = f"{file}: {found}" + ("" if options.up else f" (taking {cloud.up} as up)")
        print(printable(line))
        rows += [
            dict(zip(_COLUMNS, (str(file), rank, *pair), strict=True))
            for rank, pair in enumerate(best, 1)
        ]
    if options.out and rows:
        with error_context(options.out):
            write_table(rows, options.out)
    return all_read
