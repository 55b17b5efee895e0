"""Headless Chromium, where that is on the path, and results for it to look at."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import trimesh
from playwright.sync_api import expect, sync_playwright

from skelight.extraction import Extractor
from tests.support.garden import garden, person

#: A file's name that would be markup, a formula or part of a URL if it were not kept as text.
NAME = "=<img src=x onerror=alert(1)>&amp;#?"
DOUBT = "The <b>soil</b> may be missing."
_FLAGS = [
    "--enable-unsafe-swiftshader",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="module")
def browser():
    if (program := shutil.which("chromium")) is None:
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=60_000)
    with (
        sync_playwright() as driver,
        driver.chromium.launch(executable_path=program, args=_FLAGS) as started,
    ):
        yield started


@pytest.fixture
def page(browser):
    """A page that must raise no error, open no dialog, and ask nothing of another machine."""
    faults = []
    with browser.new_page(viewport={"width": 1280, "height": 640}) as page:
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.dismiss()))
        local = ("file:", "data:", "http://127.0.0.1:")
        page.on("request", lambda r: r.url.startswith(local) or faults.append(r.url))
        yield page
    assert faults == []


@pytest.fixture
def extract(cli, monkeypatch):
    """Runs `extract` on the folder `in`, whose scans give the skeletons of garden.py.

    It has the plants as NAME and as `doubtful`, and a file that fails. `person.ply` is beside it.
    """

    def known(extractor, cloud, **options):
        skeleton = garden()[0] if cloud.faces is None else person()[0]
        skeleton.provenance |= extractor.origin
        skeleton.warnings = [DOUBT] * (cloud.path.stem == "doubtful")
        return skeleton

    def run(line):
        try:
            cli(f"extract {line} --out out --jobs 1")
        except SystemExit as error:
            assert error.code == 1, error.code

    monkeypatch.setattr(Extractor, "__call__", known)
    Path("in").mkdir()
    for name in (NAME, "doubtful"):
        np.save(f"in/{name}.npy", garden()[1])
    Path("in/empty.xyz").write_text("nothing\n")
    trimesh.Trimesh(*person()[1:], process=False).export("person.ply")
    return run


def pixel_of(page, position):
    """Where in the window a position of the scan is drawn."""
    x, y = page.evaluate("at => viewer.stage.camera.pixelOf(viewer.fromScan(at))", list(position))
    box = page.locator("#canvas").bounding_box()
    return box["x"] + x, box["y"] + y


def click_at(page, position):
    page.mouse.click(*pixel_of(page, position))


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def figures(page, selector):
    """The named figures in a part of the page."""
    names, values = (page.locator(f"{selector} {tag}").all_text_contents() for tag in ("dt", "dd"))
    return dict(zip(names, values, strict=True))
