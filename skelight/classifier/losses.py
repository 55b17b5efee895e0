"""What the point branch minimises."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, one_hot

from skelight.classifier.augmentation import AugmentedShapes
from skelight.classifier.networks import PointScores

_POSE_WEIGHT = 0.3  # which way is up and the flaws only serve the class


def point_loss(scores: PointScores, views: AugmentedShapes, smoothing: float) -> Tensor:
    """Cross-entropies of the class with and without being told up, of up, and of flaws.

    To those it adds the distance by which the tilt misses the true up.
    """
    if not scores.up.numel():
        return cross_entropy(scores.classes, views.targets[:, :-1], label_smoothing=smoothing)
    eye = torch.eye(3, device=views.up.device)
    directions = torch.cat([eye, -eye])  # UP_DIRECTIONS, without a copy from the host
    nearest = one_hot((views.up @ directions.T).argmax(dim=1), len(directions))
    true_up = (scores.up * nearest[:, None]).sum(dim=2)
    both = torch.cat([scores.classes, scores.classes + true_up])
    of_class = cross_entropy(both, views.targets.repeat(2, 1), label_smoothing=smoothing)
    of_up = -(views.targets * true_up).sum(dim=1).mean()
    misses = (directions + scores.tilts - views.up[:, None]).norm(dim=2)
    of_tilt = (misses * nearest).sum(dim=1).mean()
    of_flaws = binary_cross_entropy_with_logits(scores.flaws, views.flaws)
    return of_class + _POSE_WEIGHT * (of_up + of_flaws) + of_tilt
