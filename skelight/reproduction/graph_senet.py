"""Graph-SENet's Tables 1 to 3."""

from functools import partial

from skelight.reproduction.costs import medial_costs
from skelight.reproduction.plan import Column, DataSet, Run, Table, TableRow

DATA_SETS = {
    "shapenet": DataSet("ShapeNet", "ShapeNet", (("root", "shapenet"),)),
    "soybean_mvs": DataSet("Soybean-MVS", "SoybeanMVS", (("root", "soybean_mvs_4096"),)),
    "itop": DataSet("ITOP", "ITOP", (("root", "itop"),)),
}
# At the scale cpu: the options of the points' fit, and of the links' fit.
_ON_A_CPU = {
    "shapenet": (
        "--model.training_points=512 --model.learning_rate=0.002 --model.schedule=cosine "
        "--trainer.max_epochs=3 --trainer.check_val_every_n_epoch=3",
        "--trainer.max_epochs=5 --trainer.check_val_every_n_epoch=5 --data.limit=601",
    ),
    "soybean_mvs": (
        "--model.training_points=256 --trainer.max_epochs=20 --trainer.check_val_every_n_epoch=10",
        "--trainer.max_epochs=30 --trainer.check_val_every_n_epoch=10",
    ),
}
_ABLATIONS = {
    "pointnet-plain": "--config ablation/pointnet --config ablation/no_uniformity",
    "dgcnn-plain": "--config ablation/no_uniformity",
    "pointnet-uniform": "--config ablation/pointnet",
    "dgcnn-uniform": "",
}
_POINT2SKELETON = Run(
    "shapenet-point2skeleton",
    "skeleton_point/shapenet",
    DATA_SETS["shapenet"],
    # It saw whole clouds, and would be blamed for its nodes on any sparse cord that cleaning drops.
    "--config baselines/saved --data.remove_outliers=false",
    trains=False,
    saved="point2skeleton.npz",
)
_UNTRAINED = {
    "farthest-point samples": ("farthest", "--config baselines/farthest"),
    "k-means spheres": ("kmeans", "--config baselines/kmeans"),
    "skelight's default": ("default", ""),
}
_OTHERS = ("SCAG", "Skeleton Merger", "Point2Skeleton")
# Chamfer distance and F1 of those three, and of Graph-SENet.
_TABLE_1 = {
    ("shapenet", "airplane"): "0.06134 0.789, 0.05663 0.743, 0.0538 0.829, 0.0504 0.905",
    ("shapenet", "chair"): "0.0846 0.550, 0.07151 0.584, 0.06028 0.714, 0.0553 0.803",
    ("shapenet", "lamp"): "0.0662 0.758, 0.05242 0.801, 0.04212 0.866, 0.0383 0.932",
    ("itop", ""): "0.1756 0.3944, 0.1427 0.2832, 0.1474 0.7722, 0.1221 0.8737",
    ("soybean_mvs", ""): "0.0599 0.759, 0.1054 0.535, 0.0657 0.744, 0.0534 0.80",
}
_TABLE_3 = {
    "shapenet": "0.0521 0.8428, 0.0505 0.85, 0.0494 0.8327, 0.048 0.8801",
    "soybean_mvs": "0.0657 0.744, 0.0603 0.762, 0.0625 0.757, 0.0534 0.80",
    "itop": "0.1374 0.7722, 0.1362 0.8076, 0.1335 0.8115, 0.1221 0.8437",
}
_SCORES = (
    Column("Chamfer", "chamfer_diagonal", ".4f"),
    Column("F1", "f1_diagonal"),
    Column("Chamfer in [-1, 1]", "chamfer", ".4f"),
    Column("F1 in [-1, 1]", "f1"),
    Column("reconstruction", "reconstruction", ".4f"),
)
_NOTE = (
    "Chamfer and F1 are measured where a shape's bounding box has a diagonal of 1. The paper "
    "states no scale, but Point2Skeleton's released weights come near its figures only at that "
    "one. Reconstruction is measured in [-1, 1]. The paper has 8,600 ShapeNet shapes where "
    "Point2Skeleton's release has 3,600, and its own soybeans. Chamfer and F1 compare nodes with "
    "the surface, so samples of the surface win; judge a skeleton by reconstruction."
)


