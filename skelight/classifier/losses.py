"""What the point branch minimises."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from skelight.classifier.augmentation import AugmentedShapes
from skelight.classifier.networks import PointScores

_POSE_WEIGHT = 0.3  # which way is up and whether there is a floor only serve the class


def point_loss(scores: PointScores, views: AugmentedShapes, smoothing: float) -> Tensor:
    """Cross-entropies of the class with and without being told up, of up, and of the floor."""
    if not scores.up.numel():
        return cross_entropy(scores.classes, views.targets[:, :-1], label_smoothing=smoothing)
    true_up = scores.up.gather(2, views.up[:, None, None].expand(-1, scores.up.shape[1], 1))[..., 0]
    both = torch.cat([scores.classes, scores.classes + true_up])
    of_class = cross_entropy(both, views.targets.repeat(2, 1), label_smoothing=smoothing)
    of_up = -(views.targets * true_up).sum(dim=1).mean()
    of_floor = binary_cross_entropy_with_logits(scores.floor, views.has_floor)
    return of_class + _POSE_WEIGHT * (of_up + of_floor)
