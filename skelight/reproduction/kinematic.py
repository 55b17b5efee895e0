"""The kinematic skeleton paper's Tables 3 to 7."""

from itertools import product

from skelight.reproduction.plan import Column, DataSet, Run, Table, TableRow

_MIX = DataSet(
    "the paper's mix",
    "BodyMix",
    (("root", "."), ("models", "body_models")),
    tuple(
        DataSet(name, name, (("root", name.lower()),))
        for name in ("DFaust", "EHF", "CMU", "Kids", "DanceDB")
    ),
)
_GENERATED = DataSet("generated bodies", "GeneratedBodies", (("motions", "cmu_mocap"),))
_SIZES = ("original", "small", "medium", "large")
_SCHEDULES = ("constant", "exponential", "cyclical")
_SAMPLERS = ("random", "farthest", "cluster_knn")
_RULES = ("majority", "average", "miou_weighted", "accuracy_weighted")
_ENSEMBLES = (
    (3, "large"), (3, "medium"), (5, "medium"), (7, "medium"), (5, "small"), (9, "small"),
    (13, "small"),
)  # fmt: skip

# Accuracy and mIoU, in the order of the rows below.
_TABLE_3 = """56.88 0.2862  68.84 0.3968  72.17 0.4221  71.57 0.4115
    58.98 0.3156  70.51 0.3998  72.98 0.4338  73.13 0.4322
    59.45 0.3156  70.69 0.4015  73.21 0.4319  73.71 0.4357"""
_TABLE_4 = """60.33 0.3218  67.89 0.3872  70.21 0.4221  71.30 0.3950  75.67 0.4544  77.32 0.4823
    75.21 0.4552  77.56 0.4798  78.21 0.4952  73.43 0.4407  76.21 0.4627  77.02 0.4809
    61.25 0.3405  68.45 0.395   71.34 0.4278  73.77 0.4300  76.97 0.4709  77.25 0.4823
    76.17 0.4601  77.01 0.4677  77.52 0.4881  75.33 0.4590  77.78 0.4834  78.85 0.5016
    64.78 0.3554  69.52 0.3996  72.89 0.4367  71.21 0.3976  75.12 0.4518  77.34 0.4889
    75.62 0.4547  76.95 0.4678  77.78 0.4872  73.65 0.4420  76.32 0.4644  78.23 0.4921"""
_TABLE_5 = """63.60 0.3160  64.52 0.3157  65.03 0.3398  76.54 0.4523  77.18 0.4830  77.05 0.4822
    72.18 0.4746  75.12 0.5028  75.03 0.4978  65.48 0.3474  68.42 0.3838  68.74 0.3857
    78.78 0.5120  79.25 0.5159  77.71 0.4955  73.97 0.4957  75.69 0.5151  74.25 0.4624
    72.28 0.4812  74.49 0.4965  73.29 0.4857  78.92 0.5125  80.27 0.5178  80.07 0.5164
    74.81 0.4862  75.63 0.4929  75.14 0.4923"""
_TABLE_6 = """80.69 0.5304  80.93 0.5332  80.97 0.5343  80.96 0.5342
    80.61 0.5281  80.79 0.5302  80.79 0.5305  80.80 0.5308
    80.94 0.5336  81.05 0.5355  81.06 0.5359  81.09 0.5361
    81.15 0.5374  81.22 0.5374  81.23 0.5379  81.25 0.5380
    77.58 0.4783  77.80 0.4806  77.87 0.4816  77.81 0.4809
    77.74 0.4809  77.85 0.4814  77.87 0.4817  77.88 0.4816
    77.97 0.4840  78.10 0.4847  78.13 0.4853  78.12 0.4848"""
# MPJPE without and with Limit-Radius.
_TABLE_7 = "51.81 38.87  45.07 34.51  40.38 29.57  39.57 28.85  36.21 25.40  33.39 22.82"

_SEGMENTATION = (Column("accuracy, %", "accuracy", ".1f", 100), Column("mIoU", "miou"))
_NOTE = (
    "Not comparable with the paper's figures: its 37 parts are not public, and our networks are "
    "smaller. At the scale cpu the bodies are generated, none is seen twice, and a single network "
    "has 512 points and 28,000 bodies."
)


def _paper(
    size: str,
    schedule: str = "exponential",
    copies: int = 10,
    sampler: str = "farthest",
    points: int = 1024,
    members: int = 1,
    epochs: int = 1000,
) -> Run:
    """No copies means no augmentation."""
    return Run(
        f"{members}-{size}-{schedule}-x{copies}-{sampler}-{points}-{epochs}",
        "paper/ensemble_seg/mix",
        _MIX,
        f"--model.encoder_args.size={size} --model.members={members} --model.schedule={schedule} "
        f"--data.augment={str(copies > 0).lower()} --data.copies={max(copies, 1)} "
        f"--data.sampler={sampler} --data.points={points} --trainer.max_epochs={epochs}",
    )


