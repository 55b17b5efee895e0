"""The names that `--format` takes, and the files that each gives."""

from skelight.errors import SkelightError

_OF_ANY_KIND: dict[str, tuple[str, ...]] = {
    "json": (),  # always written
    "png": (".png",),
    "html": (".html",),
    "ply": (".ply",),
    "obj": (".obj",),
    "glb": (".glb",),
    "swc": (".swc",),
    "ma": (".ma",),
    "labels": (".labels.ply",),
    "csv": (".nodes.csv", ".edges.csv"),
}
_OF_ONE_KIND: dict[str, dict[str, tuple[str, ...]]] = {
    "curve": {
        "csv": (".summary.csv", ".branches.csv", ".cylinders.csv", ".leaves.csv"),
        "inventory": (".plot.csv", ".taper.csv", ".classes.csv"),
        "treeqsm": (".treeqsm.csv",),
        "geojson": (".geojson",),
        "map": (".map.png",),
        "laz": (".labels.laz",),
    },
    "human": {
        "bvh": (".bvh",),
    },
}
_DEFAULTS = {"curve": "csv"}

#: The files of a person that are written from a rig.
RIG_SUFFIXES = (".glb", ".bvh")
#: The files that hold the scan's own points, with their labels.
POINT_SUFFIXES = frozenset({".labels.ply", ".labels.laz"})
#: The result; the result before any correction; and the user's mark and edits.
RESULT, AUTOMATIC, REVIEW = ".json", ".automatic.json", ".review.json"
ALL_SUFFIXES = frozenset({RESULT, AUTOMATIC, REVIEW}).union(
    *(files for table in (_OF_ANY_KIND, *_OF_ONE_KIND.values()) for files in table.values())
)


def formats_of(kind: str) -> dict[str, tuple[str, ...]]:
    """Each format that a kind of skeleton can be written in, with the suffixes of its files."""
    return _OF_ANY_KIND | _OF_ONE_KIND.get(kind, {})


def suffixes_of(formats: str | None, kind: str) -> list[str]:
    """The suffixes of the files beside the JSON, for a list of formats such as `csv,png`."""
    known = formats_of(kind)
    listed = _DEFAULTS.get(kind, "") if formats is None else formats
    names = [name for word in listed.split(",") if (name := word.strip(" .").lower())]
    for name in (name for name in names if name not in known):
        if kinds := [other for other, table in _OF_ONE_KIND.items() if name in table]:
            raise SkelightError(f"the format {name} is for the kind {' or '.join(kinds)}")
        raise SkelightError(f"unknown format {name}; the known ones are {', '.join(known)}")
    return list(dict.fromkeys(suffix for name in names for suffix in known[name]))
