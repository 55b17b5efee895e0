"""A shape as a bag of local patches. Two limbs that touch spoil only the patches between them."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from skelight.geometry.nearby import knn_arrays
from skelight.kernel.maps import Maps
from skelight.runtime.jit import compiled

# In square roots of the surface's area. On a person, they reach from a wrist's width to a trunk's.
_RADII = np.array([0.04, 0.06, 0.09, 0.135, 0.2], np.float32)
_PATCHES = 1024
_NEIGHBOURS = 13
_SOFTNESS = 6.0  # a squared distance between whitened features


def patch_features(points: np.ndarray) -> np.ndarray:
    """(P, 29) for the first P of the evenly spread `points` (N, 3). No pose or size changes them.

    At each of five radii they are the area inside it, the distance to its centroid, and its three
    principal deviations. The last four say how well the centroids of successive radii agree.
    """
    distances = knn_arrays(points, _NEIGHBOURS)[0]
    areas = np.pi * distances[:, -1] ** 2 / distances.shape[1]
    scaled = np.ascontiguousarray(points.T / np.sqrt(areas.sum()), np.float32)
    sums = _moments(scaled, (areas / areas.sum()).astype(np.float32))
    masses, means = sums[..., 0], sums[..., 1:] / sums[..., :1]
    centroids = means[..., :3] / _RADII[:, None]
    products = means[..., [[3, 6, 7], [6, 4, 8], [7, 8, 5]]] / _RADII[:, None, None] ** 2
    variances = np.linalg.eigvalsh(products - centroids[..., None] * centroids[..., None, :])
    return np.hstack(
        [
            np.log(masses / _RADII**2),
            np.linalg.norm(centroids, axis=2),
            np.sqrt(variances.clip(0)).reshape(len(sums), -1),
            np.vecdot(centroids[:, 1:], centroids[:, :-1]),
        ]
    )


def bag_of_patches(features: np.ndarray, maps: Maps) -> np.ndarray:
    """(words * 30,) each word's share of the patches `features` (P, 29), and their sum there.

    This is VLAD (Jégou et al. 2010) with soft assignments, to words that k-means found.
    """
    whitened = (features - maps["patch_mean"]) @ maps["patch_whitening"]
    shares = softmax(cdist(maps["words"], whitened, "sqeuclidean") / -_SOFTNESS, axis=0)
    return np.append(shares @ whitened / len(features), shares.mean(axis=1))


@compiled(fastmath=True)
def _moments(xyz: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """(P, radii, 10) the sums of 1, x, y, z, xx, yy, zz, xy, xz and yz around each patch's centre.

    The points `xyz` (3, N) are weighted by their `areas`, and by an Epanechnikov kernel.
    """
    count = len(areas)
    sums = np.empty((min(count, _PATCHES), len(_RADII), 10), np.float32)
    near = np.empty((4, count + 1), np.float32)
    for patch in range(len(sums)):
        found = 0
        for n in range(count):
            x, y, z = (
                xyz[0, n] - xyz[0, patch],
                xyz[1, n] - xyz[1, patch],
                xyz[2, n] - xyz[2, patch],
            )
            near[0, found], near[1, found], near[2, found], near[3, found] = x, y, z, areas[n]
            found += x * x + y * y + z * z < _RADII[-1] ** 2
        for level, radius in enumerate(_RADII):
            mass = sx = sy = sz = xx = yy = zz = xy = xz = yz = np.float32(0)
            for n in range(found):
                x, y, z = near[0, n], near[1, n], near[2, n]
                inside = np.float32(1) - (x * x + y * y + z * z) / (radius * radius)
                w = near[3, n] * max(inside, np.float32(0))
                mass, sx, sy, sz = mass + w, sx + w * x, sy + w * y, sz + w * z
                xx, yy, zz = xx + w * x * x, yy + w * y * y, zz + w * z * z
                xy, xz, yz = xy + w * x * y, xz + w * x * z, yz + w * y * z
            for column, value in enumerate((mass, sx, sy, sz, xx, yy, zz, xy, xz, yz)):
                sums[patch, level, column] = value
    return sums
