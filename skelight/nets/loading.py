"""Building an encoder from its class path."""

from importlib import import_module
from typing import Any

from torch import nn

from skelight import nets
from skelight.errors import SkelightError


def is_own_encoder(class_path: str) -> bool:
    """Whether it names one of this package's encoders, which are safe to import."""
    return class_path in {f"skelight.nets.{name}" for name in nets.__all__}


def build_encoder(class_path: str, arguments: dict[str, Any]) -> tuple[nn.Module, int]:
    """The encoder and its `out_channels`."""
    module, _, name = class_path.rpartition(".")
    try:
        encoder_class = getattr(import_module(module), name)
    except (ImportError, AttributeError, ValueError) as error:
        raise SkelightError(f"cannot import the encoder {class_path}: {error}") from error
    if not (isinstance(encoder_class, type) and issubclass(encoder_class, nn.Module)):
        raise SkelightError(f"the encoder {class_path} is not a torch.nn.Module")
    try:
        encoder = encoder_class(**arguments)
    except TypeError as error:
        raise SkelightError(
            f"the encoder {class_path} refuses {arguments}: {error}. Give its own arguments as "
            "--model.encoder_args, or none by --model.encoder_args=null."
        ) from error
    channels = getattr(encoder, "out_channels", None)
    if not isinstance(channels, int):
        raise SkelightError(f"the encoder {class_path} needs an integer attribute out_channels")
    return encoder, channels
