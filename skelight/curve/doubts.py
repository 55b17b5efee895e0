"""Whether a scan has a curve skeleton at all, and why its result may not be trusted."""

from skelight.errors import SkelightError
from skelight.skeleton import Skeleton


def review(skeleton: Skeleton) -> None:
    """Refuse a result that explains nothing."""
    survey = skeleton.survey
    assert survey is not None
    if not survey.tallies[:, :2].any():
        raise SkelightError(
            "it has no stem, limb or leaf: it looks like ground or noise throughout"
        )
