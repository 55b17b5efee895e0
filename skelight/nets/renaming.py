"""Loading weights that were saved before a layer was renamed."""

from functools import partial
from typing import Any

from torch import nn


def accept_old_names(module: nn.Module, renamed: dict[str, str]) -> None:
    """Make every `load_state_dict` that reaches `module` translate its old attribute names.

    `renamed` maps each old name, relative to `module`, to today's. Keep creating the layers in
    their old order, since a checkpoint's optimiser state lists parameters by position.
    """
    module.register_load_state_dict_pre_hook(partial(_rename_keys, renamed))


def _rename_keys(
    renamed: dict[str, str], module: nn.Module, state: dict[str, Any], prefix: str, *_: Any
) -> None:
    for old, new in renamed.items():
        for key in [key for key in state if f"{key}.".startswith(f"{prefix}{old}.")]:
            state[prefix + new + key.removeprefix(prefix + old)] = state.pop(key)
