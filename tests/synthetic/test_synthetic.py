import numpy as np
import pytest
from scipy.spatial import KDTree

from skelight.geometry.balls import significant_balls
from skelight.synthetic.families import FAMILIES
from skelight.synthetic.primitives import Box, Lathe
from skelight.synthetic.solid import Part, Solid


def balls_of(*parts):
    solid = Solid(list(parts))
    surface = solid.surface(np.random.default_rng(0), 30_000)
    return surface.points[:1500], solid.medial_balls(surface, np.arange(1500))


@pytest.mark.parametrize(
    ("primitive", "area"),
    [
        (Box(np.array([1, 2, 3.0])), 88),
        (Box(np.ones(3), 1.0), 4 * np.pi),
        (Lathe.capsule(0.5, 0.5, 1), 3 * np.pi),
        (Lathe.ring(1, 0.25), np.pi**2),
    ],
)
def test_areas(primitive, area):
    assert primitive.area == pytest.approx(area, rel=2e-3)


@pytest.mark.parametrize("radius", [0.008, 0.3])
def test_a_bent_tubes_balls_lie_on_its_arc(radius):
    _, balls = balls_of(Part(Lathe.capsule(radius, radius, 0.9), curvature=1.0))
    off_arc = np.hypot(np.hypot(balls[:, 0] - 1, balls[:, 2]) - 1, balls[:, 1])
    assert np.median(off_arc) < 0.03 * radius
    assert np.median(balls[:, 3]) == pytest.approx(radius, rel=0.03)


@pytest.mark.parametrize("half_thickness", [0.002, 0.2])
def test_a_slabs_significant_balls_lie_in_its_middle(half_thickness):
    points, balls = balls_of(Part(Box(np.array([1, 0.8, half_thickness]))))
    balls = significant_balls(points, balls)
    assert np.quantile(np.abs(balls[:, 2]), 0.75) < 0.15 * half_thickness
    assert np.median(balls[:, 3]) == pytest.approx(half_thickness, rel=0.05)


def test_a_union_has_one_axis_and_not_its_parts_own():
    halves = [
        Part(Box(np.array([1, 1, 0.06])), position=np.array([0, 0, z])) for z in (-0.04, 0.04)
    ]
    assert np.median(balls_of(*halves)[1][:, 3]) == pytest.approx(0.1, rel=0.03)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("seed", range(3))
def test_balls_are_inside_and_empty(family, seed):
    rng = np.random.default_rng(seed)
    solid = FAMILIES[family](rng)
    balls = solid.medial_balls(solid.surface(rng, 30_000), np.arange(300))
    clearance = KDTree(solid.surface(rng, 30_000).points).query(balls[:, :3])[0]
    assert solid.contains(balls[:, :3]).mean() > 0.97
    assert np.quantile(balls[:, 3] - clearance, 0.9) < 0.005
