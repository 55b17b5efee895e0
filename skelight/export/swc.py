"""SWC, the tree format of neuron and root tracers."""

import warnings
from pathlib import Path

import numpy as np

from skelight.core.marks import FORMAT
from skelight.core.skeleton_data import SkeletonData
from skelight.core.units import unit_name
from skelight.errors import LeftOutWarning

_SOMA, _DENDRITE = 1, 3  # the format's types of node


def write_swc(skeleton: SkeletonData, path: Path) -> None:
    """Parents come before their children, as most readers need.

    A cell has one soma, so further objects are dendrites with no parent.
    """
    parents = _parents(skeleton)
    numbers = {node: number for number, node in enumerate(parents, 1)} | {-1: -1}
    balls = skeleton.balls.tolist()
    rows = [
        f"{numbers[node]} {_SOMA if numbers[node] == 1 else _DENDRITE} "
        f"{' '.join(map(repr, balls[node]))} {numbers[parent]}\n"
        for node, parent in parents.items()
    ]
    lost = {
        "edges that close loops": len(skeleton.edges) - sum(p >= 0 for p in parents.values()),
        "faces": len(skeleton.faces),
        "node names": len(skeleton.names or ()),
    }
    note = ", ".join(f"{name} ({count})" for name, count in lost.items() if count)
    comments = [FORMAT, f"unit: {unit_name(skeleton.unit)}", *[f"left out: {note}"] * bool(note)]
    path.write_text("".join(f"# {comment}\n" for comment in comments) + "".join(rows))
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
