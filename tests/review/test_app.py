"""`skelight view` in headless Chromium: what it saves is what the same edits give in Python."""

import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from playwright.sync_api import expect
from pytest import approx

import skelight
from tests.support.browser import DOUBT, NAME, click_at, figures, pixel_of, press
from tests.support.garden import at, garden, person
from tests.support.known import table


@contextmanager
def viewing():
    """The real command's address. It is killed afterwards, with no chance to tidy up."""
    command = [sys.executable, "-m", "skelight", "view", "out", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.kill()


def settle(page):
    page.wait_for_selector("body[aria-busy=false]")
    assert page.locator("#message.error").all_text_contents() == []


def enter(page, url, name):
    page.goto(url)
    page.get_by_role("link", name=name).click()
    settle(page)
    press(page, "Front")


def correct(page, chosen, label, *answers):
    """Click a part, press a button, and click what that asks for."""
    click_at(page, chosen)
    press(page, label)
    for position in answers:
        click_at(page, position)
    settle(page)


def test_plants_are_corrected_by_clicks_survive_a_kill_and_are_saved(page, extract):
    extract("in --format csv,html,labels")
    automatic = Path(f"out/{NAME}.json").read_bytes()
    with viewing() as url:
        enter(page, url, NAME)
        assert page.locator("h1").text_content() == NAME
        correct(page, at(0.5, 0.7), "Merge with…", at(0.7, 0.7))
        assert figures(page, "#summary")["leaves"] == "3"
        correct(page, at(0.2, 1.1), "Split…", at(0.3, 1.15), at(-0.05, 1.12))
        correct(page, at(0.2, 0.75), "Attach to…", at(0, 0.8))
        click_at(page, at(1.35, 0.6))
        page.keyboard.press("Delete")
        settle(page)
        assert figures(page, "#summary")["branches"] == "5"
        page.keyboard.press("Control+z")
        settle(page)
        click_at(page, at(-0.15, 0.8))
        page.get_by_label("only beyond").check()
        twice = "button => { button.click(); button.click(); }"  # the second must do nothing
        page.get_by_role("button", name="Remove").evaluate(twice)
        settle(page)
        correct(page, at(1.35, 0.6), "Make leaf")
        correct(page, at(1.2, 0.6), "Move root…", at(1.2, 0.1))
        press(page, "Plants (2)")
        correct(page, at(0, 0.2), "Merge with…", at(1.2, 0.5))
        totals = figures(page, "#summary")
    assert Path(f"out/{NAME}.json").read_bytes() == automatic
    with viewing() as url:
        page.goto(url)
        expect(page.locator(".unsaved")).to_have_count(1)
        enter(page, url, NAME)
        assert figures(page, "#summary") == totals
        page.keyboard.press("Control+s")
        settle(page)
        expect(page.locator("#saved")).to_have_text("7 edits, saved")

    plants, points = garden()
    wanted = (
        plants.merge_leaves(1, 2, cloud=points)
        .split_leaf(3, at(0.3, 1.15), at(-0.05, 1.12), cloud=points)
        .attach_branch(3, 0, at(0, 0.8), cloud=points)
        .remove_branch(2, at(-0.15, 0.8), cloud=points)
        .branch_to_leaf(5, cloud=points)
        .move_root(at(1.2, 0.1), cloud=points)
        .merge_objects(0, 1, cloud=points)
    )
    for _ in range(2):
        for suffix in (
            ".summary.csv",
            ".branches.csv",
            ".cylinders.csv",
            ".leaves.csv",
            ".labels.ply",
        ):
            wanted.save(f"wanted{suffix}", skelight.Cloud(points))
            assert Path(f"out/{NAME}{suffix}").read_bytes() == Path(f"wanted{suffix}").read_bytes()
        row = table("out/summary.csv")[0]
        assert (float(row["length"]), row["corrections"]) == (
            wanted.measure().summary[0]["length"],
            "7",
        )
        assert Path(f"out/{NAME}.automatic.json").read_bytes() == automatic
        extract("in --format obj")  # and a rerun keeps it all


def test_scans_are_triaged_by_key_and_a_joint_is_dragged(page, extract):
    extract("in --format csv")
    extract("person.ply --kind human --format glb")
    with viewing() as url:
        page.goto(url)
        assert page.locator("td.scan").all_text_contents() == ["empty", "doubtful", NAME, "person"]
        assert DOUBT in page.locator("td.status").nth(1).text_content()
        for key in ("r", "a"):
            page.keyboard.press(key)
            settle(page)
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text(NAME)
        settle(page)
        page.keyboard.press("r")
        expect(page.locator("h1")).to_have_text("person")
        settle(page)

        puppet, skin = person()[0], "viewer.scene.layers.at(-1)"
        weights = page.evaluate(f"[...{skin}.colours['skin weights']]")
        press(page, "Front")
        page.mouse.move(*pixel_of(page, puppet.nodes[5]))
        page.mouse.down()
        page.mouse.move(*pixel_of(page, puppet.nodes[5] - [0.1, 0, 0]), steps=2)
        page.mouse.up()
        expect(page.locator("#details")).to_contain_text("100 %")
        assert page.evaluate(f"[...{skin}.colours['skin weights']]") != weights
        press(page, "Play")
        page.wait_for_function(f"() => {skin}.opacity === 1")
        press(page, "Stop")
        page.keyboard.press("a")
        page.wait_for_url(url)
    marks = {row["file"].lstrip("'"): row["review"] for row in table("out/summary.csv")}
    assert marks == {
        "empty": "rejected",
        "doubtful": "accepted",
        NAME: "rejected",
        "person": "accepted",
    }
    (edit,) = json.loads(Path("out/person.review.json").read_text())["edits"]
    assert edit["position"] == approx(puppet.nodes[5] - [0.1, 0, 0], abs=0.01)
    cloud = skelight.read("person.ply")
    wanted = puppet.move_joint("ElbowLeft", edit["position"], cloud=cloud)
    wanted.save("wanted.glb", cloud)
    assert Path("out/person.glb").read_bytes() == Path("wanted.glb").read_bytes()
    assert np.array_equal(skelight.Skeleton.load("out/person.json").nodes, wanted.nodes)
