"""Whether two cells lie on the same leaf, from what the network says of each."""

import torch
from torch import Tensor

EMBEDDING = 8
#: Per cell: its share of the bias, the weight of its vote for the centre, and an embedding.
KEY_CHANNELS = 2 + EMBEDDING
_SMOOTHING = 1e-3  # keeps a distance differentiable at zero


def leaf_affinity(leaves: Tensor, keys: Tensor, a: Tensor, b: Tensor) -> Tensor:
    """(E,) the log odds that the cells `a` (E,) and `b` (E,) are parts of one leaf.

    They fall with the distance between the cells' embeddings, and between their votes for the
    leaf's centre (a semi-convolutional embedding, Novotny et al. 2018). Keys of zero give zero.

    Args:
        leaves: (N, 4) each cell's vote for its leaf's centroid and size.
        keys: (N, KEY_CHANNELS).
        a: rows of those.
        b: rows of those.
    """
    rows = torch.cat([leaves, keys], dim=1)
    first, second = rows.index_select(0, a), rows.index_select(0, b)
    squares, (sizes, bias, weight) = (first - second).square(), (first + second)[:, 3:6].T
    apart = (64 * squares[:, :3].sum(dim=1) / sizes**2).log1p()
    unlike = (squares[:, 6:].sum(dim=1) + _SMOOTHING**2).sqrt() - _SMOOTHING
    return 2 * (bias - unlike) - weight * apart
