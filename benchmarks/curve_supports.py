"""How much a generated plant's totals change when ground or a pot is added to the same points."""

import numpy as np
from timing import header, row

import skelight
from skelight.core.labels import Label
from skelight.synthetic import plants
from skelight.synthetic.surfaces import sample_tubes
from skelight.synthetic.tube_families import build_tube_model

PLANTS = 30
TOTALS = ("length", "volume", "height")


def totals(points):
    summary = skelight.extract(points).measure().summary
    return np.array([sum(each[name] for each in summary) for name in TOTALS])


def change(seed, add):
    rng = np.random.default_rng([3, seed])
    model = build_tube_model(rng, ("herb", "tree", "coral")[seed % 3], tidy=True)
    bare = sample_tubes(rng, model.tubes, 20_000).points
    add(model)
    support = sample_tubes(rng, model.tubes, 40_000)
    both = np.vstack([bare, support.points[support.labels == Label.GROUND]])
    both += rng.normal(0, 0.0005, both.shape)
    return 100 * np.abs(totals(both) / totals(both[: len(bare)]) - 1)


if __name__ == "__main__":
    header("change in %: mean, worst", *TOTALS, "plants within 3 %")
    for name, add in (("ground", plants.add_ground), ("pot", plants.add_pot)):
        changes = np.array([change(seed, add) for seed in range(PLANTS)])
        cells = (f"{column.mean():.1f}, {column.max():.1f}" for column in changes.T)
        row(name, *cells, f"{(changes.max(axis=1) <= 3).sum()} of {PLANTS}")
