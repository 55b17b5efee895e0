"""SWC, the tree format of neuron and root tracers."""

import warnings
from pathlib import Path

import numpy as np

from skelight.core.marks import FORMAT
from skelight.core.skeleton_data import SkeletonData
from skelight.errors import LeftOutWarning

_ROOT, _BRANCH = 1, 3  # the format's soma and dendrite


def write_swc(skeleton: SkeletonData, path: Path) -> None:
    """Parents come before their children, as most readers need."""
    parents = _parents(skeleton)
    numbers = {node: number for number, node in enumerate(parents, 1)} | {-1: -1}
    balls = skeleton.balls.tolist()
    rows = [
        f"{numbers[node]} {_ROOT if parent < 0 else _BRANCH} "
        f"{' '.join(map(repr, balls[node]))} {numbers[parent]}\n"
        for node, parent in parents.items()
    ]
    lost = {
        "edges that close loops": len(skeleton.edges) - sum(p >= 0 for p in parents.values()),
        "faces": len(skeleton.faces),
        "node names": len(skeleton.names or ()),
    }
    note = ", ".join(f"{name} ({count})" for name, count in lost.items() if count)
    path.write_text(f"# {FORMAT}\n" + (f"# left out: {note}\n" if note else "") + "".join(rows))
    if note:
        warnings.warn(f"SWC holds only trees; left out: {note}", LeftOutWarning, stacklevel=2)


def _parents(skeleton: SkeletonData) -> dict[int, int]:
    """A spanning forest, in an order of growth. A curve skeleton's edges already have one."""
    if skeleton.survey is not None:
        parents = dict.fromkeys(skeleton.survey.roots.tolist(), -1)
        for tail, head in skeleton.edges.tolist():
            parents.setdefault(head, tail)
        return parents
    import networkx

    graph, parents = skeleton.to_networkx(), {}
    for root in np.argsort(-skeleton.radii, kind="stable").tolist():
        if root not in parents:
            parents |= {root: -1} | {b: a for a, b in networkx.bfs_edges(graph, root)}
    return parents
