"""`skelight extract`."""

import argparse
import sys
from collections import Counter
from pathlib import Path

from skelight.errors import SkelightError, blaming

_Y_UP_SUFFIXES = (".glb", ".gltf")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="a cloud, a mesh or a folder of them")
    add("--kind", choices=["medial"], help="the kind of skeleton; needed unless --weights is given")
    add("--out", type=Path, default=Path("skeletons"), metavar="DIR", help="default: skeletons")
    add("--format", default="json", help="any of json,png,ply,obj,ma; JSON is always written")
    add("--up", choices=list("xyz"), help="up in pictures; default: y for glTF, else z")
    add("--nodes", type=int, metavar="N", help="nodes per skeleton; default: 100")
    add("--weights", type=Path, metavar="FILE", help="a checkpoint from your own fit")
    add("--encoder", metavar="CLASS", help="permit importing that checkpoint's own encoder")


def run(options: argparse.Namespace) -> bool:
    """Whether every input gave a skeleton. A bad file does not stop the others."""
    if options.kind is None and options.weights is None:
        raise SkelightError("give --kind medial, or --weights FILE")
    from skelight.extraction import Extractor
    from skelight.io import read

    suffixes = _suffixes(options.format)
    stems = _output_stems(options.inputs, options.out, suffixes)
    extractor = Extractor(options.kind, options.weights, options.encoder)
    failures = 0
    for source, stem in stems.items():
        up = options.up or ("y" if source.suffix.lower() in _Y_UP_SUFFIXES else "z")
        try:
            with blaming(source):
                cloud = read(source)
                skeleton = extractor(cloud, options.nodes)
            for suffix in suffixes:
                skeleton.save(f"{stem}{suffix}", cloud, up)
        except SkelightError as error:
            print(f"skelight: {error}", file=sys.stderr)
            failures += 1
            continue
        sizes = (
            f"{len(skeleton.nodes)} nodes, {len(skeleton.edges)} edges, {len(skeleton.faces)} faces"
        )
        assumed = f" (drawn with {up} up)" if ".png" in suffixes and not options.up else ""
        print(f"{source}: {sizes} -> {stem}{', '.join(suffixes)}{assumed}")
    return failures == 0


def _suffixes(formats: str) -> list[str]:
    from skelight.io import WRITERS

    names = [name.strip(" .").lower() for name in formats.split(",")]
    suffixes = list(dict.fromkeys([".json", *(f".{name}" for name in names if name)]))
    if unknown := [suffix for suffix in suffixes if suffix not in WRITERS]:
        raise SkelightError(f"unknown format {unknown[0]}; the known ones are {', '.join(WRITERS)}")
    return suffixes


def _output_stems(inputs: list[Path], out: Path, suffixes: list[str]) -> dict[Path, Path]:
    """Each source's outputs without their suffix. None replaces another, or a scan."""
    from skelight.io import find_clouds, is_skeleton_file

    names: dict[Path, Path] = {}
    for given in inputs:
        if not given.is_dir():
            names[given] = Path(given.name)
            continue
        if not (found := find_clouds(given)):
            raise SkelightError(f"{given} holds no cloud or mesh of a known format")
        names |= {file: file.relative_to(given) for file in found}
    shared = Counter(str(name.with_suffix("")).casefold() for name in names.values())
    stems, taken, sources = {}, set(), {source.resolve() for source in names}
    for source, name in names.items():
        stem = name if shared[str(name.with_suffix("")).casefold()] > 1 else name.with_suffix("")
        unique, copy = str(stem), 1
        while unique.casefold() in taken:
            unique, copy = f"{stem}-{copy + 1}", copy + 1
        taken.add(unique.casefold())
        stems[source] = out / unique
        for target in (Path(f"{out / unique}{suffix}") for suffix in suffixes):
            if target.exists() and (target.resolve() in sources or not is_skeleton_file(target)):
                raise SkelightError(
                    f"{target} is no earlier result and would be lost; change --out"
                )
    return stems
