"""Small constant arrays as tensors. Copying one anew in each step would make a GPU wait."""

from functools import cache

import numpy as np
import torch
from torch import Tensor


def constant(values: np.ndarray, like: Tensor) -> Tensor:
    """`values` on the device of `like`, and if they are floats, with its type. Do not change it."""
    kind = like.dtype if values.dtype.kind == "f" else None
    return _cached(values.tobytes(), values.dtype, values.shape, kind, like.device)


@cache
def _cached(
    data: bytes,
    stored: np.dtype,
    shape: tuple[int, ...],
    kind: torch.dtype | None,
    device: torch.device,
) -> Tensor:
    with torch.inference_mode(False):  # training may use what a validation made
        return torch.tensor(np.frombuffer(data, stored).reshape(shape), dtype=kind).to(device)
