"""The settings of the forest method. No length is absolute, so a scan may be in any unit."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ForestSettings:
    """A length is a share of the canopy's height, or of one tree's where it says so.

    The figures in brackets are what they come to under a canopy of 20 m.

    Attributes:
        scene_spacing: points are thinned to this to find stems (2 cm), which leaves a ring of
            them on a stem of 5 cm.
        terrain_step: between samples of the terrain (50 cm). Few cells as wide lack a ground point.
        steepest_slope: rise over run. What rises more steeply from a lower point is not ground.
        ground_band: points this close over the terrain are ground or litter (13 cm).
        least_ground_cover: the share of the plan that must show ground for it to count as scanned.
        stem_band: the heights between which stems are looked for (0.4 to 5 m).
        stem_radii: the largest radius of each search for stems (13 and 80 cm).
        least_trunk: a stem must be followed this far to be a tree (1.2 m).
        crown_spacing: points are thinned to this to share them among the trees (10 cm).
        size_exponent: a path costs less by this power of its stem's radius, as thick stems carry
            wide crowns (Tao et al., 2015).
        climb_cost: of a vertical step against a level one, since a crown stands over its stem.
        path_steps: the `StepCosts` of gaps, turns and detours on a path through the crowns.
        gap_stride: gaps are bridged between one point in so many, which is as many times as fast.
        widest_gap: nothing is joined to a tree across more than this (2 m).
        block_margin: how far a crown may reach out of its block of a tiled scene (7 m).
        tree_spacing: of a tree's own height. Its points are thinned to this (2.9 cm), which is
            its budget.
        least_points: a stem that is left with fewer is no tree.
        stray_gap: of a tree's own height. No limb ends at a point whose second nearest neighbour is
            further off (25 cm), unless the whole tree is as sparse.
        least_branch: of a tree's own height. A shorter shoot is not traced (25 cm).
        butt_height: of a tree's own height. No branch ends lower than this (50 cm).
        least_isolation: wood has at least this share of the points around it on its own axis.
            Evenly spread foliage has 0.25 and a sheet 0.5.
        least_hidden: of the trunk's radius. A path that carries enough to be this thick is wood,
            even where foliage hides it.
        leafy_margin: a tree is in leaf if its crown's sphericity exceeds its isolation by this.
            Bare trees fall short by 0 to 0.25, and leafy ones exceed it by 0.2 to 0.5.
    """

    scene_spacing: float = 1 / 1000
    terrain_step: float = 1 / 40
    steepest_slope: float = 1.0
    ground_band: float = 1 / 150
    least_ground_cover: float = 0.3
    stem_band: tuple[float, float] = (0.02, 0.25)
    stem_radii: tuple[float, float] = (1 / 150, 1 / 25)
    least_trunk: float = 0.06
    crown_spacing: float = 1 / 200
    size_exponent: float = 0.75
    climb_cost: float = 0.7
    path_steps: tuple[int, float, float] = (3, 4.0, 2.0)
    gap_stride: int = 4
    widest_gap: float = 0.1
    block_margin: float = 0.35
    tree_spacing: float = 1 / 700
    least_points: int = 32
    stray_gap: float = 1 / 80
    least_branch: float = 1 / 80
    butt_height: float = 0.025
    least_isolation: float = 0.7
    least_hidden: float = 0.08
    leafy_margin: float = 0.08
