"""The geodesic kernel paper's features the obvious way, on GUDHI and NetworkX."""

import math

import gudhi
import networkx as nx
import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import wasserstein_distance


def graph_of(points, kind, landmarks=None):
    """The 1-skeleton at the least multiple of 0.001 that connects it, and that radius."""
    if kind in ("alpha", "delaunay"):
        tree, radius_of = gudhi.AlphaComplex(points=points).create_simplex_tree(), math.sqrt
    elif kind == "witness":
        squares = cdist(points, landmarks, "sqeuclidean")
        table = [sorted(enumerate(row), key=lambda entry: entry[1]) for row in squares]
        tree, radius_of = gudhi.WitnessComplex(table).create_simplex_tree(4.0, 1), math.sqrt
    else:
        tree, radius_of = gudhi.RipsComplex(points=points).create_simplex_tree(1), lambda d: d / 2
    edges = [(*pair, radius_of(value)) for pair, value in tree.get_skeleton(1) if len(pair) == 2]
    graph = nx.Graph()
    graph.add_weighted_edges_from(edges)
    longest = max(data["weight"] for *_, data in nx.minimum_spanning_edges(graph))
    radius = np.inf if kind == "delaunay" else max(np.ceil(longest / 0.001), 1) * 0.001
    return nx.Graph((a, b) for a, b, value in edges if value <= radius), radius


def densities_of(graph):
    graph = nx.Graph(graph.subgraph(max(nx.connected_components(graph), key=len)))
    eccentricities, found = nx.eccentricity(graph), []
    for ends in (nx.center(graph, eccentricities), nx.periphery(graph, eccentricities)):
        hops = nx.multi_source_dijkstra_path_length(graph, ends)
        values = np.exp([-hops[vertex] for vertex in sorted(graph)])
        found.append(values / values.mean())
    return found


def community_matrix(points, communities=None):
    graph = graph_of(points, "alpha")[0]
    communities = communities or nx.community.asyn_fluidc(graph, 10, seed=0)
    each = [densities_of(graph.subgraph(members)) for members in communities]
    return np.array(
        [
            [
                wasserstein_distance(a[0], b[0]) / max(wasserstein_distance(a[1], b[1]), 0.001)
                for b in each
            ]
            for a in each
        ]
    )
