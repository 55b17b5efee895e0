"""A training step of the paper's network on 4 x 2,000 points, against `EdgeConv`.

Each variant runs in a process of its own, since peak memory is per process.
"""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import torch
from skelight.datamodules import GeneratedSolids
from skelight.lightning_modules import SkeletonPoint
from timing import header, row, seconds
from torch.profiler import profile

from skelight.nets import dynamic_graph

sys.path.append(str(Path(__file__).parents[1]))
from tests.support.edge_conv_twin import on_edge_conv

VARIANTS = ("skelight", "EdgeConv, torch's kNN", "EdgeConv, our kNN")


def plain_knn(features: torch.Tensor, k: int) -> torch.Tensor:
    return torch.cdist(features.detach(), features.detach()).topk(k, largest=False).indices


def measure(variant: str, threads: int) -> tuple[float, float, float, float]:
    """Seconds per step and per batch loaded; peak MB of tensors, and MB that the process grew."""
    torch.set_num_threads(threads)
    data = GeneratedSolids(train=64, families=["assembly"], augment=True)
    loader = data.train_dataloader()
    batch = next(batch for batch in loader if batch.points.shape[1] == 2000)
    module = SkeletonPoint("skelight.nets.DynamicGraphEncoder", head="convex", links="none")
    if variant != "skelight":
        module.model.points = on_edge_conv(module.model.points)
    if "torch" in variant:
        dynamic_graph.knn = plain_knn
    optimiser = torch.optim.Adam(module.parameters())

    def step(count: int = 2000) -> None:
        optimiser.zero_grad()
        points = batch.points[:, :count]
        module.paper_losses(points, module.model.points(points))["loss"].backward()
        optimiser.step()

    step(32)  # loads the compiled kernels, which is no part of a step
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    time = seconds(step)
    grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
    with profile(profile_memory=True) as traced:
        step()
    events = sorted(traced.profiler.kineto_results.events(), key=lambda event: event.start_ns())
    held = torch.tensor([event.nbytes() for event in events if event.name() == "[memory]"])
    return time, seconds(lambda: list(loader)) / len(loader), held.cumsum(0).max() / 2**20, grown


if __name__ == "__main__":
    header(
        "threads",
        "network",
        "s a step",
        "ratio",
        "tensors, MB",
        "ratio",
        "process, MB",
        "loader, s",
    )
    for threads in (1, 2):
        ours = None
        for variant in VARIANTS:
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                time, loading, peak, grown = pool.submit(measure, variant, threads).result()
            ours = ours or (time, peak)
            ratios = f"{time / ours[0]:.1f}", f"{peak / ours[1]:.1f}"
            cells = f"{time:.2f}", ratios[0], f"{peak:.0f}", ratios[1], f"{grown:.0f}"
            row(threads, variant, *cells, f"{loading:.4f}")
