"""Where each input's results go. None replaces another, an input, or a file of the user's."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from skelight.errors import SkelightError
from skelight.io.folders import find_clouds, is_skeleton_file

FORMATS = {
    name: (f".{name}",) for name in ("json", "png", "html", "ply", "obj", "glb", "swc", "ma")
} | {"labels": (".labels.ply",), "csv": (".nodes.csv", ".edges.csv")}
_OF_KIND: dict[str, dict[str, tuple[str, ...]]] = {
    "curve": {"csv": (".summary.csv", ".branches.csv", ".cylinders.csv")},
    "human": {"bvh": (".bvh",)},
}
RIG_SUFFIXES = (".glb", ".bvh")
SUMMARY, INDEX = "summary.csv", "index.html"


def suffixes_of(formats: str | None, kind: str) -> list[str]:
    """JSON is always among them, and last, since it vouches for the others."""
    known = FORMATS | _OF_KIND.get(kind, {})
    listed = ("csv" if kind == "curve" else "") if formats is None else formats
    names = [name for word in listed.split(",") if (name := word.strip(" .").lower())]
    if unknown := [name for name in names if name not in known]:
        if unknown[0] == "bvh":
            raise SkelightError("the format bvh is for the kind human")
        raise SkelightError(f"unknown format {unknown[0]}; the known ones are {', '.join(known)}")
    return [*dict.fromkeys(s for name in names if name != "json" for s in known[name]), ".json"]


def sources_of(inputs: list[Path]) -> dict[Path, Path]:
    """Each file to read, once, and its name under the output folder."""
    names: dict[Path, tuple[Path, Path]] = {}
    for given in inputs:
        if not given.is_dir():
            names.setdefault(given.resolve(), (given, Path(given.name)))
            continue
        if not (found := find_clouds(given)):
            raise SkelightError(f"{given} holds no cloud or mesh of a known format")
        for file in found:
            names.setdefault(file.resolve(), (file, file.relative_to(given)))
    return dict(names.values())


def stems_of(
    names: dict[Path, Path], out: Path, suffixes: list[str], shared: list[str]
) -> dict[Path, Path]:
    """Each source's outputs without their suffix. `shared` are the batch's own files."""
    alike = Counter(str(name.with_suffix("")).casefold() for name in names.values())
    stems, taken = {}, {name.casefold() for name in shared}
    for source, name in names.items():
        stem = name if alike[str(name.with_suffix("")).casefold()] > 1 else name.with_suffix("")
        unique, copy = str(stem), 1
        while taken & (wanted := {f"{unique}{suffix}".casefold() for suffix in suffixes}):
            unique, copy = f"{stem}-{copy + 1}", copy + 1
        taken |= wanted
        stems[source] = out / unique
    targets = [Path(f"{stem}{suffix}") for stem in stems.values() for suffix in suffixes]
    refuse_to_lose([*targets, *(out / name for name in shared)], names)
    return stems


def refuse_to_lose(targets: Iterable[Path], inputs: Iterable[Path]) -> None:
    sources = {source.resolve() for source in inputs}
    for target in targets:
        if target.exists() and (target.resolve() in sources or not is_skeleton_file(target)):
            raise SkelightError(f"{target} is no earlier result and would be lost; change --out")
