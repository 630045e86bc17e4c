import pytest

from streamgeo import Geoparser


@pytest.fixture(scope="session")
def geoparser():
    return Geoparser()
