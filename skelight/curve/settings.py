"""The settings of the steps that divide a leafy scan into plants, stems and leaves."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PlantSettings:
    """They are stored with the weights. `benchmarks/crop_settings.py` shows what each is worth.

    A spacing is the distance from a point to its fourth nearest neighbour.

    Attributes:
        least_leaf_share: of the cells. With fewer sure, wide leaves, the scan is of bare stems.
        most_points: a scan is thinned to about this many, which bounds the time.
        neighbours: the links of each point. Fewer break thin leaves, and more join close ones.
        widest_gap: the longest link across a gap, as a share of the scan's diagonal.
        leaf_toll: what a step on a leaf costs against one on a stem, so that paths follow stems.
        crossing_toll: the cost of a step between points that vote for different axes or midribs.
        foot_height: how much higher than its neighbour a plant may begin, in their height.
        least_plant: what a further plant must have, as a share of the largest one's points.
        band: the length of a cross-section that is labelled as a whole, in spacings.
        least_arm: an arm this long counts, as a share of the plant's longest path.
        stalk_swelling: a stalk carries two such arms, and is at most this many times as thick as
            is usual for what does. Where a leaf joins it, it is thicker.
        stalk_reach: how far from its axis a stalk's points lie, in its usual radii.
        stalk_odds: the log odds that those points are stem, which add to the network's.
        arm_odds: likewise the log odds that what leads to only one tip is a leaf.
        return_cost: of a stem beyond a leaf, as a share of the evidence in the whole plant.
        sure_leaf: the log odds from which a point beside a stem is a leaf's all the same.
        least_stem: of a plant's points. With less, it is taken to be leaves alone.
        crossing: votes further apart than this many half-widths are for different leaves.
        tip_spacings: how far a leaf's tip must stand out from the next leaf, in spacings,
        tip_widths: and in its own half-widths besides, so that a lobe is no leaf.
        least_leaf: the fewest points that show a leaf.
        clear_of_stem: some part of a leaf lies this many radii outside the traced stem.
        off_stem: a point this many radii outside the traced stem belongs to a leaf that it adjoins.
    """

    least_leaf_share: float = 0.16
    most_points: int = 16_000
    neighbours: int = 8
    widest_gap: float = 0.12
    leaf_toll: float = 1.5
    crossing_toll: float = 4.0
    foot_height: float = 0.05
    least_plant: float = 0.08
    band: float = 2.0
    least_arm: float = 0.06
    stalk_swelling: float = 1.4
    stalk_reach: float = 1.4
    stalk_odds: float = 3.0
    arm_odds: float = 1.0
    return_cost: float = 0.1
    sure_leaf: float = 1.0
    least_stem: float = 0.015
    crossing: float = 1.0
    tip_spacings: float = 6.0
    tip_widths: float = 1.0
    least_leaf: int = 10
    clear_of_stem: float = 3.0
    off_stem: float = 0.5
