"""Rigs, read back by a plain glTF player here, and by Blender and Khronos' validator if present."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image
from scipy.spatial import KDTree

import skelight
from skelight.bodies import armature
from skelight.bodies import joints as tree
from skelight.bodies.rotations import from_vectors
from skelight.io.gltf import Glb
from skelight.synthetic.people.person import Person
from tests.rigging.players import Player
from tests.support import puppets
from tests.support.known import logged

BONES = pytest.mark.parametrize("bones", ["mixamo", "kinect"])
LIMB_BONES = {"mixamo": np.r_[7:10, 11:14, 14:17, 18:21], "kinect": tree.LIMB_JOINTS}
VALIDATOR = """require("gltf-validator").validateBytes(require("fs").readFileSync(process.argv[1]))
  .then(({issues}) => console.log(issues.numErrors + issues.numWarnings))"""


@pytest.fixture
def scan(body_bank, tmp_path):
    """A textured adult on one leg with an arm at the side, with Z up; and the truth behind it."""
    person = Person(
        body_bank, int(np.abs(np.ptp(body_bank.vertices[..., 1], axis=1) - 1.7).argmin())
    )
    angles = np.zeros((22, 3))
    angles[[0, 7, 12, 14, 15]] = (0, 2, 0), (0, 0, -1.4), (0, 1.6, 0), (-1.2, 0, 0.1), (1.6, 0, 0)
    posed, straight = (person.posed(from_vectors(a), np.zeros(2)) for a in (angles, 0 * angles))
    rng = np.random.default_rng(0)
    texture = Image.fromarray(rng.integers(0, 255, (16, 16, 3), np.uint8))
    visual = trimesh.visual.TextureVisuals(rng.random((len(posed.vertices), 2)), image=texture)
    z_up = posed.vertices[:, [0, 2, 1]] * [1, -1, 1] + [3, 4, 5]
    trimesh.Trimesh(z_up, posed.faces, visual=visual, process=False).export(tmp_path / "person.obj")
    return posed, straight, visual


def centred(points):
    return points - points.mean(axis=0)


@BONES
def test_the_rig_rests_in_a_t_pose_and_gives_the_scan_back(cli, scan, bones):
    posed, straight, visual = scan
    cli(f"extract person.obj --kind human --format glb --bones {bones}")
    player = Player("skeletons/person.glb")
    rest, matrices = player.play()
    np.testing.assert_allclose(rest, player.vertices, atol=1e-5)
    limbs = matrices[LIMB_BONES[bones]].reshape(4, 3, 4, 4)
    spans = np.diff(limbs[..., :3, 3], axis=1)
    aims = np.array([[1, 0, 0], [-1, 0, 0], [0, -1, 0], [0, -1, 0]])[:, None].repeat(2, axis=1)
    np.testing.assert_allclose(
        spans / np.linalg.norm(spans, axis=2, keepdims=True), aims, atol=1e-4
    )
    np.testing.assert_allclose(limbs[:, :2, :3, 1], aims, atol=1e-5)  # each bone lies along its Y
    assert abs(rest[:, 1].min()) < 0.03
    gaps = np.linalg.norm(centred(rest) - centred(straight.vertices), axis=1)
    assert gaps.mean() < 0.04 and gaps.max() < 0.13
    np.testing.assert_allclose(centred(player.play("scan")[0]), centred(posed.vertices), atol=1e-4)

    (mesh,) = trimesh.load_scene("skeletons/person.glb", process=False).geometry.values()
    np.testing.assert_array_equal(mesh.faces, posed.faces)
    np.testing.assert_allclose(mesh.visual.uv, visual.uv, atol=1e-6)
    np.testing.assert_array_equal(mesh.visual.material.baseColorTexture, visual.material.image)
    assert (
        np.vecdot(
            mesh.vertex_normals, trimesh.Trimesh(rest, mesh.faces, process=False).vertex_normals
        ).mean()
        > 0.9
    )


@BONES
def test_no_weight_leaks_between_limbs(cli, scan, body_bank, bones):
    cli(f"extract person.obj --kind human --format glb --bones {bones}")
    player, limbs = Player("skeletons/person.glb"), scan[0].limbs
    np.testing.assert_allclose(player.weights.sum(axis=1), 1, atol=1e-6)
    of_bone = np.arange(20) // 4 if bones == "kinect" else np.repeat(range(5), [6, 4, 4, 4, 4])
    shares = (player.weights[..., None] * np.eye(5)[of_bone[player.bones]]).sum(axis=1)
    kinds = np.column_stack([shares[:, 1:3], shares[:, 3:].sum(axis=1)])  # legs blend at the crotch
    assert ((kinds > 0).sum(axis=1)[limbs > 0] <= 1).all()
    is_clear = (limbs > 0) & (body_bank.limb_positions > 0.5)
    assert shares[is_clear, limbs[is_clear]].min() > 0.9
    is_far = is_clear & (body_bank.limb_positions > 0.8)
    assert shares[is_far, limbs[is_far]].min() > 0.999
    assert (
        shares[(limbs == 0) & (body_bank.limb_positions < 2.2), 1:3].max() < 0.01
    )  # the flank under the arm


def test_a_cmu_clip_plays_on_the_scan(cli, scan):
    bones, clip = "mixamo", puppets.cmu(Path("cmu"))
    cli(f"extract person.obj --kind human --format glb --bones {bones} --motion {clip}")
    before, after = (Player("skeletons/person.glb").play("02_01", n)[1][:, :3, 3] for n in (0, 1))
    hip, knee, ankle = after[LIMB_BONES[bones][6:9]]
    np.testing.assert_allclose((ankle - knee) / np.linalg.norm(ankle - knee), [-1, 0, 0], atol=1e-3)
    leg = np.linalg.norm(knee - hip) + np.linalg.norm(ankle - knee)
    np.testing.assert_allclose(after[0] - before[0], [leg / 2, 0, 0], atol=0.05)
    assert abs(before[:, 1].min()) < 0.06


@pytest.mark.parametrize("suffix", ["obj", "glb"])
def test_a_jpeg_keeps_its_bytes_and_a_known_unit_becomes_metres(cli, suffix):
    mesh, rng = puppets.puppet()[0].apply_scale(1000), np.random.default_rng(0)
    Image.fromarray(rng.integers(0, 255, (32, 32, 3), np.uint8)).save("skin.jpg", quality=83)
    mesh.visual = trimesh.visual.TextureVisuals(rng.random((len(mesh.vertices), 2)))
    text = mesh.export(file_type="obj").replace("mtllib material.mtl", "mtllib own.mtl")
    Path("own.mtl").write_text("newmtl material_0\nmap_Kd skin.jpg\n")
    Path("person.obj").write_text(text)
    if suffix == "glb":
        glb = Glb(mesh.export(file_type="glb"))
        view = glb.add_view(Path("skin.jpg").read_bytes())
        glb.tree["images"] = [{"bufferView": view, "mimeType": "image/jpeg"}]
        Path("person.glb").write_bytes(bytes(glb).replace(b"skelight", b"stranger"))
    cli(f"extract person.{suffix} --kind human --format glb --unit mm")
    assert Path("skin.jpg").read_bytes() in Path("skeletons/person.glb").read_bytes()
    height = np.ptp(Player("skeletons/person.glb").vertices[:, 1])
    assert height == pytest.approx(mesh.extents[1] / 1000, abs=0.05)


def test_a_ply_keeps_its_colours_and_a_cloud_its_points(cli):
    mesh = puppets.puppet()[0]
    colours = np.random.default_rng(0).integers(0, 255, (len(mesh.vertices), 4), np.uint8)
    mesh.visual.vertex_colors = colours
    mesh.export("mesh.ply")
    samples = mesh.sample(len(colours), seed=0)
    trimesh.PointCloud(samples, colours).export("cloud.ply")
    cli("extract mesh.ply cloud.ply --kind human --format glb --jobs 1")
    for name, points in (("mesh", mesh.vertices), ("cloud", samples)):
        player = Player(f"skeletons/{name}.glb")
        np.testing.assert_array_equal(
            player.glb.array(player.part["attributes"]["COLOR_0"]), colours
        )
        np.testing.assert_allclose(centred(player.play("scan")[0]), centred(points), atol=1e-4)


def test_a_changed_clip_is_not_up_to_date(cli, capsys):
    puppets.puppet()[0].export("person.stl")
    clip = puppets.cmu(Path("cmu"))
    for change in ("90", "90", "45"):
        clip.write_text(clip.read_text().replace("ltibia 90", f"ltibia {change}"))
        cli(f"extract person.stl --kind human --format bvh --motion {clip}")
    assert ["up to date" in line for line in capsys.readouterr().out.splitlines()] == [
        False,
        True,
        False,
    ]


def test_our_own_rig_scores_as_a_character(cli, scan):
    puppets.cmu(Path("data/cmu_mocap"))
    cli("extract person.obj --kind human --format glb --out data/rigged")
    cli("test --config ensemble_seg/rigged --data.poses=2 --name a")
    assert logged("runs/a", "test/limbs_mm")[0] < 20


@pytest.mark.skipif(shutil.which("blender") is None, reason="Blender is not installed")
def test_blender_poses_both_formats_as_we_do(cli, scan):
    clip = puppets.cmu(Path("cmu"))
    cli(f"extract person.obj --kind human --format glb,bvh --motion {clip} --fps 10")
    files = [str(Path(f"skeletons/person.{suffix}").absolute()) for suffix in ("glb", "bvh")]
    script = Path(__file__).parents[1] / "support/in_blender.py"
    command = [shutil.which("blender"), "-b", "--python-exit-code", "1", "-P", script, "--", *files]
    subprocess.run(command, check=True, capture_output=True, env={"PATH": "/usr/bin:/bin"})
    player, (glb, bvh) = Player(files[0]), (np.load(f"{file}.npz") for file in files)
    assert glb["images"] == 1
    for row, (animation, frame) in enumerate([(None, 0), ("02_01", 0), ("02_01", 1)]):
        vertices, matrices = player.play(animation, frame)
        assert KDTree(vertices).query(glb["vertices"][row])[0].max() < 1e-4
        for read in (glb, bvh)[: 1 + (row > 0)]:
            order = [
                armature.BONES.index(name.removeprefix("mixamorig:")) for name in read["names"]
            ]
            np.testing.assert_allclose(read["heads"][row], matrices[order, :3, 3], atol=1e-4)


def has_validator():
    command = ["node", "-e", "require('gltf-validator')"]
    return shutil.which("node") and subprocess.run(command, capture_output=True).returncode == 0


@pytest.mark.skipif(not has_validator(), reason="npm's gltf-validator is not on NODE_PATH")
@BONES
def test_khronos_validator_finds_nothing(cli, scan, bones):
    cli(
        f"extract person.obj --kind human --format glb --bones {bones} "
        f"--motion {puppets.cmu(Path('cmu'))}"
    )
    skelight.Skeleton.load("skeletons/person.json").save("bones.glb")
    for file in ("skeletons/person.glb", "bones.glb"):
        assert subprocess.check_output(["node", "-e", VALIDATOR, file], text=True) == "0\n"
