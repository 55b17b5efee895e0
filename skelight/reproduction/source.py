"""Which code made a record: its commit, and a fingerprint of what it computes."""

import ast
import hashlib
import json
import subprocess
from functools import cache
from importlib.metadata import distributions
from importlib.resources import files
from pathlib import Path

_PACKAGES = ("skelight", "skelight.callbacks", "skelight.datamodules", "skelight.lightning_modules")
# The parts of the library that only show or store results, and the two exceptions among them.
_PRESENTATION = {"cli", "editing", "export", "reproduction", "results", "review", "tools", "viz"}
_MEASUREMENTS = {"costs", "matrices"}
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef)


@cache
def code_fingerprint() -> str:
    """A hash of the shipped weights and of all source that a score can depend on.

    Comments, docstrings and layout do not change it. Any other edit does, even a harmless one.
    """
    roots = _roots()
    sources = {
        file
        for root in roots
        for file in root.rglob("*.py")
        if file.relative_to(root).parts[0] not in _PRESENTATION or file.stem in _MEASUREMENTS
    }
    parts = sorted(without_prose(file.read_text("utf-8")).encode() for file in sources)
    parts += map(Path.read_bytes, sorted(roots[0].glob("weights/*.safetensors")))
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:12]


def without_prose(source: str) -> str:
    """Python source in one standard layout, with no comments or docstrings."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node) is not None:
            del node.body[0]
    return ast.unparse(tree)


@cache
def commit() -> str:
    """That of the checkout, or of the git URL that was installed. A plain wheel has none."""
    roots = _roots()
    if not (roots[0].parent / ".git").exists():
        origins = (own.read_text("direct_url.json") for own in distributions(name="skelight"))
        origin = json.loads(next(origins, None) or "{}")
        return origin.get("vcs_info", {}).get("commit_id", "")[:12]

    def git(*words: str | Path) -> str:
        done = subprocess.run(["git", *words], cwd=roots[0], capture_output=True, text=True)
        return done.stdout.strip()

    edits = git("status", "--porcelain", "--", *roots, str(files("skelight.configs")))
    return git("rev-parse", "--short=12", "HEAD") + " with edits" * bool(edits)


def _roots() -> list[Path]:
    return [Path(str(files(package))) for package in _PACKAGES]
