import os
import shutil

import numpy as np
import pytest
import torch
from skelight.datamodules import ITOP, Folder, GeneratedSolids, ModelNet40, ShapeNet, SoybeanMVS

from skelight import SkelightError
from tests.support import miniatures
from tests.support.known import box

SPLITS = ("train", "val", "test")


def original(shape, rows=None):
    return shape.frame.centre + shape.frame.scale * (shape.points if rows is None else rows).astype(
        float
    )


def ids(data, split):
    return {shape.id for shape in data.shapes(split)}


@pytest.mark.parametrize(
    "edition", ["point2skeleton", "core", "core_v2", "part", "part_with_normals"]
)
def test_shapenet_editions(tmp_path, edition):
    getattr(miniatures, edition)(tmp_path)
    data = ShapeNet(str(tmp_path), points=400)
    assert ids(data, "test") == set(miniatures.SPLITS["test"])
    assert ids(data, "val") and sorted(n for s in SPLITS for n in ids(data, s)) == miniatures.MODELS
    assert [shape.category for shape in data.shapes("test")] == ["airplane", "chair", "lamp"]
    for shape in data.shapes("test"):
        assert len(np.unique(shape.points, axis=0)) == len(shape.points) > 280
        np.testing.assert_allclose(
            np.abs(original(shape) / miniatures.HALF_SIZES).max(1), 1, atol=1e-3
        )
        if edition.startswith("part"):
            np.testing.assert_array_equal(shape.labels, 1 + (original(shape)[:, 0] > 0))


@pytest.mark.parametrize("reduced", [False, True])
@pytest.mark.parametrize("leaves", [False, True])
def test_soybean_is_split_by_variety_and_stands_on_y(tmp_path, reduced, leaves):
    miniatures.soybean(tmp_path, reduced, up="zy"[leaves == reduced])
    data = SoybeanMVS(str(tmp_path), leaves)
    assert [{name[9:] for name in ids(data, s)} for s in SPLITS] == [{"DN251"}, {"DN253"}, {"HN51"}]
    (shape,) = data.shapes("test")
    np.testing.assert_array_equal(shape.labels, original(shape)[:, 0] > 10)
    assert len(shape.points) == pytest.approx(800 if leaves else 400, abs=20)
    assert np.ptp(original(shape)[shape.labels == 0], axis=0) == pytest.approx([6, 206, 6], abs=3)


@pytest.mark.parametrize(
    ("view", "centre"), [("side", [0.1, -0.55, -2.8]), ("top", [0.1, -2.2, 0])]
)
def test_itop_keeps_only_the_person_upright(tmp_path, view, centre):
    miniatures.itop(tmp_path)
    data = ITOP(str(tmp_path), view)
    assert ids(data, "test") == {"00_00000", "00_00002"}
    assert [len({name[:2] for name in ids(data, split)}) for split in SPLITS] == [1, 1, 1]
    shape = data.shapes("test")[0]
    np.testing.assert_allclose(np.linalg.norm(original(shape) - centre, axis=1), 0.4, atol=0.005)
    np.testing.assert_allclose(original(shape, shape.joints), [centre] * 15, atol=0.005)
    assert len(shape.points) == 2000 and set(shape.labels) == {8}


def test_a_folder_with_labels_and_a_spreadsheets_split_file(tmp_path):
    miniatures.folder(tmp_path)
    points = np.vstack([[np.nan] * 3, box([1, 1, 1], 99)])
    np.save(tmp_path / "cube.npy", points)
    np.savetxt(tmp_path / "cube.labels", points[:, 0] > 0, "%d")
    listing = "\ufeffSplit;File\r\nTest;cube.npy\r\n;\r\n"
    listing += "train;thin\\scan0.xyz\r\nval; thick/scan4.xyz\r\n"
    (tmp_path / "splits.csv").write_bytes(listing.encode())
    data = Folder(str(tmp_path))
    assert [ids(data, s) for s in SPLITS] == [{"thin/scan0.xyz"}, {"thick/scan4.xyz"}, {"cube.npy"}]
    (cube,) = data.shapes("test")
    np.testing.assert_array_equal(cube.labels, original(cube)[:, 0] > 0)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("gone.xyz,train", "gone.xyz"),
        ("thin/scan0.xyz,train\nthin/scan0.xyz,test", "twice"),
        ("thin/scan0.xyz,dev", "'dev'"),
    ],
)
def test_a_wrong_split_file_is_refused(tmp_path, rows, cause):
    miniatures.folder(tmp_path)
    (tmp_path / "splits.csv").write_text(f"file,split\n{rows}")
    with pytest.raises(SkelightError, match=f"splits.csv: .*{cause}"):
        Folder(str(tmp_path)).prepare_data()


