"""A puppet of cylinders with known joints, and miniature data sets in their official layouts."""

import pickle
import sys
import types
from itertools import pairwise

import h5py
import numpy as np
import scipy.sparse
import trimesh
from scipy.spatial.transform import Rotation

from tests.support.miniatures import write

PARENTS = [-1, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 12, 13, 14, 16, 17, 18, 19, 20, 21]
_MIDDLE = {0: (0.98, 0), 3: (1.1, 0), 6: (1.22, 0), 9: (1.32, 0), 12: (1.47, -0.01), 15: (1.55, 0)}
_LEFT = {
    1: (0.09, 0.89, 0, 0.09),
    4: (0.1, 0.49, 0, 0.07),
    7: (0.1, 0.08, -0.02, 0.048),
    10: (0.1, 0.03, 0.12, 0.035),
    13: (0.07, 1.4, 0, 0.07),
    16: (0.18, 1.39, 0, 0.06),
    18: (0.45, 1.39, 0, 0.044),
    20: (0.7, 1.39, 0, 0.034),
    22: (0.8, 1.39, 0, 0.028),
}
_ROWS = {n: (0, y, z, 0.05 if n >= 12 else 0.125) for n, (y, z) in _MIDDLE.items()} | _LEFT
_ROWS |= {n + 1: (-x, y, z, r) for n, (x, y, z, r) in _LEFT.items()}
JOINTS, RADII = np.split(np.array([_ROWS[n] for n in range(24)]), [3], axis=1)
#: SMPL's joints in Kinect's order.
KINECT = [0, 3, 12, 15, 16, 18, 20, 22, 17, 19, 21, 23, 1, 4, 7, 10, 2, 5, 8, 11]
_MORE_PARENTS = {24: PARENTS[22:], 52: [20] * 15 + [21] * 15, 55: [15] * 3 + [20] * 15 + [21] * 15}


def model(joints=24):
    """SMPL's arrays. Each bone is a rigid capsule, and each joint has a vertex of its own."""
    parents = PARENTS[:22] + _MORE_PARENTS[joints]
    heads = np.vstack([JOINTS[:22], [JOINTS[{20: 22, 21: 23, 15: 15}[p]] for p in parents[22:]]])
    spans = [(JOINTS[PARENTS[n]], JOINTS[n], RADII[n, 0], PARENTS[n]) for n in range(1, 24)]
    spans.append((JOINTS[15] + [0, 0.05, 0.02], JOINTS[15] + [0, 0.09, 0.02], 0.088, 15))
    meshes, owners = [], list(range(joints))
    for start, end, radius, owner in spans:
        mesh = trimesh.creation.capsule(np.linalg.norm(end - start), radius, [6, 8]).subdivide()
        mesh.apply_transform(trimesh.geometry.align_vectors([0, 0, 1], end - start))
        meshes.append(mesh.apply_translation((start + end) / 2))
        owners += [owner] * len(mesh.vertices)
    mesh, rng = trimesh.util.concatenate(meshes), np.random.default_rng(joints)
    vertices = np.vstack([heads, mesh.vertices])
    return {
        "v_template": vertices,
        "f": np.array(mesh.faces + joints, np.uint32),
        "shapedirs": 0.03 * vertices[:, :, None] * rng.normal(size=(3, 10)),
        "posedirs": np.float32(1e-4 * rng.normal(size=(len(vertices), 3, 9 * (joints - 1)))),
        "J_regressor": np.eye(joints, len(vertices)),
        "weights": np.eye(joints)[owners],
        "kintree_table": np.array([np.array(parents).astype(np.uint32), np.arange(joints)]),
    }


def slowly_posed(arrays, betas, pose):
    """Equations 2 to 10 of the SMPL paper, with a 4 x 4 matrix per joint."""
    rest = arrays["v_template"] + arrays["shapedirs"] @ betas[:10]
    heads, turns = (
        arrays["J_regressor"] @ rest,
        Rotation.from_rotvec(pose.reshape(-1, 3)).as_matrix(),
    )
    rest = rest + arrays["posedirs"] @ np.concatenate([(t - np.eye(3)).ravel() for t in turns[1:]])
    placed, vertices = [], 0
    for joint, parent in enumerate(arrays["kintree_table"][0]):
        own = np.eye(4)
        own[:3, :3], own[:3, 3] = turns[joint], heads[joint] - (heads[parent] if joint else 0)
        placed.append(placed[parent] @ own if joint else own)
        moved = trimesh.transform_points(rest - heads[joint], placed[-1])
        vertices = vertices + arrays["weights"][:, joint, None] * moved
    return vertices, np.array(placed)[:, :3, 3]


def puppet(pose=None):
    """A mesh, and its joints in Kinect's order. `pose` maps SMPL's joints to rotation vectors."""
    angles, arrays = np.zeros((24, 3)), model()
    for joint, vector in (pose or {}).items():
        angles[joint] = vector
    vertices, joints = slowly_posed(arrays, np.zeros(10), angles)
    return trimesh.Trimesh(vertices[24:], arrays["f"] - 24, process=False), joints[KINECT]


def body_models(root):
    """SMPL as the pickle of chumpy and SciPy objects that it is; the other two as archives."""
    for name, joints in (("smplh/female/model.npz", 52), ("smplx/SMPLX_NEUTRAL.npz", 55)):
        (root / name).parent.mkdir(parents=True)
        np.savez(root / name, **model(joints))
    sys.modules["chumpy"] = chumpy = types.ModuleType("chumpy")
    chumpy.Ch = type("Ch", (), {"__module__": "chumpy"})
    arrays, held = model(), chumpy.Ch()
    held.x = arrays["shapedirs"]
    arrays |= {"shapedirs": held, "J_regressor": scipy.sparse.csc_matrix(arrays["J_regressor"])}
    for gender in "mf":
        (root / f"basicmodel_{gender}_lbs_10_207_0_v1.1.0.pkl").write_bytes(pickle.dumps(arrays, 2))
    del sys.modules["chumpy"]


