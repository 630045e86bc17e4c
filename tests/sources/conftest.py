import pytest

from tests.sources.reading import Site


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with Site() as server:
        yield server
        server.shutdown()
