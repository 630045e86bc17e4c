import pytest

from streamgeo.places.gazetteer import load_gazetteer
from streamgeo.settings import Settings


@pytest.fixture(scope="session")
def world():
    return load_gazetteer(Settings())
