"""The viewer and the index page in headless Chromium, where that is on the path."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import skelight
from tests.support.known import SAPLING, table, tubes

NAME = "=<img src=x onerror=alert(1)>&amp;#?"
FLAGS = [
    "--enable-unsafe-swiftshader",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


@pytest.fixture
def page():
    """A page that must raise no error, open no dialog and ask for nothing but files."""
    if (program := shutil.which("chromium")) is None:
        pytest.skip("Chromium is not installed")
    faults = []
    with (
        sync_playwright() as driver,
        driver.chromium.launch(executable_path=program, args=FLAGS) as browser,
    ):
        page = browser.new_page(viewport={"width": 700, "height": 600})
        page.set_default_timeout(90_000)
        expect.set_options(timeout=60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.dismiss()))
        page.on("request", lambda r: faults.extend([r.url] * r.url.startswith("http")))
        yield page
    assert faults == []


def hover_text(page):
    """What the view says at its middle, or on the way from there to its left edge."""
    box = page.locator("#view").bounding_box()
    for step in range(40):
        page.mouse.move(box["x"] + box["width"] / 2 - 4 * step, box["y"] + box["height"] / 2)
        page.wait_for_timeout(150)
        if page.locator(".hovertext").count():
            return page.locator(".hovertext").text_content()
    return ""


def trace(page, name, key):
    return page.evaluate(f"view._fullData.find(trace => trace.name == '{name}').{key}")


def test_a_batchs_pages_show_orbit_toggle_and_keep_names_as_text(page, cli):
    Path("in").mkdir()
    for name in (NAME, "plain"):
        np.save(f"in/{name}.npy", tubes(*SAPLING, count=5000) + [5e5, 5e6, 0])
    cli("extract in --out out --format html,csv --jobs 1")
    assert table("out/summary.csv")[0]["file"] == f"'{NAME}"
    page.goto(Path("out/index.html").absolute().as_uri())
    assert page.locator("td:first-child").all_text_contents() == [NAME, "plain"]
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [240, 240]
    page.get_by_role("link", name=NAME).click()
    expect(page.locator(".legendtext")).to_contain_text(["cloud", "skeleton", "radii"])
    assert page.locator("h1").text_content() == f"{NAME}.npy"
    text = hover_text(page)
    branch = table(f"out/{NAME}.branches.csv")[int(text.removeprefix("branch ")[0])]
    assert f"length {float(branch['length']):.4g}" in text
    page.locator(".traces", has_text="radii").locator(".legendtoggle").click()
    page.wait_for_function("view.data.find(trace => trace.name == 'radii').visible === true")
    assert hover_text(page) == text  # through the tubes, as before through the cloud
    eye = "view._fullLayout.scene._scene.getCamera().eye.x"
    before = page.evaluate(eye)
    page.mouse.move(500, 300)
    page.mouse.down()
    for x in range(510, 600, 20):
        page.wait_for_timeout(100)  # the camera drops moves that share a frame
        page.mouse.move(x, 300)
    page.mouse.up()
    page.wait_for_function(f"Math.abs({eye} - {before}) > 0.1")
    by_branch = trace(page, "skeleton", "line.colorscale")
    page.locator(".updatemenu-button", has_text="radius").click()
    assert trace(page, "skeleton", "line.colorscale") != by_branch


def test_a_joints_name_is_text_on_hover(page, tmp_path):
    names = ["left", f"</script>{NAME}<b>", "right"]
    nodes = [[-1, -1, -1], [0, 0, 0], [1, 1, 1]]
    skelight.Skeleton(nodes, [0.1] * 3, [[0, 1], [1, 2]], names=names).save(tmp_path / "s.html")
    page.goto((tmp_path / "s.html").as_uri())
    expect(page.locator(".legendtext")).to_contain_text(["skeleton"])
    assert hover_text(page) == f"{names[1]}radius 0.1"


def test_a_skeleton_shows_itself_in_a_notebook(page):
    page.set_content(skelight.extract(tubes(*SAPLING, count=5000))._repr_html_())
    expect(page.frame_locator("iframe").locator(".legendtext")).to_contain_text(["skeleton"])
