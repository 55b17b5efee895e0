"""Lightning 2.6's argument parser on jsonargparse 5, which renamed two things that it uses."""

from typing import Any

from lightning.pytorch.cli import LightningArgumentParser


class Parser(LightningArgumentParser):
    def instantiate_classes(self, config: Any) -> Any:
        return self.instantiate(config)

    def dump(self, *args: Any, **kwargs: Any) -> str:
        if "skip_none" in kwargs:
            kwargs["skip_unset"] = kwargs.pop("skip_none")
        return super().dump(*args, **kwargs)
