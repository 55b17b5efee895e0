"""The device that a network runs on."""

import torch

from skelight.errors import SkelightError


def device_named(name: str | torch.device) -> torch.device:
    """A device such as `cpu`, `cuda:1` or `mps`. One that this machine lacks is an error."""
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).partition("\n")[0].partition(". ")[0]
        raise SkelightError(f"the device {name} cannot be used: {cause}") from error
