"""Adjoining LAS, LAZ or COPC tiles as one scene, in bounded memory and resumably."""

import hashlib
import shutil
from collections.abc import Callable, Hashable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from scipy.ndimage import distance_transform_edt
from scipy.spatial import KDTree
from tqdm import tqdm

from skelight import __version__
from skelight.core.survey import check_height
from skelight.core.units import metres_per
from skelight.errors import SkelightError
from skelight.forest.assembly import add_metadata, assemble
from skelight.forest.blocks import Block, BlockSolver, read_block
from skelight.forest.settings import ForestSettings
from skelight.forest.terrain import MOST_SAMPLES, Terrain
from skelight.forest.tile_store import TileStore, open_store
from skelight.forest.tree import TreeModel
from skelight.runtime.caches import stamp_of
from skelight.runtime.workers import Workers
from skelight.skeleton import Skeleton

_BLOCK_POINTS = 20e6  # with its margin, which keeps a worker under 4 GB
_WIDEST_BLOCK = 5  # in margins, so that a sparse scene too has blocks to share out and to resume at


def survey_tiles(
    files: Sequence[Path],
    scratch: Path,
    workers: Workers,
    diameter_at: float | None = None,
    unit: str | None = None,
) -> Skeleton:
    """The trees of a scene with Z up, each found once and whole. It has no labels for the points.

    Args:
        files: the tiles.
        scratch: a folder that every worker sees, with room for 12 bytes a point. What a killed run
            left there is not done again.
        workers: where tiles are read and blocks are solved.
        diameter_at: as for `skelight.extract`, like `unit`. The tiles' own unit prevails.
    """
    check_height(diameter_at)
    metres_per(unit)
    files, settings = sorted({Path(file).absolute() for file in files}), ForestSettings()
    recipe = repr([__version__, settings, [(file, stamp_of(file)) for file in files]])
    folder = Path(scratch).absolute() / hashlib.sha256(recipe.encode()).hexdigest()[:16]
    store = open_store(files, folder)
    tiles = _finish(workers, store.add, [*enumerate(files)], "tile")
    solver, blocks = _plan(store, tiles, settings)
    waiting = [block for block in blocks if not solver.file(block).exists()]
    _finish(workers, solver, waiting, "block", len(blocks))
    shutil.rmtree(store.cells, ignore_errors=True)
    solved = [read_block(solver.file(block)) for block in blocks]
    if not (trees := _once_each(solved)):
        raise SkelightError("no stem was found in the tiles; trees are modelled only from stems")
    area, ground = sum(block.area for block in solved), sum(block.ground for block in solved)
    skeleton = assemble(trees, _terrain_of(solved, solver), area, ground, "z")
    skeleton.unit = store.unit or unit
    if unit not in (None, skeleton.unit):
        skeleton.warnings.append(f"The tiles are in {store.unit}, which is used, and not {unit}.")
    add_metadata(skeleton, settings, diameter_at, metres_per(skeleton.unit), store.crs)
    return skeleton


def _finish[T: Hashable, R](
    workers: Workers, task: Callable[[T], R], items: list[T], name: str, total: int = 0
) -> list[R]:
    """Run a task on all items under a progress bar. A failure is raised once the rest are done."""
    total = total or len(items)
    with closing(workers.map(task, items)) as finished:
        bar = tqdm(finished, total=total, initial=total - len(items), unit=name, disable=None)
        results = dict(iter(bar))
    found = []
    for item in items:
        if isinstance(result := results[item], SkelightError):
            raise result if name == "tile" else SkelightError(f"{name} {item}: {result}")
        found.append(result)
    return found


def _plan(
    store: TileStore, tiles: list[dict], settings: ForestSettings
) -> tuple[BlockSolver, list[tuple[int, int]]]:
    """Blocks as large as memory allows, since every block reads its margin anew."""
    cells = np.array([row for tile in tiles for row in tile["cells"]])
    sizes = [sum(count for *_, count in tile["cells"]) for tile in tiles]
    heights = [tile["canopy"] for tile in tiles]
    if not max(heights) > 0:
        raise SkelightError("nothing in the tiles rises over the ground")
    canopy = float(np.quantile(heights, 0.75, weights=sizes, method="inverted_cdf")) or max(heights)
    margin = int(np.ceil(settings.block_margin * canopy / store.cell))
    across = cells[:, :2].max() + 1
    for side in range(_WIDEST_BLOCK * margin, margin - 1, -1):
        blocks, homes = np.unique(cells[:, :2] // side, axis=0, return_inverse=True)
        if np.bincount(homes, cells[:, 2]).max() * (1 + 2 * margin / side) ** 2 < _BLOCK_POINTS:
            break
    step = max(settings.terrain_step * canopy, across * store.cell / MOST_SAMPLES)
    solver = BlockSolver(store, side, margin, canopy, float(step), settings)
    return solver, [(i, j) for i, j in blocks.tolist()]


def _once_each(blocks: list[Block]) -> list[TreeModel]:
    """Where two blocks modelled one stem, keep the model with more points."""
    trees = [tree for block in blocks for tree in block.trees]
    if not trees:
        return []
    homes = np.repeat(np.arange(len(blocks)), [len(block.trees) for block in blocks])
    feet, radii = np.array([t.centres[0, :2] for t in trees]), np.array([t.radii[0] for t in trees])
    doubles = {
        min(a, b, key=lambda number: (trees[number].point_count, number))
        for a, b in KDTree(feet).query_pairs(2 * radii.max())
        if homes[a] != homes[b] and np.linalg.norm(feet[a] - feet[b]) < radii[a] + radii[b]
    }
    return [tree for number, tree in enumerate(trees) if number not in doubles]


def _terrain_of(blocks: list[Block], solver: BlockSolver) -> Terrain:
    """Where no block has points, the nearest level stands in."""
    samples = np.vstack([block.samples for block in blocks])
    first = samples.min(axis=0)
    levels = np.full(samples.max(axis=0) - first + 1, np.nan)
    levels[*(samples - first).T] = np.concatenate([block.levels for block in blocks])
    nearest = distance_transform_edt(np.isnan(levels), return_distances=False, return_indices=True)
    origin = solver.store.origin[:2] + solver.step * first
    return Terrain(levels[*nearest], origin, solver.step, any(block.area for block in blocks))
