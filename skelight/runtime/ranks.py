"""Rows by shape id, across the processes of a distributed run."""

from typing import Any

import torch.distributed


def merged_over_ranks[Row](rows: dict[str, Row]) -> dict[str, Row]:
    """The sampler repeats shapes to even out the ranks; merging by id drops the repeats."""
    if not (torch.distributed.is_available() and torch.distributed.is_initialized()):
        return rows
    shares: list[Any] = [None] * torch.distributed.get_world_size()
    torch.distributed.all_gather_object(shares, rows)
    return {name: row for share in shares for name, row in share.items()}
