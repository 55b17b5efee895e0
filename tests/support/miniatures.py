"""Seeded miniature data sets in their official layouts."""

import json

import h5py
import numpy as np
import trimesh

from tests.support.known import box, capsule

SYNSETS = ("02691156", "03001627", "03636649")
MODELS = [f"{synset}/{n:x}ab" for synset in SYNSETS for n in range(4)]
SPLITS = {"train": MODELS[::4] + MODELS[1::4], "val": MODELS[2::4], "test": MODELS[3::4]}
HALF_SIZES = [0.4, 0.2, 0.1]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def columns(*arrays):
    return "".join(" ".join(f"{v:.6f}" for v in row) + "\n" for row in np.column_stack(arrays))


def point2skeleton(root):
    write(
        root / "data-split/all-train.txt",
        "\n".join([*SPLITS["train"], *SPLITS["val"], "04379243/1"]),
    )
    write(root / "data-split/all-test.txt", "\r\n".join(SPLITS["test"]) + "\r\n")
    for seed, name in enumerate(MODELS):
        points = box(HALF_SIZES, 300 - seed, seed)
        properties = "".join(
            f"property float {axis}\n" for axis in ("x", "y", "z", "nx", "ny", "nz")
        )
        header = (
            f"ply\nformat ascii 1.0\nelement vertex {len(points)}\n{properties}"
            "element face 0\nproperty list uchar int vertex_indices\nend_header\n"
        )
        write(root / f"pointclouds/{name}.ply", header + columns(points, points))


def core(root, mesh="model.obj"):
    for name in MODELS:
        text = trimesh.creation.box(2 * np.array(HALF_SIZES)).export(file_type="obj")
        write(root / name / mesh, "mtllib missing.mtl\n" + text)
    rows = [f"0,{n[:8]},0,{n[9:]},{split}" for split, names in SPLITS.items() for n in names]
    write(root / "all.csv", "\n".join(["id,synsetId,subSynsetId,modelId,split", *rows]))


def core_v2(root):
    core(root, "models/model_normalized.obj")


def part(root, normals=False):
    for split, names in SPLITS.items():
        listing = json.dumps([f"shape_data/{name}" for name in names])
        write(root / f"train_test_split/shuffled_{split}_file_list.json", listing)
    for seed, name in enumerate(MODELS):
        points = box(HALF_SIZES, 300, seed)
        labels = 1 + (points[:, 0] > 0)
        if normals:
            write(root / f"{name}.txt", columns(points, points, labels))
        else:
            write(root / f"{name.replace('/', '/points/')}.pts", columns(points))
            write(root / f"{name.replace('/', '/points_label/')}.seg", "\n".join(map(str, labels)))


def part_with_normals(root):
    part(root, normals=True)


def soybean(root, reduced=False, up="z"):
    """A stem along the up axis, and a leaf at x > 10."""
    stem, leaf = capsule(3, 100, 400)[0], box([30, 20, 0.5], 400) + [41, 0, 50]
    if up == "y":
        stem, leaf = stem[:, [0, 2, 1]], leaf[:, [0, 2, 1]]
    for name in ("20180612_DN251", "20190612_DN251", "20180612_DN253", "20180619_HN51"):
        if reduced:
            classes = np.repeat([0, 1], 400)
            write(root / f"{name}.txt", columns(np.vstack([stem, leaf]), classes + 5, classes))
            continue
        for organ, points in {
            "mainstem_1": stem[:300],
            "stem_1": stem[300:],
            "leaf_1": leaf,
        }.items():
            write(root / f"2018/{name}/Annotations/{organ}.txt", columns(points, 0 * points))


def itop(root):
    """A ball of radius 0.4 for a person, with a floor, a wall and some clutter."""
    root.mkdir(parents=True, exist_ok=True)
    rows, cols = np.mgrid[:240, :320]
    rays = np.dstack([0.0035 * (cols - 160), 0.0035 * (120 - rows), np.ones((240, 320))])

    def ball(centre, radius):
        a, b = (rays**2).sum(axis=2), rays @ centre
        reach = b**2 - a * (centre @ centre - radius**2)
        return np.where(reach > 0, (b - np.sqrt(np.abs(reach))) / a, np.inf)

    for view, centre in {
        "side": np.array([0.1, -0.55, 2.8]),
        "top": np.array([0.1, 0, 2.2]),
    }.items():
        floor = np.minimum(-1 / np.minimum(rays[..., 1], -1e-9), 4.5) if view == "side" else 2.8
        person = ball(centre, 0.4)
        depth = np.minimum(np.minimum(person, floor), ball(np.array([-0.7, 0.6, 2.3]), 0.08))
        for split, people in {"train": ("04", "05"), "test": ("00",)}.items():
            ids = [f"{person}_{frame:05}".encode() for person in people for frame in range(3)]
            with h5py.File(root / f"ITOP_{view}_{split}_depth_map.h5", "w") as file:
                file["data"] = np.tile(depth, (len(ids), 1, 1)).astype(np.float16)
            with h5py.File(root / f"ITOP_{view}_{split}_labels.h5", "w") as file:
                file["id"], file["is_valid"] = np.array(ids), np.uint8([1, 0, 1] * len(people))
                file["real_world_coordinates"] = np.tile(centre, (len(ids), 15, 1)).astype(
                    np.float16
                )
                file["segmentation"] = np.tile(
                    np.int8(np.where(person < 9, 8, -1)), (len(ids), 1, 1)
                )


def folder(root, count=6):
    for n in range(count):
        points = capsule(0.1 + n / 30, 1, 300, n)[0] * 1000 + [5e5, 5e6, 0]
        write(root / f"{'thin' if n < 3 else 'thick'}/scan{n}.xyz", columns(points))