def _cpu(size: str, sampler: str = "farthest", augment: bool = False) -> Run:
    return Run(
        f"{size}-{sampler}{'-augmented' * augment}",
        "paper/ensemble_seg/generated",
        _GENERATED,
        f"--model.encoder_args.size={size} --model.members=1 --data.augment={str(augment).lower()} "
        f"--data.sampler={sampler} --data.points=512 --trainer.max_epochs=7",
    )


def _pairs(figures: str) -> list[tuple[str, str]]:
    words = figures.split()
    return list(zip(words[::2], words[1::2], strict=True))


_THREE_MEDIUM = Run("3-medium", "paper/ensemble_seg/generated", _GENERATED)
_DEFAULT = (
    Run("human-default", "ensemble_seg/mix", _MIX, trains=False),
    Run("human-default", "ensemble_seg/generated", _GENERATED, "--model.weights=human", False),
)


def _table_3() -> list[TableRow]:
    return [
        TableRow(
            (schedule, size),
            published,
            _paper(size, schedule, 0, epochs=300),
            _cpu(size) if schedule == "exponential" else None,
        )
        for (schedule, size), published in zip(
            product(_SCHEDULES, _SIZES), _pairs(_TABLE_3), strict=True
        )
    ]


def _table_4() -> list[TableRow]:
    return [
        TableRow(
            (schedule, size, str(copies)),
            published,
            _paper(size, schedule, copies, epochs=300),
            _cpu(size, augment=True)
            if (schedule, size, copies) == ("exponential", "small", 1)
            else None,
        )
        for (schedule, size, copies), published in zip(
            product(_SCHEDULES, _SIZES, (1, 5, 10)), _pairs(_TABLE_4), strict=True
        )
    ]


def _table_5() -> list[TableRow]:
    return [
        TableRow(
            (size, sampler, str(points)),
            published,
            _paper(size, sampler=sampler, points=points),
            _cpu(size, sampler, augment=True) if (size, points) == ("small", 512) else None,
        )
        for (size, sampler, points), published in zip(
            product(_SIZES[1:], _SAMPLERS, (512, 1024, 2048)), _pairs(_TABLE_5), strict=True
        )
    ]


def _table_6() -> list[TableRow]:
    return [
        TableRow(
            (f"{members} {size}", rule),
            published,
            _paper(size, members=members),
            _THREE_MEDIUM if (members, size) == (3, "medium") else None,
            f"_{rule}",
        )
        for ((members, size), rule), published in zip(
            product(_ENSEMBLES, _RULES), _pairs(_TABLE_6), strict=True
        )
    ]


def _table_7() -> list[TableRow]:
    networks = [*((1, size) for size in _SIZES), (3, "large"), (7, "medium")]
    return [
        *(
            TableRow(
                (f"{members} {size}",),
                published,
                _paper(size, members=members),
                _cpu(size) if members == 1 else None,
                paper_suffix="/dancedb",
            )
            for (members, size), published in zip(networks, _pairs(_TABLE_7), strict=True)
        ),
        TableRow(
            ("3 medium",), (), _paper("medium", members=3), _THREE_MEDIUM, paper_suffix="/dancedb"
        ),
        TableRow(("skelight's default",), (), *_DEFAULT, paper_suffix="/dancedb"),
    ]


def _table(number: int, title: str, headings: str, rows: list[TableRow]) -> Table:
    title = f"Kinematic skeletons, Table {number}: {title}"
    return Table(
        f"kinematic-{number}", title, _NOTE, tuple(headings.split()), _SEGMENTATION, tuple(rows)
    )


TABLES = (
    _table(3, "networks and schedules", "schedule network", _table_3()),
    _table(4, "augmentation", "schedule network copies", _table_4()),
    _table(5, "samplers", "network sampler points", _table_5()),
    _table(6, "ensembles", "members rule", _table_6()),
    Table(
        "kinematic-7",
        "Kinematic skeletons, Table 7: joints",
        f"MPJPE in mm, on DanceDB at the scale paper. {_NOTE}",
        ("members",),
        (
            Column("centroid", "mpjpe_mm_centroid", ".1f"),
            Column("Limit-Radius", "mpjpe_mm_limit_radius", ".1f"),
            Column("its own joints", "mpjpe_mm", ".1f"),
        ),
        tuple(_table_7()),
    ),
)
