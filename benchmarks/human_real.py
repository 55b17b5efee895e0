"""The shipped human weights on Kinect frames, on Kids, and on what is no person: `SCRIPT DATA`."""

import sys
from pathlib import Path

import numpy as np
from skelight.datamodules import UTDMHAD, ModelNet40
from timing import header, row

import skelight
from skelight.bodies import joints as tree

ARMS = np.concatenate([tree.ELBOWS, tree.WRISTS])
LONG_BONES = tree.LIMBS[1:, 1:3].ravel() - 1


def joints_of(source: object) -> np.ndarray | None:
    try:
        return skelight.extract(source, "human").nodes[: tree.JOINTS]
    except skelight.SkelightError:
        return None


def kinect(file: Path) -> None:
    """Every joint counts, and a refused frame is all wrong. The validation subject gives the fixed
    pose, and the median offset of each of the tracker's joints from ours, in the camera's frame."""
    data, fixed, offsets = UTDMHAD(root=str(file)), None, None
    header("Kinect", "frames", "refused", "joints within 10 cm", "elbows and wrists", "median mm")
    for split, items in data.find().items():
        frames = [data.load(item) for item in items[:: 3 if split == "val" else 1]]
        true = np.array([frame.joints for frame in frames])
        middles = np.array([frame.cloud.points.mean(axis=0) for frame in frames])[:, None]
        fixed = np.nanmean(true - middles, axis=0) if fixed is None else fixed
        found = [joints_of(frame.cloud) for frame in frames]
        ours = np.array([np.full((20, 3), 1e3) if f is None else f for f in found])
        offsets = np.nanmedian(true - ours, axis=0) if offsets is None else offsets
        ways = {"ours": ours, "with the offsets": ours + offsets, "one fixed pose": fixed + middles}
        for name, joints in ways.items():
            errors = 1000 * np.linalg.norm(joints - true, axis=2)
            shares = [(e < 100).sum() / np.isfinite(e).sum() for e in (errors, errors[:, ARMS])]
            refused = sum(f is None for f in found) * (name != "one fixed pose")
            row(
                f"{split}, {name}",
                len(frames),
                refused,
                *(f"{100 * s:.1f} %" for s in shares),
                f"{np.nanmedian(errors):.0f}",
            )
    within = (np.linalg.norm(ours - true, axis=2) < 0.1).sum(axis=0) / np.isfinite(
        true[..., 0]
    ).sum(axis=0)
    print(
        "\n"
        + ", ".join(
            f"{name} {100 * share:.0f}" for name, share in zip(tree.NAMES, within, strict=True)
        )
    )


def kids(folder: Path) -> None:
    lengths = tree.bone_lengths(np.array([joints_of(f) for f in sorted(folder.glob("0001.*.off"))]))
    spreads, farthest = (
        lengths.std(axis=0) / lengths.mean(axis=0),
        np.abs(lengths / lengths.mean(axis=0) - 1),
    )
    header(
        f"Kids, {len(lengths)} poses",
        "mean deviation",
        "the worst bone's",
        "farthest from its mean",
    )
    for name, bones in (
        ("upper arms, forearms, thighs, shins", LONG_BONES),
        ("all 19 bones", slice(None)),
    ):
        figures = spreads[bones].mean(), spreads[bones].max(), farthest[:, bones].max()
        row(name, *(f"{100 * figure:.1f} %" for figure in figures))


def others(data: Path) -> None:
    shapes = ModelNet40(root=str(data / "modelnet40")).shapes("test")
    plants = sorted([*data.glob("soybean3d/*_*.txt"), *data.glob("soybean_mvs_4096/*.txt")])
    header("refused", "of", "")
    for name, sources in {
        "ModelNet40's objects": [s.points for s in shapes if s.category != "person"][::50],
        "soybean plants": plants[::25],
        "a horse, a statue, a leaf": sorted(data.glob("shapes/*.off")),
        "ModelNet40's people": [s.points for s in shapes if s.category == "person"],
    }.items():
        refused = [source for source in sources if joints_of(source) is None]
        row(name, len(sources), len(refused))
    spreads = np.array([np.linalg.eigvalsh(np.cov(points.T)) for points in refused]).reshape(-1, 3)
    print(
        "\nThe refused people's thickness over height:",
        np.sqrt(spreads[:, 0] / spreads[:, 2]).round(3),
    )


if __name__ == "__main__":
    data = Path(sys.argv[1])
    kinect(data / "utd_mhad.h5")
    kids(data / "kids")
    others(data)
