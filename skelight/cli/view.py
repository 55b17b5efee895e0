"""`skelight view`: review and correct an output folder's results in the browser."""

import argparse
import asyncio
import webbrowser
from contextlib import suppress

from skelight.errors import SkelightError
from skelight.review.server import serve
from skelight.review.session import Session
from skelight.runtime.file_names import printable


def run(options: argparse.Namespace) -> bool:
    if not 0 <= options.port < 2**16:
        raise SkelightError(f"--port must lie between 0 and 65535, not {options.port}")

    def announce(url: str) -> None:
        print(printable(f"Reviewing {options.folder} at {url}"))
        print("Press Ctrl+C to stop. Marks and edits are kept as you make them.", flush=True)
        if not options.no_browser:
            webbrowser.open(url)

    with suppress(KeyboardInterrupt):
        asyncio.run(serve(Session(options.folder), options.port, announce))
    return True
