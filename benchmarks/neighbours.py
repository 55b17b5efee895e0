"""Every route of neighbour search and sampling, on 4 x 2,000 points and one thread."""

from functools import partial

import torch
from timing import header, row, seconds

from skelight.geometry.neighbours import knn
from skelight.geometry.routes import has_torch_cluster
from skelight.geometry.sampling import sample

if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.manual_seed(0)
    points, features = torch.rand(4, 2000, 3), torch.rand(4, 2000, 64)
    jobs = {
        "20 neighbours in 3D": partial(knn, points, 20),
        "20 neighbours in 64D": partial(knn, features, 20),
        "farthest 500": partial(sample, points, 500, "farthest"),
        "Cluster-KNN 500": partial(sample, points, 500, "cluster_knn"),
    }
    routes = ["compiled", "torch", *["torch_cluster"] * has_torch_cluster()]
    header("ms", *routes)
    for name, job in jobs.items():
        row(name, *(f"{1000 * seconds(partial(job, route=route)):.1f}" for route in routes))
