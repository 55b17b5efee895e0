"""Runs one peer on saved clouds. It needs the peers' own environment: see the Makefile.

    python curve_peers.py PEER VOXELS FOLDER

Each `FOLDER/*.npy` gets a `*.PEER-VOXELS.npz` of nodes, edges and seconds. VOXELS is the number of
voxels along the cloud's diagonal, the setting that both peers are most sensitive to.
"""

import contextlib
import io
import sys
import time
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree


def pygel(points, voxel):
    from pygel3d import graph

    _, cell, counts = np.unique(
        np.floor(points / voxel).astype(int), axis=0, return_inverse=True, return_counts=True
    )
    means = np.column_stack([np.bincount(cell.ravel(), axis) / counts for axis in points.T])
    source = graph.Graph()
    for mean in means:
        source.add_node(mean)
    for node, others in enumerate(KDTree(means).query(means, 31)[1][:, 1:].tolist()):
        for other in others:
            source.connect_nodes(node, other)
    found = graph.MSLS_skeleton(source)
    found.cleanup()
    edges = [(a, b) for a in found.nodes() for b in found.neighbors(a) if a < b]
    return np.array(found.positions()), np.array(edges)


def pc_skeletor(points, voxel):
    import open3d
    from pc_skeletor import LBC

    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    contraction = LBC(point_cloud=cloud, down_sample=voxel)
    contraction.extract_skeleton()
    contraction.extract_topology()
    found = contraction.skeleton_graph  # before the simplification, which cuts across curves
    rows = {node: row for row, node in enumerate(found.nodes)}
    nodes = np.array([found.nodes[node]["pos"] for node in rows])
    return nodes, np.array([(rows[a], rows[b]) for a, b in found.edges])


if __name__ == "__main__":
    name, voxels, folder = sys.argv[1:]
    peer = {"PyGEL3D": pygel, "pc-skeletor": pc_skeletor}[name]
    __import__("pygel3d.graph" if peer is pygel else "pc_skeletor")  # not part of their time
    for file in sorted(Path(folder).glob("*.npy")):
        points = np.load(file)
        start = time.perf_counter()
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                nodes, edges = peer(points, np.linalg.norm(np.ptp(points, axis=0)) / int(voxels))
        except Exception as error:  # a peer's failure is a result
            print(f"{name} failed on {file.name}: {error!r}", file=sys.stderr)
            continue
        seconds = time.perf_counter() - start
        np.savez(
            file.with_suffix(f".{name}-{voxels}.npz"), nodes=nodes, edges=edges, seconds=seconds
        )
