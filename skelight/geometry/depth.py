"""Depth cameras: the points of an image, and what a camera sees of a mesh."""

from dataclasses import dataclass

import numpy as np

from skelight.runtime.jit import compiled

_PIXELS = 152
_MARGIN = 5
_NOTHING = np.float32(-1e30)


def depth_points(depth: np.ndarray, per_pixel: float) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
    """Points (N, 3) with Y up and Z away, and their pixels. `per_pixel` is 1 / the focal length."""
    rows, columns = pixels = np.nonzero(np.isfinite(depth) & (depth > 0))
    rays = per_pixel * np.column_stack([columns - depth.shape[1] / 2, len(depth) / 2 - rows])
    return depth[rows, columns, None] * np.column_stack([rays, np.ones(len(rays))]), pixels


@dataclass
class DepthImage:
    """A mesh seen from far along +Z of `view` (3, 3), whose columns are the camera's axes.

    Attributes:
        heights: (P, P) towards the camera.
        faces: (P, P) the face at each pixel, or -1.
        corner: (2,) where the first pixel is.
    """

    view: np.ndarray
    heights: np.ndarray
    faces: np.ndarray
    corner: np.ndarray
    pixel: float

    @classmethod
    def of(cls, view: np.ndarray, vertices: np.ndarray, faces: np.ndarray) -> DepthImage:
        projected = np.ascontiguousarray((vertices @ view).T, np.float32)
        pixel = float(np.ptp(projected[:2], axis=1).max()) / (_PIXELS - 1 - 2 * _MARGIN)
        corner = projected[:2].min(axis=1) - _MARGIN * pixel
        projected[:2] = (projected[:2] - corner[:, None]) / pixel
        return cls(view, *_rasterise(projected, faces), corner, pixel)

    def sees(self, points: np.ndarray) -> np.ndarray:
        """(N,) true for those of the mesh's `points` (N, 3) that pass the depth test."""
        x, y, z = self.view.T @ points.T
        i, j = ((np.stack([x, y]) - self.corner[:, None]) / self.pixel + 0.5).astype(int)
        return (self.faces[i, j] >= 0) & (z > self.heights[i, j] - 1.2 * self.pixel)


@compiled(fastmath=True)
def _rasterise(projected: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Z-buffer rendering of vertices (3, V) in pixels. Returns heights and faces, (P, P) each."""
    xs, ys, zs = projected[0], projected[1], projected[2]
    heights, shown = np.full((_PIXELS, _PIXELS), _NOTHING), np.full((_PIXELS, _PIXELS), -1)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        x, y = xs[a], ys[a]
        bx, by, cx, cy = xs[b] - x, ys[b] - y, xs[c] - x, ys[c] - y
        area = bx * cy - by * cx
        if abs(area) < 1e-9:
            continue
        for i in range(int(np.ceil(x + min(0, bx, cx))), int(x + max(0, bx, cx)) + 1):
            for j in range(int(np.ceil(y + min(0, by, cy))), int(y + max(0, by, cy)) + 1):
                u, v = ((i - x) * cy - (j - y) * cx) / area, ((j - y) * bx - (i - x) * by) / area
                z = (1 - u - v) * zs[a] + u * zs[b] + v * zs[c]
                if min(u, v, 1 - u - v) >= 0 and z > heights[i, j]:
                    heights[i, j], shown[i, j] = z, face
    return heights, shown