def amass(root, subjects=4, smplx=False):
    rng = np.random.default_rng(0)
    for subject in range(subjects):
        folder = root / "Subset/Subset" / f"{subject:02}"
        folder.mkdir(parents=True)
        poses, betas = rng.normal(0, 0.15, (15, 165 if smplx else 156)), rng.normal(0, 0.5, 16)
        poses[:, :3] = np.pi / 2, 0, 0  # the world has Z up
        shared = {"poses": poses, "betas": betas, "trans": np.zeros((15, 3))}
        if smplx:
            names = ("root_orient", "pose_body", "pose_jaw", "pose_eye", "pose_hand")
            pieces = dict(zip(names, np.split(poses, [3, 66, 69, 75], axis=1), strict=True))
            np.savez(folder / "a dance_stageii.npz", **shared, **pieces, gender="male")
            np.savez(folder / "male_stagei.npz", betas=betas)
        else:
            np.savez(folder / f"{subject:02}_01_poses.npz", **shared, gender=b"female")
            np.savez(folder / "shape.npz", betas=betas)


def _frames(joints, count, seed):
    arrays, rng = model(joints), np.random.default_rng(seed)
    poses = rng.normal(0, 0.1, (count, 3 * joints))
    return [slowly_posed(arrays, np.zeros(10), pose)[0] for pose in poses], arrays["f"]


def dfaust(root):
    root.mkdir(parents=True)
    for gender, subjects in (("m", (50002, 50007)), ("f", (50004, 50020))):
        with h5py.File(root / f"registrations_{gender}.hdf5", "w") as file:
            for subject in subjects:
                frames, faces = _frames(24, 2, subject)
                file[f"{subject}_one_leg_jump"] = np.float32(np.stack(frames, axis=-1))
            file["faces"] = faces


def ehf(root):
    frames, faces = _frames(55, 3, 1)
    write(root / "._01_align.ply", "a Mac's litter")
    for number, vertices in zip(("01", "99", "100"), frames, strict=True):
        trimesh.Trimesh(vertices, faces, process=False).export(root / f"{number}_align.ply")


def kids(root):
    root.mkdir(parents=True)
    for name, pose in (
        ("0001.null.0", {}),
        ("0001.isometry.1", {4: (1, 0, 0)}),
        ("0002.null.0", {}),
    ):
        mesh = puppet(pose)[0]
        mesh.vertices = 60 * mesh.vertices[:, [0, 2, 1]] * [1, -1, 1]
        mesh.export(root / f"{name}.off")


def mix(root):
    body_models(root / "body_models")
    for make in (dfaust, ehf, kids):
        make(root / make.__name__)
    amass(root / "cmu")
    amass(root / "dancedb", 2, smplx=True)


_LIMBS = {
    "hipjoint": ("root", "0.7 -0.7 0", "0 0 0", ""),
    "femur": ("hipjoint", "0.342 -0.94 0", "0 0 20", "rx ry rz"),
    "tibia": ("femur", "0.342 -0.94 0", "0 0 20", "rx"),
    "foot": ("tibia", "0 0 1", "-90 0 20", "rx rz"),
    "toes": ("foot", "0 0 1", "-90 0 20", "rx"),
    "clavicle": ("thorax", "1 0 0", "0 0 0", "ry rz"),
    "humerus": ("clavicle", "1 0 0", "180 -30 -90", "rx ry rz"),
    "radius": ("humerus", "1 0 0", "180 -30 -90", "rx"),
    "wrist": ("radius", "1 0 0", "0 90 90", "ry"),
    "hand": ("wrist", "1 0 0", "0 90 90", "rx rz"),
}
_SPINE = ["root", "lowerback", "upperback", "thorax", "lowerneck", "upperneck", "head"]


def cmu(root, subjects=("02", "05", "49")):
    """Frame 1 is the zero pose. Frame 2 has walked 7 units, turned 90 degrees and bent a knee."""
    bones = {n: (p, "0 1 0", "0 0 0", "rx ry rz") for p, n in pairwise(_SPINE)}
    for side in "lr":
        for name, (parent, direction, axis, dof) in _LIMBS.items():
            if side == "r":
                direction, axis = (
                    f"-{direction}",
                    "{} {} {}".format(*np.array(axis.split(), int) * [1, -1, -1]),
                )
            bones[side + name] = (
                parent if parent in _SPINE else side + parent,
                direction,
                axis,
                dof,
            )
    asf = ":units\n angle deg\n:root\n order TX TY TZ RX RY RZ\n axis XYZ\n:bonedata\n"
    for name, (_, direction, axis, dof) in bones.items():
        asf += f" begin\n  name {name}\n  direction {direction}\n  length 7\n  axis {axis} XYZ\n"
        asf += f"  dof {dof}\n  limits (-160.0 20.0)\n" * bool(dof) + " end\n"
    asf += ":hierarchy\n begin\n" + "".join(f"  {b[0]} {n}\n" for n, b in bones.items()) + " end\n"
    still = "".join(f"{n}{' 0' * len(b[3].split())}\n" for n, b in bones.items() if b[3])
    amc = f"#!OML\n:FULLY-SPECIFIED\n:DEGREES\n1\nroot 0 16 0 0 0 0\n{still}2\nroot 7 16 0 0 90 0\n"
    for subject in subjects:
        write(root / subject / f"{subject}.asf", asf)
        write(root / subject / f"{subject}_01.amc", amc + still.replace("ltibia 0", "ltibia 90"))
    return root / subjects[0] / f"{subjects[0]}_01.amc"
