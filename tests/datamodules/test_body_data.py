"""The data sets of bodies, on miniatures in their official layouts."""

import os
import pickle
import shutil

import h5py
import numpy as np
import pytest

import skelight
from skelight import SkelightError, datamodules
from skelight.bodies import armature, parts
from skelight.bodies import joints as tree
from skelight.bodies.smpl import BodyModel, find_model
from tests.support import puppets

SPLITS = ("train", "val", "test")
NOT_HEAD = np.arange(20) != tree.HEAD


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    puppets.mix(folder := tmp_path_factory.mktemp("bodies"))
    return folder


def opened(name, root, **options):
    folder = root if name == "BodyMix" else root / name.lower()
    return getattr(datamodules, name)(
        root=str(folder), models=str(root / "body_models"), points=1024, **options
    )


def subjects(data, split):
    return {shape.id.split("/")[0] for shape in data.shapes(split)}


@pytest.mark.parametrize(
    ("file", "joints"),
    [
        ("basicmodel_m_lbs_10_207_0_v1.1.0.pkl", 24),
        ("smplh/female/model.npz", 52),
        ("smplx/SMPLX_NEUTRAL.npz", 55),
    ],
)
def test_a_body_model_poses_like_the_papers_equations(root, file, joints):
    model, rng = BodyModel(root / "body_models" / file), np.random.default_rng(0)
    betas, pose = rng.normal(size=16), rng.normal(0, 0.5, 3 * joints)
    vertices, ours = model.posed(betas, pose)
    true_vertices, true_joints = puppets.slowly_posed(puppets.model(joints), betas, pose)
    np.testing.assert_allclose(vertices, true_vertices, atol=1e-9)
    np.testing.assert_allclose(
        ours[tree.LIMB_JOINTS], true_joints[puppets.KINECT][tree.LIMB_JOINTS]
    )
    np.testing.assert_allclose(
        model.joints_of(model.template)[NOT_HEAD], puppets.JOINTS[puppets.KINECT][NOT_HEAD]
    )
    assert set(model.parts) == set(range(37))


def test_a_pickle_cannot_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "model.pkl").write_bytes(pickle.dumps({"v_template": Trap()}))
    with pytest.raises(SkelightError, match="no body model needs"):
        BodyModel(tmp_path / "model.pkl")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(("name", "count"), [("DFaust", 8), ("CMU", 8), ("DanceDB", 4), ("EHF", 3)])
def test_bodies_stand_on_y_in_metres_with_parts_at_their_joints(root, name, count):
    data = opened(name, root)
    shapes = [shape for split in SPLITS for shape in data.shapes(split)]
    assert len({shape.id for shape in shapes}) == count
    groups = [subjects(data, split) for split in SPLITS]
    assert groups[2] and sum(map(len, groups)) == len(set().union(*groups))
    for shape in shapes:
        rise = (
            shape.joints[tree.HEAD] - shape.joints[tree.ANKLES].mean(axis=0)
        ) * shape.frame.scale
        assert 1.1 < rise[1] < 1.8
        for knee in tree.KNEES:
            gap = shape.points[shape.parts == knee].mean(axis=0) - shape.joints[knee]
            assert np.linalg.norm(gap) * shape.frame.scale < 0.04


def test_dfaust_also_comes_as_amass(root):
    data = datamodules.DFaust(root=str(root / "cmu"), models=str(root / "body_models"), points=256)
    assert sum(len(data.shapes(split)) for split in SPLITS) == 8


def test_the_mix_keeps_dancedb_unseen_and_only_the_paper_splits_by_frame(root):
    ours, papers = (
        opened("BodyMix", root, kids_labels=None, split_by=by, test_share=0.3)
        for by in ("subject", "frame")
    )
    for data in (ours, papers):
        seen = {shape.category for split in SPLITS[:2] for shape in data.shapes(split)}
        assert (
            "dancedb" not in seen
            and [s.category for s in data.shapes("test")].count("dancedb") == 4
        )
    assert not subjects(ours, "train") & subjects(ours, "test")
    assert subjects(papers, "train") & subjects(papers, "test")


def test_model_labelled_kids_train_but_never_test(root, tmp_path):
    data = opened("Kids", root)
    assert all(shape.parts is None for shape in data.shapes("test"))
    for shape in data.shapes("train"):
        assert (
            np.mean(shape.parts[shape.points[:, 1] > shape.points[:, 1].max() - 0.1] == tree.HEAD)
            > 0.9
        )
    heights = skelight.read(root / "kids/0001.null.0.off").points[:, 2]
    np.savetxt(labels := tmp_path / "parts.txt", np.where(heights > 90, tree.HEAD, 0), "%d")
    shape = opened("Kids", root, labels=str(labels)).shapes("test")[0]
    assert shape.points[shape.parts == tree.HEAD, 1].min() > 0.5
    np.savetxt(labels, np.full(len(heights), parts.PARTS), "%d")
    with pytest.raises(SkelightError, match="from 0 to 36"):
        opened("Kids", root, labels=str(labels)).shapes("test")


@pytest.mark.parametrize(
    "name", ["DFaust", "CMU", "DanceDB", "EHF", "Kids", "RiggedCharacters", "UTDMHAD"]
)
def test_a_missing_data_set_says_how_to_get_it(tmp_path, name):
    with pytest.raises(SkelightError, match="To get it"):
        getattr(datamodules, name)(root=str(tmp_path / "nothing")).find()


