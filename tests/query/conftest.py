from contextlib import closing

import pytest

from streamgeo.leader import Leader
from streamgeo.settings import Settings
from tests.query.world import World


@pytest.fixture
def empty(settings):
    with closing(World(settings)) as world:
        yield world


@pytest.fixture(scope="session")
def world(embedded_dir):
    """Read-only: every model, several segments, an unsealed tail, and removed rows in both."""
    with closing(World(Settings(data_dir=embedded_dir, namespace="world"))) as world:
        world.add(400)
        with closing(Leader(world.store, world.index.settings)) as leader:
            leader.step(final=True)
        assert len(world.store.models.current().by_kind()) == 3
        for added in (120, 40):
            world.churn(added, 4)
            world.seal(trim=False)
        world.churn(30, 3)
        world.churn(5, 1)
        world.documents = {id_: world.index.get(id_) for id_ in world.documents}
        yield world
