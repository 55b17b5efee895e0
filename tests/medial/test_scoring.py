"""Other methods' skeletons, the scale of the paper's tables, and what a result says of itself."""

import json

import numpy as np
import pytest
import torch
from skelight.callbacks import ChamferDistance, F1Score
from skelight.lightning_modules import SavedSkeletons

import skelight
from skelight import Skeleton
from skelight.batch import Batch, Shape
from skelight.errors import SkelightError
from skelight.geometry.frame import Frame
from skelight.medial.model import MedialModel
from skelight.medial.self_training import BallBatchPreparer
from skelight.weights import load_weights
from tests.support.known import capsule, torus

# A box of 3 by 4 by 12 has a diagonal of 13.
CORNERS = np.array([[0, 0, 0], [3, 4, 12.0]]) + 100


def answer(path, name="chairs/a"):
    frame = Frame.around(CORNERS)
    shape = Shape(name, "chair", frame.normalise(CORNERS).astype(np.float32), frame)
    return SavedSkeletons(str(path)).answer(Batch.of([shape]), scored=True)


@pytest.mark.parametrize("as_folder", [False, True])
def test_saved_skeletons_are_scored_in_both_frames(tmp_path, as_folder):
    nodes = CORNERS + [[0.5, 0, 0], [0, 1, 0]]
    np.savez(tmp_path / "saved.npz", ids=["chairs/a"], nodes=[nodes], radii=[[3, 6]])
    (tmp_path / "chairs").mkdir()
    Skeleton(nodes, [3, 6]).save(tmp_path / "chairs/a.json")
    prediction = answer(tmp_path if as_folder else tmp_path / "saved.npz")
    scores = ChamferDistance().score(prediction) | F1Score().score(prediction)
    assert prediction.skeleton.radii.tolist() == [0.5, 1]
    assert (scores["chamfer"], scores["chamfer_diagonal"]) == pytest.approx((1.5 / 6, 1.5 / 13))
    assert (scores["f1"], scores["f1_diagonal"]) == (0, 0.5)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"ids": ["b"], "nodes": [CORNERS]}, "no skeleton for the shape chairs/a"),
        ({"ids": ["a", "a"], "nodes": [CORNERS] * 2}, "twice"),
        ({"ids": ["a"], "nodes": CORNERS}, "need nodes"),
        ({"ids": ["a"], "nodes": [CORNERS * np.nan]}, "finite"),
        ({"nodes": [CORNERS]}, "archive of ids"),
    ],
)
def test_a_bad_archive_is_refused(tmp_path, arrays, cause):
    np.savez(tmp_path / "saved.npz", **arrays)
    with pytest.raises(SkelightError, match=cause):
        answer(tmp_path / "saved.npz")


def test_a_skeleton_that_misses_much_of_its_cloud_says_so():
    points = torus(0.7, 0.05, seed=0)[0]
    assert skelight.extract(points, "medial").warnings == []
    assert "misses" in skelight.extract(points, "medial", nodes=4).warnings[0]


def test_the_settings_come_back_from_a_record():
    arguments = json.loads(json.dumps(load_weights("medial").model.arguments))
    arguments["steps"]["fit"]["wall_weight"] = arguments["steps"]["mesh"]["sag"] = 0.5
    steps = MedialModel.from_arguments(arguments).steps
    assert (steps.fit.wall_weight, steps.mesh.sag) == (0.5, 0.5)


def test_the_loader_labels_a_cloud_with_a_teacher_that_follows_the_model():
    model, (points, centres) = load_weights("medial").model, capsule(0.25, 0.7)
    preparer = BallBatchPreparer(model)
    labels = preparer(Batch((), torch.from_numpy(points).float()[None]), None)
    assert np.abs(labels["balls"][0, :, :3].numpy() - centres).mean() < 0.005
    assert labels["on_surface"].all()
    model.points.head.confidence.bias.data.fill_(7)
    preparer.update(model)
    assert preparer.teacher.points.head.confidence.bias == 7
