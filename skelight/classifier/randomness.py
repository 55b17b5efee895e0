"""Random tensors on the device of another, from torch's random state."""

from torch import Tensor


def uniform(like: Tensor, low: float, high: float, *size: int) -> Tensor:
    """Numbers between `low` and `high`."""
    return like.new_empty(size).uniform_(low, high)


def bernoulli(like: Tensor, probability: float, *size: int) -> Tensor:
    """Booleans, each true with this probability."""
    return uniform(like, 0, 1, *size) < probability
