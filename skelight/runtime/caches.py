"""Where caches live, and what makes one stale."""

import ast
import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path

from skelight.errors import error_context


def cache_folder() -> Path:
    """The folder for prepared shapes and descriptors, which can be deleted at any time."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "skelight"


def stamp_of(file: Path) -> bytes:
    """Changes with the file. Its ctime also moves when a tool restores the old mtime."""
    with error_context(file):
        status = file.stat()
    times = repr((status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return times.encode() + os.fsencode(file.absolute())


def fingerprint_of_code(modules: Iterable[str]) -> bytes:
    """Hash the source of these modules, and of all that they import, directly or not.

    Imports are followed into the importing module's own package or folder, and into skelight,
    but not into other libraries. A module that does not exist is a `ModuleNotFoundError`.
    """
    sources: dict[str, bytes] = {}
    waiting = list(modules)
    while waiting:
        name = waiting.pop()
        if name not in sources and (file := _source_file(name)):
            sources[name] = file.read_bytes()
            waiting += _own_imports(name, file, sources[name])
    return hashlib.sha256(b"".join(sources[name] for name in sorted(sources))).digest()


def _source_file(module: str) -> Path | None:
    """None for a module with no Python source, such as a notebook."""
    if module in sys.modules:
        origin = getattr(sys.modules[module], "__file__", None)
    elif spec := find_spec(module):
        origin = spec.origin
    else:
        raise ModuleNotFoundError(f"No module named {module!r}", name=module)
    return Path(origin) if origin and origin.endswith(".py") and Path(origin).is_file() else None


def _own_imports(module: str, file: Path, source: bytes) -> Iterator[str]:
    package = module if file.stem == "__init__" else module.rpartition(".")[0]
    for imported, names in _import_statements(source):
        imported = resolve_name(imported, package)
        top = imported.partition(".")[0]
        is_beside = not package and any(file.with_name(top + end).exists() for end in (".py", ""))
        if top in ("skelight", package.partition(".")[0]) or is_beside:
            yield imported
            if (found := _source_file(imported)) and found.stem == "__init__":
                yield from (f"{imported}.{n}" for n in names if found.with_stem(n).is_file())


@cache
def _import_statements(source: bytes) -> list[tuple[str, list[str]]]:
    """Each imported module, with the names taken from it. Imports inside functions count."""
    found: list[tuple[str, list[str]]] = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            found += [(alias.name, []) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            found.append(("." * node.level + (node.module or ""), [a.name for a in node.names]))
    return found
