"""The settings of the steps around the human networks. A checkpoint's record stores them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class HumanSettings:
    """Lengths are in body heights, so that they hold in any unit and for children.

    Attributes:
        view_agreement: in the patches' unit (about a metre of an adult), the mean error that a
            first view may expect, and the mean distance between two views' joints, above which
            more views are tried.
        proportion_spread: how much the ratio of upper arm to forearm, or of thigh to shin, varies
            between people, as the standard deviation of its logarithm.
        error_ratio: the error that the votes expect, over the error that is left after
            refinement. `benchmarks/human_calibration.py` fits it.
        unseen_error_ratio: the same for a joint that the scan does not show.
        least_confidence: the mean confidence below which a whole scan is not taken for a person.
        least_confidence_in_scene: the same for a part of a scene. It is stricter, because a
            search tries many parts, and any of them could pass by chance.
        sure_confidence: the mean confidence from which a part of a scene is not split further.
        thickest: the distance from the bones within which 95 % of one body's skin lies.
        widest_shoulders: of one body. An unsure scan beyond either limit is searched for several.
        most_other: the share of a person's points that may be labelled as no part of a body.
        least_furniture: the share of a person's points from which a cluster of such points is
            part of the scene. Smaller ones, such as a prop in a hand, stay with the person.
        margin: how far from a person's surface points may still be theirs.
    """

    view_agreement: float = 0.04
    proportion_spread: float = 0.035
    error_ratio: float = 1.35
    unseen_error_ratio: float = 0.5
    least_confidence: float = 0.45
    least_confidence_in_scene: float = 0.65
    sure_confidence: float = 0.95
    thickest: float = 0.125
    widest_shoulders: float = 0.3
    most_other: float = 0.5
    least_furniture: float = 0.04
    margin: float = 0.06
