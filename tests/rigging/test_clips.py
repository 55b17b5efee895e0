"""Other rigs' clips, written here in each format, played on ours."""

from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from skelight import SkelightError
from skelight.bodies.bone_names import match_bones
from skelight.io.gltf import Glb
from skelight.synthetic.people.mannequin import write_walk
from tests.rigging.players import Player, bvh_joints, true_skeleton

FRAMES = 4
PARENTS = np.array([-1, 0, 1, 1, 3, 4, 1, 6, 7, 0, 9, 10, 0, 12, 13])
LIMBS = np.arange(3, 15).reshape(4, 3)
OUR_LIMBS = np.array([[7, 8, 9], [11, 12, 13], [14, 15, 16], [18, 19, 20]])
# An A-pose with bent elbows, in centimetres.
ARM, LEG = np.array(
    [[[18, 20, 0], [20, -20, 0], [15, -15, 9]], [[9, -5, 0], [3, -45, 0], [3, -40, 0]]]
)
OFFSETS = np.vstack(
    [[0, 95, 0], [0, 25, 0], [0, 35, 0], ARM, ARM * [-1, 1, 1], LEG, LEG * [-1, 1, 1]]
)
RIGS = {
    "Mixamo": ("mixamorig:Hips mixamorig:Spine mixamorig:Head", "mixamorig:{Side}{}"),
    "Unreal": ("pelvis spine_01 head", "{}_{s}"),
    "Rigify": ("DEF-spine DEF-spine.003 DEF-spine.006", "DEF-{}.{S}"),
    "VRM": ("hips chest head", "{side}{}"),
    "CMU": ("root thorax head", "{s}{}"),
}
STEMS = {
    "Mixamo": "Arm ForeArm Hand UpLeg Leg Foot",
    "Unreal": "upperarm lowerarm hand thigh calf foot",
    "Rigify": "upper_arm forearm hand thigh shin foot",
    "VRM": "UpperArm LowerArm Hand UpperLeg LowerLeg Foot",
    "CMU": "humerus radius hand femur tibia foot",
}


def names_of(rig):
    (trunk, pattern), stems = RIGS[rig], np.reshape(STEMS[rig].split(), (2, 3))
    return trunk.split() + [
        pattern.format(stem, Side=side, side=side.lower(), S=side[0], s=side[0].lower())
        for limb in stems
        for side in ("Left", "Right")
        for stem in limb
    ]


def random_clip(own_axes):
    """Offsets, rest rotations and each frame's local rotations; and the limbs' true directions."""
    rng, parents = np.random.default_rng(0), PARENTS.clip(0)
    world = Rotation.from_rotvec(rng.normal(0, 0.5, (FRAMES, len(PARENTS), 3))).as_matrix()
    axes = Rotation.from_rotvec(own_axes * rng.normal(0, 2, (len(PARENTS), 3))).as_matrix()
    axes[0] = np.eye(3)
    posed = world @ axes
    local = posed[:, parents].mT @ posed
    local[:, 0] = posed[:, 0]
    spans = np.matvec(world[:, parents], OFFSETS)[:, LIMBS[:, 1:]]
    rests = Rotation.from_matrix(axes[parents].mT @ axes)
    return np.matvec(axes[parents].mT, OFFSETS), rests, Rotation.from_matrix(local), spans


def write_bvh(path, names):
    offsets, _, local, spans = random_clip(own_axes=False)

    def block(bone):
        inner = "".join(map(block, np.flatnonzero(bone == PARENTS)))
        head = f"{'JOINT' if bone else 'ROOT'} {names[bone]}\r\n{{\r\n"
        channels = "CHANNELS 3 Yrotation Xrotation Zrotation"
        return head + "OFFSET {} {} {}\r\n".format(*offsets[bone]) + f"{channels}\r\n{inner}}}\r\n"

    rows = local.as_euler("YXZ", degrees=True).reshape(FRAMES, -1)
    motion = "".join(" ".join(map(str, row)) + "\r\n" for row in rows)
    path.write_text(
        f"HIERARCHY\r\n{block(0)}MOTION\r\nFrames: {FRAMES}\r\nFrame Time: .04\r\n{motion}"
    )
    return spans


def write_glb(path, names):
    (offsets, rests, local, spans), glb = random_clip(own_axes=True), Glb()
    times, quaternions = glb.add(np.arange(FRAMES) / 25), local.as_quat().swapaxes(0, 1)
    glb.tree["nodes"] = [
        {"name": name, "translation": [*offsets[n]], "rotation": [*rests[n].as_quat()]}
        | {"children": np.flatnonzero(n == PARENTS).tolist()}
        for n, name in enumerate(names)
    ]
    samplers = [{"input": times, "output": glb.add(own)} for own in quaternions]
    channels = [
        {"sampler": n, "target": {"node": n, "path": "rotation"}} for n in range(len(names))
    ]
    glb.tree["animations"] = [{"samplers": samplers, "channels": channels}]
    path.write_bytes(bytes(glb))
    return spans


