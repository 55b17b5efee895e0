"""A terrestrial laser scanner that casts rays at cones and discs."""

import numpy as np

from skelight.runtime.jit import compiled


def cast_rays(
    origin: np.ndarray, step: float, cones: np.ndarray, discs: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first hit of each ray of a panorama from `origin` (3,), `step` radians apart.

    `cones` (K, 2, 4) have a centre and a radius at each end. `discs` (L, 7) have a centre, a unit
    normal and a radius. Returns the hits' directions (N, 3), ranges (N,) and shapes (N,), in which
    the discs are numbered after the cones.
    """
    columns = round(2 * np.pi / step)
    azimuths = 2 * np.pi * np.arange(columns) / columns
    elevations = np.pi * (np.arange(columns // 2) + 0.5) / (columns // 2) - np.pi / 2
    turns, tilts = (np.column_stack([np.cos(a), np.sin(a)]) for a in (azimuths, elevations))
    cones, discs = cones - [*origin, 0], discs - [*origin, 0, 0, 0, 0]
    half_lengths = np.linalg.norm(cones[:, 1, :3] - cones[:, 0, :3], axis=1) / 2
    reaches = np.hypot(half_lengths, cones[..., 3].max(axis=1))
    balls = np.vstack([np.c_[cones[..., :3].mean(axis=1), reaches], discs[:, [0, 1, 2, 6]]])
    ranges, shapes = _depth_buffer(turns, tilts, balls, cones, discs)
    rows, turn = np.nonzero(shapes >= 0)
    directions = np.column_stack([tilts[rows, :1] * turns[turn], tilts[rows, 1]])
    return directions, ranges[rows, turn], shapes[rows, turn]


@compiled(fastmath=True)
def _depth_buffer(
    turns: np.ndarray, tilts: np.ndarray, balls: np.ndarray, cones: np.ndarray, discs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Try each shape against the rays that meet its bounding ball."""
    rows, columns = len(tilts), len(turns)
    ranges, shapes = np.full((rows, columns), 1e30), np.full((rows, columns), -1, np.int32)
    for shape in range(len(balls)):
        x, y, z, reach = balls[shape]
        level = np.hypot(x, y)
        rise = np.arcsin(reach / np.hypot(level, z)) if reach < np.hypot(level, z) else np.pi
        sweep = np.arcsin(reach / level) if reach < level else np.pi
        row, column = np.arctan2(z, level) / np.pi + 0.5, np.arctan2(y, x) / (2 * np.pi) + 2
        first, last = int((row - rise / np.pi) * rows), int((row + rise / np.pi) * rows)
        left = int((column - sweep / (2 * np.pi)) * columns)
        right = int((column + sweep / (2 * np.pi)) * columns)
        for i in range(max(first, 0), min(last + 1, rows)):
            for wrapped in range(left, right + 1):
                j = wrapped % columns
                ray = (tilts[i, 0] * turns[j, 0], tilts[i, 0] * turns[j, 1], tilts[i, 1])
                if shape < len(cones):
                    hit = _range_to_cone(ray, cones, shape)
                else:
                    hit = _range_to_disc(ray, discs, shape - len(cones))
                if 0 < hit < ranges[i, j]:
                    ranges[i, j], shapes[i, j] = hit, shape
    return ranges, shapes


@compiled(fastmath=True)
def _range_to_cone(ray: tuple[float, float, float], cones: np.ndarray, n: int) -> float:
    """Where the ray from the origin enters the cone's side, or 0."""
    squared = ray_axis = start_axis = ray_start = start_start = 0.0
    for k in range(3):
        start, axis = cones[n, 0, k], cones[n, 1, k] - cones[n, 0, k]
        squared, start_start = squared + axis * axis, start_start + start * start
        ray_axis, start_axis = ray_axis + ray[k] * axis, start_axis + start * axis
        ray_start += ray[k] * start
    # At the range t, the share of the way along the cone is p t - q, and its radius is u t + v.
    p, q, growth = ray_axis / squared, start_axis / squared, cones[n, 1, 3] - cones[n, 0, 3]
    u, v = growth * p, cones[n, 0, 3] - growth * q
    a = 1 - squared * p * p - u * u
    b = ray_start - squared * p * q + u * v
    discriminant = b * b - a * (start_start - squared * q * q - v * v)
    if discriminant <= 0 or a <= 0:
        return 0.0
    hit = (b - np.sqrt(discriminant)) / a
    return hit if 0 <= p * hit - q <= 1 else 0.0


@compiled(fastmath=True)
def _range_to_disc(ray: tuple[float, float, float], discs: np.ndarray, n: int) -> float:
    """Where the ray from the origin meets the disc, or 0."""
    offset, facing, miss = 0.0, 1e-12, 0.0
    for k in range(3):
        offset, facing = offset + discs[n, k] * discs[n, 3 + k], facing + ray[k] * discs[n, 3 + k]
    hit = offset / facing
    for k in range(3):
        miss += (hit * ray[k] - discs[n, k]) ** 2
    return hit if miss <= discs[n, 6] ** 2 else 0.0
