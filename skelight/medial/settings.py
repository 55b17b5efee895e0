"""The settings of the steps after the network. A checkpoint's record stores them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class MeshSettings:
    """How the votes become a mesh, chosen on validation shapes.

    A simplex's misfit is its mean distance from the votes, divided by the tolerance.

    Attributes:
        spare_share: the share of the nodes that is kept back for remeshing to place.
        surface_neighbours: per point, in the graph along which geodesic distance is measured.
        ball_neighbours: more neighbours, by their balls' centres. They join a sheet's two sides.
        full_confidence: a vote with less confidence is slower to become a node.
        crowding_power: a cell's priority grows with its points to this power, or a tree's twigs
            would take every node from its trunk.
        node_distance_in_radii: the least distance between nodes, in their radii.
        node_distance_in_spacings: the same in point spacings. The larger of the two holds.
        tolerance_in_radii: how far a simplex may be from the votes, in its nodes' radii.
        tolerance_in_spacings: the same in point spacings. The larger of the two holds.
        sag: how far a sheet may curve from a triangle, as a share of its longest side.
        sliver_height: the least height of a triangle, as a share of its longest side.
        sliver_height_in_radii: the same in its nodes' radii. Flatter ones lie along a curve.
        notch_misfit: the largest misfit of a triangle that fills a notch. Votes thin out at a
            rim, so it is above 1.
        hole_misfit: a small hole is closed below this misfit. Random sampling leaves bare
            patches, so a hole needs strong evidence.
        detour: an edge is added if the way round is this many times longer.
        detour_off_votes: the same for an edge with a misfit above 1.
        longest_gap: in point spacings, the gap that a tip may bridge to another piece.
        gap_angle: in degrees, how far that piece may be from straight ahead.
    """

    spare_share: float = 0.15
    surface_neighbours: int = 10
    ball_neighbours: int = 8
    full_confidence: float = 0.5
    crowding_power: float = 0.4
    node_distance_in_radii: float = 0.5
    node_distance_in_spacings: float = 1.0
    tolerance_in_radii: float = 0.15
    tolerance_in_spacings: float = 0.6
    sag: float = 0.07
    sliver_height: float = 0.15
    sliver_height_in_radii: float = 0.2
    notch_misfit: float = 1.35
    hole_misfit: float = 1.8
    detour: float = 2.0
    detour_off_votes: float = 5.0
    longest_gap: float = 6.0
    gap_angle: float = 25.0


@dataclass(frozen=True)
class FitSettings:
    """The settings of the fit and of remeshing, chosen on validation shapes.

    Lengths are in the frame [-1, 1]. Weights are relative to that of the points' mean distance
    from the swept surface.

    Attributes:
        contact_weight: of the swept spheres' mean distance from their nearest points.
        node_contact_weight: of the same for the nodes alone, so that no corner juts out.
        contact_step: the spacing of the swept spheres.
        contact_slack: in point spacings. A sphere that touches the surface still misses the
            nearest sample of it, by about this much sideways.
        contact_reach: in point spacings. A sphere further than this from any point spans a gap,
            and is not made to swell until it touches.
        vote_weight: of the votes' mean distance from the skeleton.
        inside_weight: of a node's squared distance outside the votes. A sphere touching the
            surface from outside fits the points as well as one within.
        inside_slack: in point spacings, how far outside them a node may be at no cost.
        anchor_weight: of a spring from each node to its start, which holds nodes with few points.
        wall_weight: of a node's squared offset from the votes' sheet or curve, in radii. Without
            it nodes leave a thin curved wall, so that their flat triangles can straddle it.
        thinnest_wall: the smallest radius that counts in that term. A node of a wall this thin is
            also kept from sliding off its vote.
        wall_reach: beyond this offset that term lets go, as in Geman and McClure's loss, because
            the fit has then found a part that the network missed.
        small_error: below this length an error counts by its square, as in Huber's loss.
        damping: the penalty on a step, which keeps the equations solvable.
        smoothing: the penalty on the difference between linked nodes' steps.
        longest_step: in point spacings, the most that one step changes a node's ball.
        remesh_steps: Gauss-Newton steps before each splitting and before each collapsing.
        remesh_surplus: the share of extra nodes that splitting may add for collapsing to remove.
        branch_share: the most new tips in a round, as a share of the nodes.
        rim_tolerance: in point spacings, how far a rim's spheres may miss the points.
    """

    contact_weight: float = 1.0
    node_contact_weight: float = 0.08
    contact_step: float = 0.04
    contact_slack: float = 0.22
    contact_reach: float = 1.5
    vote_weight: float = 0.02
    inside_weight: float = 0.3
    inside_slack: float = 0.5
    anchor_weight: float = 0.004
    wall_weight: float = 0.04
    thinnest_wall: float = 0.001
    wall_reach: float = 0.012
    small_error: float = 0.004
    damping: float = 0.0003
    smoothing: float = 0.0003
    longest_step: float = 1.0
    remesh_steps: int = 2
    remesh_surplus: float = 0.4
    branch_share: float = 0.08
    rim_tolerance: float = 0.15
