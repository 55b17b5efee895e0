import pytest

from skelight.core.cloud import Cloud
from skelight.core.options import ExtractOptions
from skelight.forest.method import extract_trees
from skelight.synthetic.forest import generate_stand


@pytest.fixture(scope="session")
def stand():
    return generate_stand(7, count=4, degrees=0.3)


@pytest.fixture(scope="session")
def plot(stand):
    return extract_trees(Cloud(stand.points, unit="m"), ExtractOptions())
