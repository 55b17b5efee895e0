"""The offline pages, in headless Chromium."""

from pathlib import Path
from urllib.request import url2pathname

import numpy as np
from matplotlib.image import imread
from playwright.sync_api import expect
from pytest import approx

from skelight import Skeleton
from skelight.core.cloud import Cloud
from tests.support.browser import DOUBT, NAME, click_at, figures, pixel_of, press
from tests.support.garden import STRAYS, at, person
from tests.support.known import table


def opened(page, skeleton, path, cloud=None):
    skeleton.save(path, cloud)
    page.goto(path.as_uri())
    page.wait_for_selector("#tabs button")


def saved_picture(page):
    with page.expect_download() as download:
        press(page, "Save picture")
    return download.value.suggested_filename, imread(download.value.path(), "png")[..., :3]


def is_cut_off(page):
    overflows = "all => all.some(box => box.scrollWidth > box.clientWidth)"
    return page.locator("body, #table").evaluate_all(overflows)


def test_a_batchs_pages_lead_from_the_index_to_a_branch_and_back(page, extract):
    extract("in --format html,csv")
    page.goto(Path("out/index.html").absolute().as_uri())
    names = page.locator("td.scan")
    assert names.all_text_contents() == ["empty", "doubtful", NAME]
    assert DOUBT in page.locator("td.status").nth(1).text_content() and not is_cut_off(page)
    press(page, "scan")
    assert names.all_text_contents() == [NAME, "doubtful", "empty"]
    page.get_by_role("link", name=NAME).click()
    page.wait_for_selector("#tabs button")
    assert page.locator("h1").text_content() == f"{NAME}.npy"
    assert figures(page, "#summary")["length"] == "4.1 m"
    links = page.locator("nav a").evaluate_all("links => links.map(link => link.pathname)")
    assert len(links) == 5 and all(Path(url2pathname(link)).exists() for link in links)

    press(page, "Front")
    page.mouse.move(*pixel_of(page, at(0.3, 0.625) + [0, 0, 0.008]))  # on the bark, between nodes
    expect(page.locator("#tip")).to_be_visible()
    row = table(f"out/{NAME}.branches.csv")[1]
    tip = figures(page, "#tip")
    assert (tip["branch"], tip["length"], tip["angle"]) == (
        "1",
        "0.5 m",
        f"{float(row['angle']):.1f}°",
    )
    click_at(page, at(1.2, 0.97) + [0.02, 0, 0])
    assert figures(page, "#details")["leaf"] == "4" and not is_cut_off(page)
    assert page.locator("tr.chosen td").first.text_content() == "4"
    press(page, "Branches (6)")
    page.fill("#find", "3")
    box = page.locator("#canvas").bounding_box()
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    assert pixel_of(page, at(0.2, 0.7)) == approx(middle, abs=5)
    assert pixel_of(page, at(0.2, 0.55))[1] - middle[1] > box["height"] / 4
    page.get_by_role("button", name="radius").click()
    assert page.locator("tbody td:first-child").all_text_contents()[0] == "3"
    press(page, "Plants (2)")
    page.locator("tbody tr").first.click()
    assert figures(page, "#details")["unexplained share"] == "0 %" and not is_cut_off(page)
    for way, first in (("order", "trunk"), ("radius", "0.007 m"), ("label", "wood")):
        page.select_option("#colouring", way)
        assert page.locator("#key div").first.text_content() == first
    counts = page.evaluate("Object.fromEntries(viewer.scene.layers.map(l => [l.name, l.count]))")
    assert (counts["Unexplained points"], counts["Bridged gaps"]) == (STRAYS, 1)


def test_a_saved_picture_is_the_view_as_it_is_now_and_all_controls_take_keys(page, tmp_path):
    balls = Skeleton([[0, 0, 0], [0, 0, 4], [4, 0, 0], [2, 0, 2]], [0.1, 0.1, 0.1, 1], [[0, 1]])
    balls.provenance["source"] = {"name": "two.balls.xyz"}
    opened(page, balls, tmp_path / "balls.html")
    reached = []
    for _ in range(14):
        page.keyboard.press("Tab")
        reached.append(page.evaluate("document.activeElement.id || document.activeElement.type"))
    assert {"colouring", "picture", "canvas", "checkbox", "find"} <= set(reached)
    press(page, "Front")
    page.locator("#canvas").press("+")
    page.get_by_label("Edges").uncheck()
    name, picture = saved_picture(page)
    zoom = pixel_of(page, [1, 0, 0])[0] - pixel_of(page, [0, 0, 0])[0]
    assert zoom == approx(1.25 * len(picture) / 4.2 / 1.08, rel=0.01)
    assert name == "two.balls-view.png" and (picture[:100, :100] == 1).all()
    assert (picture[len(picture) // 2] < 0.98).any(axis=1).sum() == approx(2 * zoom, rel=0.03)
    page.mouse.move(400, 300)
    page.mouse.down()
    page.mouse.move(450, 300)
    page.mouse.up()
    assert abs(page.evaluate("viewer.stage.camera.angles[0]")) > 10


def test_a_persons_joints_are_listed_by_name_as_text_and_coloured_by_side(page, tmp_path):
    puppet, vertices, faces = person()
    puppet.names[5], puppet.warnings = f"</script>{NAME}<b>", [DOUBT]
    opened(page, puppet, tmp_path / "person.html", Cloud(vertices, faces))
    assert figures(page, "#summary")["mean confidence"] == "69 %"
    assert page.locator(".warning").text_content() == DOUBT
    press(page, "Front")
    page.get_by_label("Scan", exact=True).uncheck()
    picture, box = saved_picture(page)[1], page.locator("#canvas").bounding_box()
    for joint, strongest in ((5, 2), (9, 0)):  # blue on the left, and orange on the right
        x, y = np.subtract(pixel_of(page, puppet.nodes[joint]), [box["x"], box["y"]]).astype(int)
        assert picture[y, x].argmax() == strongest
    click_at(page, puppet.nodes[5])
    details = figures(page, "#details")
    assert (details["name"], details["confidence"]) == (puppet.names[5], "60 %")


def test_a_skeleton_shows_itself_in_a_notebook(page):
    page.set_content(person()[0]._repr_html_())
    expect(page.frame_locator("iframe").locator("#tabs")).to_have_text("Joints (20)")
