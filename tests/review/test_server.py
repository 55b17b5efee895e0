"""What the app's server refuses, and what it keeps when something is amiss."""

import asyncio
import json
from dataclasses import asdict, replace
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

from skelight.core.cloud import Cloud
from skelight.errors import SkelightError
from skelight.review.server import serving
from skelight.review.session import Session
from skelight.review.skins import Skins
from tests.support.garden import person
from tests.support.known import table

REMOVAL = {"edit": "remove_branch", "branch": 1}


@pytest.fixture
def session(extract):
    extract("in/doubtful.npy --format csv")
    return Session(Path("out"))


def edit(session, wanted):
    (key,) = session.order()
    return header(session.correct(key, {"edit": wanted, "revision": session.opened(key).revision}))


def header(packed):
    return json.loads(packed[4 : 4 + int.from_bytes(packed[:4], "little")])


def test_only_its_own_pages_are_answered_and_no_file_is_served(session):
    def ask(url, path, body=None, **headers):
        connection = HTTPConnection(url.netloc)
        connection.request("POST" if body else "GET", path, body, headers)
        with connection.getresponse() as response:
            connection.close()
            return response.status

    def visit(url):
        (key,) = session.order()
        mark, own = (f"{url.path}mark?key={key}", '{"mark": "rejected"}'), f"http://{url.netloc}"
        assert url.hostname == "127.0.0.1"
        assert ask(url, url.path) == ask(url, url.path, Host="localhost:9000") == 200
        assert ask(url, "/") == ask(url, "/guess/order") == 403
        assert ask(url, url.path, Host=f"rebound.example:{url.port}") == 403
        assert ask(url, url.path, Origin="http://other.example") == 403
        for origin in ({}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}):
            assert ask(url, *mark, **origin) == 403
        assert ask(url, mark[0]) == 405 and not Path("out/doubtful.review.json").exists()
        for path in ("summary.csv", "static/../server.py", "static/%2e%2e/../in/empty.xyz"):
            assert ask(url, url.path + path) == 404
        assert ask(url, f"{url.path}thumbnail?key=../../in/empty.xyz") == 400
        for body in ("[1]", "{", '{"mark": "<b>"}'):
            assert ask(url, mark[0], body, Origin=own) == 400
        assert ask(url, *mark, Origin=own) == 200
        Path(f"out/.skelight/{key}.png").symlink_to(Path("in/empty.xyz").absolute())
        assert ask(url, f"{url.path}thumbnail?key={key}") == 400

    async def serve():
        async with serving(session) as url:
            await asyncio.to_thread(visit, urlsplit(url))

    asyncio.run(serve())


def test_undo_goes_back_past_a_save_and_a_page_that_is_behind_is_refused(session):
    (key,) = session.order()
    session.mark(key, None)
    automatic, behind = table("out/summary.csv"), session.opened(key).revision
    edit(session, REMOVAL)
    with pytest.raises(SkelightError, match="another window"):
        session.correct(key, {"edit": REMOVAL, "revision": behind})
    session.mark(key, "accepted")
    assert table("out/summary.csv")[0]["branches"] == "2"
    session = Session(Path("out"))
    assert not edit(session, "undo")["status"]["isSaved"]
    assert edit(session, "redo")["status"]["isSaved"]
    edit(session, "undo")
    session.save(key, force=False)
    session.mark(key, None)
    assert table("out/summary.csv") == automatic
    assert edit(session, REMOVAL)["status"]["edits"] == [REMOVAL]


def test_a_table_with_notes_is_not_replaced_unasked(session):
    (key,) = session.order()
    Path("out/doubtful.branches.csv").write_text("my notes")
    assert edit(session, REMOVAL)["status"]["changedByHand"] == ["doubtful.branches.csv"]
    with pytest.raises(SkelightError, match="was edited"):
        session.save(key, force=False)
    session.save(key, force=True)
    assert len(table("out/doubtful.branches.csv")) == 4
    assert "my notes" in [file.read_text() for file in Path("out/.skelight").rglob("*.csv")]


def test_a_result_whose_scan_is_gone_can_be_seen_and_marked_and_keeps_its_edits(session):
    (key,) = session.order()
    edit(session, REMOVAL)
    Path("in").rename("away")
    session = Session(Path("out"))
    scene = header(session.opened(key).packed_scene())
    assert not scene["correctable"] and "was not found" in scene["summary"]
    with pytest.raises(SkelightError, match="without its scan"):
        edit(session, "undo")
    session.mark(key, "rejected")
    Path("away").rename("in")
    assert edit(session, REMOVAL)["status"]["edits"] == [REMOVAL, REMOVAL]


def test_a_scene_of_tiles_is_corrected_without_its_points(session):
    (key,), (entry,) = session.order(), session.folder.entries()
    record = asdict(replace(entry, source="../in", recipe={"options": {"tiles": True}}))
    session.folder.ledger.write(key, record)
    assert "estimates" in edit(session, REMOVAL)["summary"]
    session.save(key, force=False)
    assert len(table("out/doubtful.branches.csv")) == 4


def test_a_folder_without_results_is_refused_and_left_untouched(cli):
    with pytest.raises(SystemExit, match="not a folder that"):
        cli("view .")
    assert list(Path().iterdir()) == []


def test_a_skin_is_posed_where_and_as_it_was_scanned():
    puppet, vertices, faces = person()
    puppet = puppet.move_joint("WristLeft", [0.69, 1.35, 0.03])
    turn = Rotation.from_euler("yx", [70, 90], degrees=True).as_matrix()  # Z is then up
    puppet.nodes, vertices = (100 * p @ turn.T + 500 for p in (puppet.nodes, vertices))
    puppet.radii, puppet.unit = 100 * puppet.radii, "cm"
    puppet.body.rotations, puppet.body.up = turn @ puppet.body.rotations, "z"
    skins = Skins(puppet, Cloud(vertices, faces), {})
    scanned, unposed = (
        np.linalg.norm(skins.posed(skins.clips[0], seconds) - skins.layer.positions, axis=1)
        for seconds in (0, 2)
    )
    assert np.median(scanned) == approx(0, abs=1e-3) and scanned.max() < 3 < unposed.max() < 15
