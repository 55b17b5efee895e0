"""The manual builds, its links lead somewhere, and its tutorials' commands run."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from skelight.cli import main
from skelight.tools.draw_layers import layers_svg

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
TUTORIALS = sorted(DOCS.glob("tutorials/*.md"))


def test_the_site_builds_with_no_broken_link_or_anchor(tmp_path):
    shutil.copytree(DOCS, tmp_path / "docs")
    shutil.copy(ROOT / "zensical.toml", tmp_path)
    (tmp_path / "skelight").symlink_to(ROOT / "skelight")
    command = [Path(sys.executable).with_name("zensical"), "build", "--strict"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "diameter_at" in (tmp_path / "site/api.html").read_text()


def test_every_page_is_in_the_menu():
    menu = str(tomllib.loads((ROOT / "zensical.toml").read_text())["project"]["nav"])
    pages = {page.relative_to(DOCS).as_posix() for page in DOCS.rglob("*.md")}
    assert set(re.findall(r"'([^']+\.md)'", menu)) == pages


def test_every_linked_file_and_make_target_exists():
    makefiles = "".join(f.read_text() for f in [ROOT / "Makefile", *ROOT.glob("make/*.mk")])
    targets = set(re.findall(r"^([a-z-]+):", makefiles, re.MULTILINE))
    for page in [ROOT / "README.md", *DOCS.rglob("*.md")]:
        text = page.read_text()
        for link in re.findall(r"\]\((?!https?:)([^)#]+)", text):
            assert (page.parent / link).exists(), f"{page.name} links to {link}"
        for target in re.findall(r"(?:`|^)make (?!reproduce-)([a-z][a-z-]+)[` \n]", text):
            assert target in targets, f"{page.name} names make {target}"


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.stem)
def test_a_tutorial_runs_from_top_to_bottom(cli, monkeypatch, page):
    """Blocks of `sh` and `python` run. Those of `console` need real data, or a long time."""
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    names = {}
    for language, code in blocks:
        if language == "python":
            exec(code, names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            match shlex.split(line, comments=True):
                case []:
                    pass
                case ["skelight", *words]:  # in this process, which has imported torch already
                    main(words)
                case ["python", "-m", module, *words]:
                    monkeypatch.setattr(sys, "argv", [module, *words])
                    monkeypatch.delitem(sys.modules, module, raising=False)
                    runpy.run_module(module, run_name="__main__")
                case _:
                    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
                    subprocess.run(line, shell=True, check=True, env=os.environ | {"PATH": path})
    assert any(Path().iterdir())


def test_the_diagram_shows_the_layers_that_are_checked():
    assert (DOCS / "images/layers.svg").read_text() == layers_svg(ROOT / "pyproject.toml")
