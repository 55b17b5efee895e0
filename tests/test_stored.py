"""What users stored with a release opens whole. Each file in stored/ was written by its release."""

import json
from pathlib import Path

import numpy as np
import pytest
from known import logged

from skelight import Skeleton

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize("file", sorted(STORED.glob("skeleton-*")), ids=lambda file: file.name)
def test_a_skeleton_comes_back_and_is_written_again_unchanged(tmp_path, file):
    Skeleton.load(file).save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(file.read_text())


@pytest.mark.parametrize("file", sorted(STORED.glob("config-*")), ids=lambda file: file.name)
def test_a_config_still_trains(cli, file):
    cli(f"fit --config {file} --name again")
    assert np.isfinite(logged("runs/again", "val/loss")[0])
