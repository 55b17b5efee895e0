"""Which implementation serves a tensor operation. Every route gives the same answer."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib import import_module
from typing import Literal

import numpy as np
import torch
from torch import Tensor

Route = Literal["compiled", "torch", "torch_cluster"]


@cache
def has_torch_cluster() -> bool:
    """Whether the extra is installed, and built for this torch."""
    try:
        import_module("torch_cluster")
    except ImportError, OSError:
        return False
    return True


def fastest_route(points: Tensor) -> Route:
    """Our kernels on the CPU; on CUDA torch-cluster for 3D points, and else dense torch."""
    if points.device.type == "cpu":
        return "compiled"
    if points.is_cuda and points.shape[-1] == 3 and has_torch_cluster():
        return "torch_cluster"
    return "torch"


def as_array(tensor: Tensor) -> np.ndarray:
    """A CPU tensor in the one layout that the kernels are compiled for."""
    return tensor.detach().float().contiguous().numpy()


def for_each_cloud(work: Callable[[int], None], clouds: int) -> None:
    """Run a kernel that releases the GIL on each cloud of a batch, on torch's share of threads."""
    threads = min(clouds, torch.get_num_threads())
    if threads == 1:
        for cloud in range(clouds):
            work(cloud)
        return
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, range(clouds)))


def cloud_index(points: Tensor) -> Tensor:
    """(B * N,) the cloud of each point, which is how torch-cluster takes a batch."""
    return torch.arange(len(points), device=points.device).repeat_interleave(points.shape[1])
