"""What a worker loads, and on its first run compiles, before documents wait for it."""

import numpy as np

from streamgeo.document import Document
from streamgeo.pipeline.item import Item
from streamgeo.pipeline.pipeline import Pipeline
from streamgeo.settings import Settings
from streamgeo.stories.grouper import Grouper
from streamgeo.topics.features import Features

_TEXTS = (
    "Hail hit Paris, Texas, on Monday.",
    "Am Montag hat ein Gewitter mit Hagel die Stadt München getroffen.",
)


def warm_up(settings: Settings) -> str | None:
    """Run the built-in stages and the stories. Returns the stages' error, if they fail."""
    items = [Item.of(Document(str(n), text, source="warm-up")) for n, text in enumerate(_TEXTS)]
    Pipeline(settings).run(items)
    grouper, features = Grouper(len(items)), Features.of([item.document for item in items])
    grouper.load([])
    grouper.add(np.arange(len(items)) + 1, features)
    return items[0].error
