"""The adapter to jsonargparse 5, and the migration of class paths."""

from dataclasses import dataclass
from pathlib import Path

import pytest
import torch
import yaml
from lightning.pytorch.cli import LightningArgumentParser

from skelight.training.parser import Parser
from skelight.weights import read_checkpoint

OLD, NEW = (f"skelight.{layer}.sharding.ShardedStrategy" for layer in ("cli", "training"))


@dataclass
class Settings:
    width: int = 1
    name: str | None = None


def test_the_adapter_answers_the_two_calls_that_lightning_makes():
    parser = Parser()
    parser.add_class_arguments(Settings, "own")
    config = parser.parse_args(["--own.width=3"])
    assert parser.instantiate_classes(config).own == Settings(3)
    assert yaml.safe_load(parser.dump(config, skip_none=False))["own"] == {"width": 3, "name": None}
    assert not hasattr(LightningArgumentParser, "instantiate_classes"), "delete the adapter"


@pytest.mark.parametrize("option", ["--config old.yaml", "--ckpt_path old.ckpt"])
def test_a_class_that_has_moved_is_found(cli, capsys, option):
    stored = read_checkpoint(Path(__file__).parents[1] / "stored/0.4.0/skeleton_point.ckpt")
    config = yaml.safe_load(stored["skelight_config"])
    config["trainer"]["strategy"] = {"class_path": OLD}
    Path("old.yaml").write_text(text := yaml.safe_dump(config))
    torch.save(stored | {"skelight_config": text}, "old.ckpt")
    with pytest.raises(SystemExit):
        cli(f"fit {option} --print_config")
    assert yaml.safe_load(capsys.readouterr().out)["trainer"]["strategy"]["class_path"] == NEW
