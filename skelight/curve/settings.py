"""The settings of the steps that follow the network."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CurveSettings:
    """They are stored with the weights. `benchmarks/curve_settings.py` shows what each is worth.

    A link across a gap costs the angles at its two ends, in radians, plus the terms named `_cost`.

    Attributes:
        widest_gap: that is bridged, as a share of the scan's diagonal.
        link_limit: the highest cost of a link.
        side_turn: the angle that is charged for meeting a branch's side, and the most for a tip.
        gap_cost: of the widest gap.
        twig_cost: of a tip e times as thin as the thickest part of the thinner component.
        swell_cost: of a change in radius by a factor of e.
        tip_cost: of a tip at which the network is sure that the branch ends.
        crowd_cost: of a loop, in a component with e times as many tips.
        standing_cost: of a link between the sides of components that begin at one level.
        least_branch: how far a branch must stand out, in its radii, beside what noise explains.
        sure_ground: the mean probability from which a patch is ground.
        leaf_bulk: a scan has leaves if their half-width, in diagonals, times their share against
            the wood's exceeds this,
        blade_share: or if this share of it is sure leaves that are much wider than their stems.
        leaf_toll: what a step on a leaf costs more than one on a stem, so that paths follow stems.
        rise_cost: a stem that begins higher by the plant's height over this must be e times as
            large to be the plant's foot.
        least_plant: what a further plant must have, as a share of the largest one's points.
        leaf_odds: the log odds of a leaf that are added to the network's, less
        load_odds: times the share of the plant that lies beyond, plus
        width_odds: times the log of the width against the stems' usual one.
        least_stem: of the stems' points. A smaller patch of stem is part of a leaf.
        tip_spacings: how far a leaf's tip must stand out from the next leaf, in point spacings,
        tip_widths: and in its own half-widths besides, so that a lobe is no leaf.
        clearance: a leaf has a few points this many radii away from its stem.
    """

    widest_gap: float = 0.15
    link_limit: float = 2.1
    side_turn: float = 0.7
    gap_cost: float = 0.7
    twig_cost: float = 0.25
    swell_cost: float = 0.4
    tip_cost: float = 0.45
    crowd_cost: float = 0.29
    standing_cost: float = 1.0
    least_branch: float = 0.9
    sure_ground: float = 0.9
    leaf_bulk: float = 0.015
    blade_share: float = 0.1
    leaf_toll: float = 0.5
    rise_cost: float = 4.0
    least_plant: float = 0.08
    leaf_odds: float = 3.8
    load_odds: float = 8.5
    width_odds: float = 1.0
    least_stem: float = 0.03
    tip_spacings: float = 7.0
    tip_widths: float = 0.6
    clearance: float = 3.5
