import os
from dataclasses import replace
from uuid import uuid4

import pytest

from streamgeo.settings import Settings
from tests.stream.rig import Rig
from tests.support import require
from tools.kafka.broker import Broker
from tools.kafka.jars import missing_tools


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    """A broker of our own, for tests that restart it or log in to it."""
    if reason := missing_tools():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    require("openssl", "A broker with TLS")
    with Broker(tmp_path_factory.mktemp("kafka"), secure=True) as broker:
        yield broker


@pytest.fixture(scope="session")
def kafka(request):
    return os.environ.get("STREAMGEO_TEST_KAFKA") or request.getfixturevalue("broker").address


@pytest.fixture(scope="session")
def new_rig(kafka, embedded_dir, tmp_path_factory):
    """Makes a rig on a namespace of its own. Keywords are settings."""

    def new_rig(**changes):
        namespace = f"test-{uuid4().hex[:8]}"
        settings = Settings(kafka=kafka, namespace=namespace, data_dir=embedded_dir, partitions=2)
        return Rig(replace(settings, **changes), tmp_path_factory.mktemp("rig"))

    return new_rig


@pytest.fixture
def rig(new_rig):
    with new_rig() as rig:
        yield rig