def _points(data: str, ablation: str) -> tuple[Run, Run | None]:
    """At the scales paper and cpu."""
    run = partial(Run, f"{data}-{ablation}", f"paper/skeleton_point/{data}", DATA_SETS[data])
    options, budget = _ABLATIONS[ablation], _ON_A_CPU.get(data)
    return run(options), run(f"{options} {budget[0]}") if budget else None


def _links(data: str) -> tuple[Run, Run | None]:
    run = partial(Run, f"{data}-links", f"paper/link_gae/{data}", DATA_SETS[data])
    (paper, cpu), budget = _points(data, "dgcnn-uniform"), _ON_A_CPU.get(data)
    return run(parent=paper), run(budget[1], parent=cpu) if budget else None


def _untrained(data: str, name: str, options: str) -> tuple[Run, Run | None]:
    run = partial(Run, f"{data}-{name}", f"skeleton_point/{data}", DATA_SETS[data], trains=False)
    scored = run(options or "--model.weights=medial")
    return scored, scored if data in _ON_A_CPU else None


def _comparison(data: str, category: str) -> list[TableRow]:
    *others, own = (tuple(pair.split()) for pair in _TABLE_1[data, category].split(","))
    title, suffix = category or DATA_SETS[data].title, category and f"/{category}"
    released = TableRow((title, "Point2Skeleton, measured"), (), _POINT2SKELETON, None, suffix)
    return [
        *(TableRow((title, name), figures) for name, figures in zip(_OTHERS, others, strict=True)),
        *([released] if data == "shapenet" else []),
        TableRow((title, "Graph-SENet"), own, *_points(data, "dgcnn-uniform"), suffix),
        TableRow((title, "Graph-SENet with its links"), (), *_links(data), suffix),
        *(TableRow((title, k), (), *_untrained(data, *v), suffix) for k, v in _UNTRAINED.items()),
    ]


def _costs(label: str, published: tuple[str, ...], variant: str) -> TableRow:
    run = Run(f"costs-{variant}", measure=partial(medial_costs, variant))
    return TableRow((label,), published, run, run)


TABLES = (
    Table(
        "graph-senet-1",
        "Graph-SENet, Table 1: skeleton points",
        _NOTE,
        ("shapes", "method"),
        _SCORES,
        tuple(row for shapes in _TABLE_1 for row in _comparison(*shapes)),
    ),
    Table(
        "graph-senet-2",
        "Graph-SENet, Table 2: complexity",
        "For one shape of 2,000 points, from the points to the linked skeleton. FLOPs are those "
        "of matrix products, with a multiplication and an addition as two; neighbour search and "
        "the default's fit are in the time alone. The paper's times are from another machine.",
        ("method",),
        (
            Column("parameters, MB", "megabytes", ".2f"),
            Column("GFLOPs", "gigaflops", ".1f"),
            Column("seconds", "seconds"),
        ),
        (
            TableRow(("Skeleton Merger",), ("12.2", "5.4", "0.812")),
            TableRow(("Point2Skeleton",), ("2.3", "10", "0.96")),
            _costs("Graph-SENet", ("1.88", "4.5", "0.708"), "points"),
            _costs("Graph-SENet with its links", (), "links"),
            _costs("skelight's default", (), "default"),
        ),
    ),
    Table(
        "graph-senet-3",
        "Graph-SENet, Table 3: ablation",
        _NOTE,
        ("data", "encoder", "loss"),
        _SCORES,
        tuple(
            TableRow(
                (DATA_SETS[data].title, *name.split("-")), tuple(pair.split()), *_points(data, name)
            )
            for data, figures in _TABLE_3.items()
            for name, pair in zip(_ABLATIONS, figures.split(","), strict=True)
        ),
    ),
)
