"""`Folder` honours a given split, and never puts one shape on two sides of its own."""

import pytest
from skelight.datamodules import Folder

from tests.support.miniatures import write

SPLITS = ("train", "val", "test")


def found(root, names, content=str, **options):
    for name in names:
        write(root / name, content(name))
    return Folder(str(root), **options).find()


@pytest.mark.parametrize(
    "paths",
    [
        ("{kind}/{n}.obj", "{kind}/{n}.stl"),
        ("{kind}/meshes/{n}.obj", "{kind}/clouds/{n}.ply"),
        ("obj/{kind}/{n}.obj", "stl/{kind}/{n}.STL"),
        ("{kind}/{n}/model.obj", "{kind}/{n}/model.stl"),
    ],
)
def test_the_formats_of_one_shape_stay_together(tmp_path, paths):
    shapes = {p.format(kind=k, n=n): (k, n) for p in paths for k in "ab" for n in range(10)}
    splits = found(tmp_path, shapes)
    assert [len(splits[split]) for split in SPLITS] == [32, 4, 4]
    assert [len({shapes[item.id] for item in splits[split]}) for split in SPLITS] == [16, 2, 2]


def test_copies_under_other_names_stay_together(tmp_path):
    names = [name for n in range(10, 30) for name in (f"{n}.xyz", f"old/{n} copy.xyz")]
    splits = found(tmp_path, names, lambda name: name.removeprefix("old/")[:2])
    contents = [{item.files[0].read_text() for item in splits[split]} for split in SPLITS]
    assert list(map(len, contents)) == [16, 2, 2]


@pytest.mark.parametrize("path", ["{kind}/{split}/{n}.off", "{split}/{kind}/{n}.off"])
@pytest.mark.parametrize("given", [("train", "test"), ("Training", "valid", "Test")])
def test_folders_give_the_split_and_are_no_classes(tmp_path, path, given):
    truth = {
        path.format(kind=kind, split=split, n=n): (kind, split)
        for kind in ("car", "train")
        for split in given
        for n in range(5)
    }
    splits = found(tmp_path, truth)
    assert all(item.category == truth[item.id][0] for item in splits["predict"])
    sources = [{truth[item.id][1] for item in splits[split]} for split in SPLITS]
    assert sources == [{given[0]}, {given[-2]}, {given[-1]}]
    assert len(splits["test"]) == 10 and sum(len(splits[split]) for split in SPLITS) == len(truth)


@pytest.mark.parametrize("path", ["{kind}/{n}.off", "train/{kind}/{n}.off"])
def test_a_folder_named_train_is_no_split_by_itself(tmp_path, path):
    splits = found(tmp_path, [path.format(kind=k, n=n) for k in ("car", "train") for n in range(5)])
    assert {item.category for item in splits["predict"]} == {"car", "train"}
    assert [len(splits[split]) for split in SPLITS] == [8, 1, 1]


def test_files_outside_the_given_split_are_only_predicted(tmp_path):
    with pytest.warns(UserWarning, match=r"only predict uses them: new/c\.ply"):
        splits = found(tmp_path, ["train/a.ply", "test/b.ply", "new/c.ply"])
    assert [len(items) for items in splits.values()] == [1, 0, 1, 3]


def test_a_leak_in_a_given_split_is_named(tmp_path):
    write(tmp_path / "splits.csv", "file,split\na.obj,train\na.stl,test\nb.obj,val")
    with pytest.warns(UserWarning, match=r"twin .*: a\.stl$"):
        splits = found(tmp_path, ["a.obj", "a.stl", "b.obj"])
    assert [[item.id for item in splits[s]] for s in SPLITS] == [["a.obj"], ["b.obj"], ["a.stl"]]
