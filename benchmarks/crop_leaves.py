"""The leaf table against the exact truth of generated plants whose leaves do not touch."""

import numpy as np
from timing import header, row

import skelight
from skelight.core.leaves import SECTIONS, Leaves
from skelight.measurements.leaves import leaf_columns
from skelight.metrics.leaves import matched_leaves
from skelight.synthetic.surfaces import sample_tubes
from skelight.synthetic.tube_families import build_tube_model

PLANTS = 15
SIZES, ANGLES = ("length", "width", "area"), ("inclination", "azimuth")


def true_row(blade):
    """The blade's own midrib and flattened widths, through the table's formulas."""
    positions = np.linspace(0, 1, SECTIONS), np.linspace(0, 1, len(blade.path))
    midrib = np.column_stack([np.interp(*positions, x) for x in blade.path.T])
    widths = 2 * np.interp(*positions, blade.radii) * np.hypot(1, blade.fold)
    columns = leaf_columns(Leaves([1], [0], [0], midrib, widths), midrib[:1], midrib[:1], "z")
    return {name: values[0] for name, values in columns.items()}


def errors(family, seed):
    """Per true leaf its unsigned errors, or NaN if it was not found."""
    rng = np.random.default_rng([4, seed])
    model = build_tube_model(rng, family, tidy=True)
    samples = sample_tubes(rng, model.tubes, 15_000)
    skeleton = skelight.extract(samples.points + rng.normal(0, 0.0005, samples.points.shape))
    rows = {leaf["leaf"]: leaf for leaf in skeleton.measure().leaves}
    truth = np.where(samples.labels == 1, samples.tubes, -1)
    for tube, number in matched_leaves(skeleton.survey.point_leaves, truth).items():
        found, true = rows.get(number), true_row(model.tubes[tube])
        if found is None:
            yield [np.nan] * len(SIZES + ANGLES)
            continue
        turns = [abs((found[name] - true[name] + 180) % 360 - 180) for name in ANGLES]
        yield [100 * abs(found[name] / true[name] - 1) for name in SIZES] + turns


if __name__ == "__main__":
    units = [f"{name}, %" for name in SIZES] + [f"{name}, °" for name in ANGLES]
    header("median, mean", "leaves found", *units)
    for family in ("grass", "dicot"):
        table = np.array([own for seed in range(PLANTS) for own in errors(family, seed)])
        found = table[np.isfinite(table[:, 0])]
        cells = [f"{np.median(own):.1f}, {own.mean():.1f}" for own in found.T]
        row(family, f"{len(found)} of {len(table)}", *cells)