def test_a_missing_body_model_is_named(root):
    with pytest.raises(SkelightError, match=r"female or neutral SMPL\+H(.|\n)*--data.models"):
        datamodules.CMU(root=str(root / "cmu"), models=str(root / "body_models/smplx")).find()


def test_a_body_model_is_found_beside_amass_soft_tissue_models(root, tmp_path):
    shutil.copytree(root / "body_models/smplh", tmp_path / "smplh")
    (tmp_path / "dmpls/female").mkdir(parents=True)
    np.savez(tmp_path / "dmpls/female/model.npz", eigvec=np.zeros((6890, 3, 8)))
    assert find_model(tmp_path, "female", joints=52) == tmp_path / "smplh/female/model.npz"
    with pytest.raises(SkelightError, match="head bun removed"):
        find_model(tmp_path, "female", joints=55)


@pytest.mark.parametrize("seed", range(4))
def test_one_persons_folders_stay_on_one_side(seed):
    people = [
        ["18_19_Justin", "20_21_Justin1", "22_23_justin"],
        ["18_19_rory", "20_21_rory1", "22_23_Rory"],
        ["20120731_StefanosTheodorou", "20130216_StefanosTheodorou"],
        ["Male1General_c3d", "Male1Running_c3d"],
        *[["Female1General_c3d"], ["Male2General_c3d"], ["01"], ["02"], ["rub001"], ["rub002"]],
    ]
    items = [datamodules.Item(f"{folder}/clip-0", "cmu") for own in people for folder in own]
    found = datamodules.CMU(val_share=0.3, test_share=0.3, split_seed=seed).split(items)
    side = {item.id.split("/")[0]: split for split in SPLITS for item in found[split]}
    sides = [{side[folder] for folder in own} for own in people]
    assert [sides.count({split}) for split in SPLITS] == [4, 3, 3]


def test_itops_neck_is_no_truth_for_the_shoulder_centre():
    true = puppets.JOINTS[puppets.KINECT]
    itop = true[[3, 2, 8, 4, 9, 5, 10, 6, 1, 16, 12, 17, 13, 18, 14]]
    itop[1] = true[tree.SHOULDERS].mean(axis=0)
    ours = tree.as_kinect(itop)
    known = np.isfinite(ours[:, 0])
    assert known.sum() == 14 and np.array_equal(ours[known], true[known])
    guess = tree.completed(ours)[tree.SHOULDER_CENTER]
    assert guess == pytest.approx(true[tree.SHOULDER_CENTER], abs=0.04)


def test_facing_forward_and_copies(root):
    data = opened("CMU", root, face_forward=True, augment=True, copies=5, split_by="frame")
    shapes, plain = data.training_set(), data.shapes("train")
    assert len(shapes) == 5 * len(plain)
    for index in range(len(shapes)):
        shape, source = shapes[0, index], plain[index % len(plain)]
        assert tree.body_axes(source.joints)[2, 0] == pytest.approx(0, abs=1e-5)
        before, after = (np.column_stack([s.points, np.ones(1024)]) for s in (source, shape))
        matrix = np.linalg.lstsq(before, after)[0]
        assert 0 < np.abs(before @ matrix - after).max() < 0.006 and np.linalg.det(matrix) > 0.7
        np.testing.assert_allclose(
            source.joints @ matrix[:3, :3] + matrix[3, :3], shape.joints, atol=0.003
        )


def test_a_kinect_joint_far_from_the_cloud_is_unknown(tmp_path):
    depth, joints = np.zeros((2, 240, 320), np.uint16), np.tile([0.1, 0.2, 2.05], (2, 20, 1))
    depth[:, 60:120, 160:200], joints[:, 7, 2] = 2000, 2.2
    with h5py.File(tmp_path / "frames.h5", "w") as file:
        file.update(depth=depth, joints=joints, id=[b"a1_s1_t1_0", b"a1_s2_t1_0"])
    frames = {"root": str(tmp_path / "frames.h5")}
    assert np.isfinite(datamodules.UTDMHAD(**frames).shapes("test")[0].joints).all()
    (shape,) = datamodules.UTDMHAD(**frames, on_body_only=True).shapes("test")
    assert shape.category == "s2" and np.flatnonzero(np.isnan(shape.joints[:, 0])).tolist() == [7]


def test_generated_bodies_hold_out_subjects_and_repeat(body_bank, tmp_path):
    puppets.cmu(tmp_path)
    (tmp_path / "05/05_01.amc").write_text(
        (tmp_path / "05/05_01.amc").read_text().replace("rtibia 0", "rtibia 120")
    )
    data = datamodules.GeneratedBodies(motions=str(tmp_path), train=4, val=2, test=2)

    def right_knee_is_bent(shape):
        hip, knee, ankle = shape.joints[tree.LIMBS[4, :3]]
        return (knee - hip) @ (ankle - knee) < 0

    assert all(map(right_knee_is_bent, data.shapes("test")))
    assert not any(map(right_knee_is_bent, data.shapes("val")))
    fresh = data.training_set()
    assert len(fresh.captured) == 2 and np.allclose(
        fresh.captured[:, armature.LEGS[1, 1]], np.eye(3)
    )
    np.testing.assert_array_equal(fresh[1, 2].points, fresh[1, 2].points)
    assert not np.array_equal(fresh[1, 2].points, fresh[2, 2].points)