def test_shapenet_core_skips_and_names_its_empty_shapes(tmp_path):
    miniatures.core_v2(root := tmp_path / "ShapeNetCore.v2")
    no_mesh, no_vertices, whole = miniatures.SPLITS["test"]
    shutil.rmtree(root / no_mesh / "models")
    (root / no_vertices / "models/model_normalized.obj").write_text("mtllib a.mtl\nvt 0 0\n")
    with pytest.warns(UserWarning, match=f"2 of the 3 test .*: {no_mesh}, {no_vertices}$"):
        assert ids(ShapeNet(str(tmp_path), points=100), "test") == {whole}


@pytest.mark.parametrize("root", ["", "ModelNet40", "modelnet40"])
def test_modelnet_is_found_where_its_archive_unpacks(tmp_path, root):
    for name in ("train/bed_0001", "train/bed_0002", "test/bed_0003"):
        miniatures.write(tmp_path / f"ModelNet40/bed/{name}.off", "")
    miniatures.write(tmp_path / "__MACOSX/ModelNet40/bed/test/._bed_0003.off", "")
    assert [item.id for item in ModelNet40(str(tmp_path / root)).find()["test"]] == ["bed_0003"]


def test_the_split_has_its_own_seed(tmp_path):
    miniatures.folder(tmp_path, 20)
    tests = [ids(Folder(str(tmp_path), **s), "test") for s in ({}, {"seed": 5}, {"split_seed": 5})]
    assert len(tests[0]) == 2 and tests[0] == tests[1] != tests[2]


@pytest.mark.parametrize("kind", [ShapeNet, SoybeanMVS, ITOP, Folder])
def test_a_missing_data_set_says_what_where_and_how(tmp_path, kind):
    with pytest.raises(
        SkelightError, match=rf"(?s)Looked in: +{tmp_path}.*Looked for: .*To get it: "
    ):
        kind(str(tmp_path / "nothing")).prepare_data()


@pytest.mark.parametrize(
    ("kind", "make", "pattern"),
    [
        (ShapeNet, miniatures.point2skeleton, "*.ply"),
        (ShapeNet, miniatures.part, "*.seg"),
        (SoybeanMVS, miniatures.soybean, "stem_1.txt"),
        (ITOP, miniatures.itop, "*side_test_depth_map.h5"),
        (Folder, miniatures.folder, "*.xyz"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, kind, make, pattern):
    make(tmp_path)
    victim = sorted(tmp_path.rglob(pattern))[0]
    data = victim.read_bytes()
    victim.write_bytes(data[: data.index(b"\n", len(data) // 2) + 4])
    with pytest.raises(SkelightError, match=victim.name):
        kind(str(tmp_path)).prepare_data()


def test_the_cache_follows_files_and_settings(tmp_path, monkeypatch):
    miniatures.folder(tmp_path, 1)
    scan, loads, load = tmp_path / "thin/scan0.xyz", [], Folder.load
    monkeypatch.setattr(Folder, "load", lambda self, item: loads.append(item) or load(self, item))

    def shape(**settings):
        return Folder(str(tmp_path), **settings).shapes("predict")[0]

    first = shape()
    assert np.array_equal(first.points, shape(batch_size=1).points) and len(loads) == 1
    assert len(shape(points=100).points) == 100
    before = scan.stat()
    scan.write_text(scan.read_text().replace("500", "700"))
    os.utime(scan, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert shape().frame.centre[0] != first.frame.centre[0]


def test_training_samples_depend_on_seed_and_epoch_alone():
    def epoch(number, **settings):
        loader = GeneratedSolids(
            train=6, points=64, families=["rod"], augment=True, **settings
        ).train_dataloader()
        loader.sampler.set_epoch(number)
        torch.manual_seed(len(settings))
        return torch.cat([batch.balls.flatten() for batch in loader])

    assert torch.equal(epoch(1), epoch(1, num_workers=1))
    assert not torch.equal(epoch(1), epoch(2)) and not torch.equal(epoch(1), epoch(1, seed=1))


def test_turning_keeps_each_point_on_its_ball():
    batch = next(iter(GeneratedSolids(train=4, families=["rod"], augment=True).train_dataloader()))
    gaps = (batch.points - batch.balls[..., :3]).norm(dim=-1) - batch.balls[..., 3]
    assert gaps.abs().median() < 0.005


@pytest.mark.parametrize("turn", ["heading", "any"])
def test_a_shape_that_is_turned_for_scoring_takes_its_truth_along(turn):
    plain, moved = (
        GeneratedSolids(test=1, points=256, families=["rod"], turn=way).shapes("test")[0]
        for way in (None, turn)
    )
    gaps = np.linalg.norm(moved.points - moved.balls[:, :3], axis=1)
    assert np.median(np.abs(gaps - moved.balls[:, 3])) < 0.01
    before, after = (s.frame.scale * (s.axis[:, :3] - s.axis[0, :3]) for s in (plain, moved))
    np.testing.assert_allclose(*np.linalg.norm([before, after], axis=2), atol=1e-5)
    assert np.allclose(before[:, 1], after[:, 1], atol=1e-5) == (turn == "heading")
    assert not np.allclose(before, after, atol=0.01)
