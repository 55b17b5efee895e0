"""What the point branch minimises."""

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from skelight.classifier.networks import ViewScores

_FLAW_WEIGHT = 0.5  # the flaws only serve the answer


def point_loss(scores: ViewScores, answers: Tensor, flaws: Tensor, smoothing: float) -> Tensor:
    """Cross-entropies against the true `answers` and `flaws`, as `AugmentedShapes` has them."""
    if scores.flaws is None:
        return cross_entropy(scores.answers, answers[:, :-2], label_smoothing=smoothing)
    of_flaws = binary_cross_entropy_with_logits(scores.flaws, flaws)
    return (
        cross_entropy(scores.answers, answers, label_smoothing=smoothing) + _FLAW_WEIGHT * of_flaws
    )
