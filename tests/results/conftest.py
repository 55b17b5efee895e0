import numpy as np
import pytest

from skelight import Skeleton
from skelight.medial.model import MedialModel


@pytest.fixture
def extract(cli, monkeypatch):
    """Runs `extract` into `out`, and returns its error if it has one.

    The skeleton is the scan's own points, so that every file shows which scan it came from.
    """

    def copied(model, cloud, preprocessing, options):
        return Skeleton(cloud.points, np.full(len(cloud.points), options.nodes or 1))

    def run(line):
        try:
            return cli(f"extract --kind medial --out out --format csv --jobs 1 {line}")
        except SystemExit as error:
            return error.code

    monkeypatch.setattr(MedialModel, "extract", copied)
    return run