def write_fbx(path, names):
    offsets, rests, local, spans = random_clip(own_axes=True)
    ticks, angles = 46186158000 // 25 * np.arange(FRAMES), local.as_euler("xyz", degrees=True)
    objects = ['AnimationLayer: 2, "AnimLayer::base", "" {', "}"]
    objects += ['AnimationStack: 1, "AnimStack::clip", "" {', "Properties70: {"]
    objects += [f'P: "LocalStop", "KTime", "Time", "", {ticks[-1]}', "}", "}"]
    links = ['"OO", 2, 1']

    def listed(values):
        return ",".join(map(str, values))

    for n, name in enumerate(names):
        model, curves = 100 * (n + 1), 100 * (n + 1) + 10
        rest = {"Translation": offsets[n], "Rotation": rests[n].as_euler("xyz", degrees=True)}
        objects += [f'Model: {model}, "Model::{name}", "LimbNode" {{', "Properties70: {"]
        objects += [f'P: "Lcl {k}", "Lcl {k}", "", "A", {listed(v)}' for k, v in rest.items()]
        objects += ["}", "}", f'AnimationCurveNode: {curves}, "AnimCurveNode::R", "" {{', "}"]
        links += [f'"OO", {model}, {100 * (PARENTS[n] + 1)}', f'"OO", {curves}, 2']
        links += [f'"OP", {curves}, {model}, "Lcl Rotation"']
        for k, axis in enumerate("XYZ", 1):
            arrays = {"Time": ticks, "ValueFloat": angles[:, n, k - 1], "AttrFlags": [4]}
            arrays |= {"AttrDataFloat": [0] * 4, "AttrRefCount": [FRAMES]}
            objects += [f'AnimationCurve: {curves + k}, "AnimCurve::", "" {{']
            objects += [f"Key{key}: *{len(v)} {{\na: {listed(v)}\n}}" for key, v in arrays.items()]
            objects += ["}"]
            links += [f'"OP", {curves + k}, {curves}, "d|{axis}"']
    lines = ["; FBX 7.4.0 project file", "GlobalSettings: {", "Properties70: {"]
    lines += ['P: "TimeMode", "enum", "", "", 10', "}", "}", "Objects: {", *objects, "}"]
    path.write_text("\n".join([*lines, "Connections: {", *(f"C: {c}" for c in links), "}", ""]))
    return spans


def degrees_between(first, second):
    sines = np.linalg.norm(np.cross(first, second), axis=-1)
    return np.degrees(np.arctan2(sines, np.vecdot(first, second)))


@pytest.mark.parametrize("rig", RIGS)
def test_each_limb_points_as_in_the_clip_in_every_format(tmp_path, rig):
    writers = {"a.bvh": write_bvh, "b.glb": write_glb, "c.fbx": write_fbx}
    truths = {name[0]: write(tmp_path / name, names_of(rig)) for name, write in writers.items()}
    true_skeleton().rig(motion=[tmp_path / name for name in writers]).save(tmp_path / "ours.glb")
    player = Player(tmp_path / "ours.glb")
    assert [animation["name"] for animation in player.tree["animations"]] == [*truths, "scan"]
    for name, spans in truths.items():
        heads = np.array([player.play(name, frame)[1][:, :3, 3] for frame in range(FRAMES)])
        assert degrees_between(np.diff(heads[:, OUR_LIMBS], axis=2), spans).max() < 5


def test_a_walk_is_scaled_to_the_legs_and_its_planted_feet_do_not_slide(tmp_path):
    write_walk(tmp_path / "walk.bvh")
    child = true_skeleton()
    child.nodes, child.radii = child.nodes / 2, child.radii / 2
    child.nodes[[13, 17], 1] += 0.07  # short thighs and long shins
    child.rig(motion=tmp_path / "walk.bvh").save(tmp_path / "child.bvh")
    theirs, ours = (bvh_joints(tmp_path / name) for name in ("walk.bvh", "child.bvh"))
    assert np.ptp(ours[:, 0, 2]) == pytest.approx(np.ptp(theirs[:, 0, 2]) / 2, rel=0.2)
    given, played = (np.diff(own[:, [16, 20], 2], axis=0) for own in (theirs, ours))
    is_planted = np.abs(given) < 1e-4
    assert is_planted.mean() > 0.4 and np.abs(played[is_planted]).mean() < 0.001


def test_an_ik_target_does_not_drive_the_hand():
    names = ["ik_hand_l", *names_of("Unreal")]
    assert names[match_bones(names, np.append(-1, PARENTS + 1))[9]] == "hand_l"


def test_a_clip_is_refused_with_its_unmatched_bones_or_its_fault(tmp_path):
    clip = Path(tmp_path, "clip.bvh")
    write_bvh(clip, [name.replace("calf_l", "flipper") for name in names_of("Unreal")])
    with pytest.raises(SkelightError, match=r"clip\.bvh: .* matches LeftLeg\. .*flipper"):
        true_skeleton().rig(motion=clip)
    clip.write_text(clip.read_text()[:-200])
    with pytest.raises(SkelightError, match="cut off"):
        true_skeleton().rig(motion=clip)
