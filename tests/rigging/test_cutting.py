"""Scans that fuse limbs together, or stand in a scene."""

from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial import KDTree

import skelight
from skelight.synthetic.people.mannequin import mannequin, write_person, write_walk
from skelight.synthetic.people.remeshing import fused
from tests.rigging.players import Player


def edge_lengths(vertices, faces):
    return np.linalg.norm(vertices[faces] - vertices[np.roll(faces, 1, axis=1)], axis=2)


def test_remeshing_fuses_two_balls_that_touch():
    balls = [trimesh.creation.icosphere(3, 0.2).apply_translation([x, 0, 0]) for x in (0, 0.39)]
    both = balls[0] + balls[1]
    mesh = trimesh.Trimesh(*fused(both.vertices, both.faces, 0.015))
    assert mesh.is_watertight and mesh.euler_number == 2
    np.testing.assert_allclose(mesh.volume, both.volume, rtol=0.08)


def test_fused_arms_are_cut_free_and_closed_and_keep_their_colours(cli):
    vertices, faces = mannequin()
    colours = np.random.default_rng(0).integers(0, 255, (len(vertices), 4), np.uint8)
    trimesh.Trimesh(vertices, faces, vertex_colors=colours, process=False).export("person.ply")
    write_walk(Path("walk.bvh"))
    cli("extract person.ply --kind human --format glb --motion walk.bvh")
    player = Player("skeletons/person.glb")
    scan, cut = player.play("scan")[0], player.faces
    assert len(cut) > len(faces) and np.ptp(player.vertices[:, 0]) > 1.5
    shift = (scan[cut[: len(faces)]] - vertices[faces]).reshape(-1, 3)
    assert np.ptp(shift, axis=0).max() < 1e-4
    written = player.glb.array(player.part["attributes"]["COLOR_0"])
    np.testing.assert_array_equal(written[cut[: len(faces)]], colours[faces])
    for pose in (player.vertices, *(player.play("walk", frame)[0] for frame in (0, 8, 24))):
        is_stretched = (edge_lengths(pose, cut) > 3 * edge_lengths(scan, cut)).any(axis=1)
        assert is_stretched.mean() < 0.0005
    welded = trimesh.Trimesh(player.vertices, cut)
    assert (np.unique(welded.edges_sorted, axis=0, return_counts=True)[1] > 1).all()


def test_a_floor_stays_out_of_the_rig(cli):
    write_person(Path("person.obj"))
    cli("extract person.obj --kind human --format glb")
    scan, body = Player("skeletons/person.glb").play("scan")[0], mannequin()[0]
    shift = body.max(axis=0) - scan.max(axis=0)
    assert KDTree(body).query(scan + shift)[0].max() < 1e-3
    assert np.mean(KDTree(scan + shift).query(body)[0] < 1e-3) > 0.97


def test_each_of_two_people_gets_a_skin_and_a_bvh(tmp_path):
    mesh = trimesh.Trimesh(*mannequin(0.02))
    pair = mesh + mesh.copy().apply_scale(0.8).apply_translation([0.7, 0, 0])
    cloud = skelight.Cloud(pair.vertices, pair.faces)
    rig = skelight.extract(cloud, "human").rig()
    rig.save(tmp_path / "pair.glb", cloud)
    rig.save(tmp_path / "pair.bvh")
    first, second = (Player(tmp_path / "pair.glb", n).play("scan")[0] for n in (0, 1))
    sizes = np.ptp(second, axis=0) / np.ptp(first, axis=0)
    np.testing.assert_allclose(sizes, 0.8, atol=0.01)
    np.testing.assert_allclose(second[:, 0].mean() - first[:, 0].mean(), 0.7, atol=0.02)
    assert (tmp_path / "pair.bvh").exists() and (tmp_path / "pair.person2.bvh").exists()
