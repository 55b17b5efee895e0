"""Every feature through Python, the command line and `fit`, small and large, with peak memory."""

import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import header, measured, row

SIZES = (10_000, 1_000_000)
# The input, the call in Python, and the command line.
FEATURES = {
    "crop plant": ("plant", "extract(x).measure().leaves", "extract {} --force"),
    "forest plot": ("plot", "extract(x).inventory()", "extract {} --force --format=csv,inventory"),
    "medial": ("stool", "extract(x, 'medial')", "extract {} --force --kind=medial"),
    "human": ("person", "extract(x, 'human')", "extract {} --force --kind=human"),
    "rig": (
        "person",
        "extract(x, 'human').save('rig.glb', skelight.Cloud(x))",
        "extract {} --force --kind=human --format=glb",
    ),
    "classify": ("stool", "classify(x)", "classify {}"),
    "compare": ("stool", "similarity([x])", "compare {} --force --against plant-10000.npy"),
}
IN_PYTHON = """
import sys, timeit, numpy, skelight
x = numpy.load(sys.argv[1])
print(min(timeit.repeat(lambda: skelight.{}, number=1, repeat=3)))
"""
# Each config's small and large number of points.
FITS = {
    "axis_field/generated": (2000, 20_000),
    "skeleton_point/generated": (500, 4000),
    "paper/skeleton_point/generated": (500, 4000),
    "link_gae/generated": (500, 4000),
    "ensemble_seg/generated": (512, 4096),
    "paper/ensemble_seg/generated": (256, 2048),
    "kernel_cnn/generated": (512, 4096),
}
_SHAPES, _EPOCHS = 8, 2
FIT = (
    f"--data.limit={_SHAPES} --data.batch_size=4 --trainer.max_epochs={_EPOCHS} "
    "--trainer.limit_val_batches=0 --trainer.enable_progress_bar=false "
    "--trainer.enable_model_summary=false --trainer.callbacks+=step_timer.StepTimer"
)


def write_inputs(folder: Path) -> None:
    import numpy as np

    from skelight.synthetic.example import potted_plant, stool
    from skelight.synthetic.forest import generate_stand
    from skelight.synthetic.people.body_bank import make_body_bank
    from skelight.synthetic.people.body_scans import scoring_scan

    rng = np.random.default_rng(31)
    bank = make_body_bank(rng, 1)
    for count, trees, degrees in zip(SIZES, (2, 9), (0.8, 0.16), strict=True):
        clouds = {
            "plot": generate_stand(31, trees, degrees=degrees).points,
            "plant": potted_plant(rng, 2 * count),
            "stool": stool().surface(rng, 2 * count).points,
            "person": scoring_scan(rng, bank, 0, None, "clean", 2 * count).points,
        }
        for name, points in clouds.items():
            assert len(points) >= count, (name, len(points))
            np.save(folder / f"{name}-{count}.npy", rng.permutation(points)[:count])


if __name__ == "__main__":
    # A child's peak starts at its parent's, so the inputs are made elsewhere.
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1) as pool:
        pool.submit(write_inputs, Path(folder)).result()
        own = {
            "XDG_CACHE_HOME": f"{folder}/cache",
            "PYTHONPATH": str(Path(__file__).resolve().parent),
        }
        there = {"cwd": folder, "env": os.environ | own}
        header("feature", "points", "Python, s", "command line, s", "its peak, MB")
        for feature, (name, call, line) in FEATURES.items():
            for count in SIZES:
                file = f"{name}-{count}.npy"
                inside = float(measured("-c", IN_PYTHON.format(call), file, **there)[0])
                _, time, peak = measured("-m", "skelight", *line.format(file).split(), **there)
                row(feature, f"{count:,}", f"{inside:.3f}", f"{time:.1f}", f"{peak:.0f}")
        header("fit", "points", "ms a shape", "the whole command, s", "its peak, MB")
        for config, counts in FITS.items():
            for count in counts:
                words = f"fit --config {config} --data.points={count} {FIT}".split()
                printed, time, peak = measured("-m", "skelight", *words, **there)
                each = 1000 * float(printed.split("Last epoch: ")[1].split()[0]) / _SHAPES
                row(config, f"{count:,}", f"{each:.0f}", f"{time:.1f}", f"{peak:.0f}")
