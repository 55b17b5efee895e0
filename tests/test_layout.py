import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
OUTER = ("lightning_modules", "datamodules", "callbacks")


def imports(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{'.' * node.level}{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("folder", [*OUTER, "skelight"])
def test_nothing_imports_an_outer_folder(folder):
    forbidden = re.compile(rf"(skelight\.|\.\.)?({'|'.join(OUTER)})\b")
    names = [name for file in (ROOT / folder).rglob("*.py") for name in imports(file)]
    assert names and not list(filter(forbidden.match, names))


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("skelight.cli", ["numpy", "torch"]),
        ("skelight.io", ["torch", "trimesh", "matplotlib"]),
        ("skelight.kernel.descriptor", ["torch"]),
        ("skelight.extraction", ["lightning", "wandb", "torch_geometric"]),
    ],
)
def test_imports_stay_light(module, heavy):
    code = f"import sys, {module}; print([name for name in {heavy} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
