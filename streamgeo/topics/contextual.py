"""Contextual topics."""

from dataclasses import dataclass

from streamgeo.topics.features import Features
from streamgeo.topics.vocabulary import Floats


@dataclass(frozen=True, eq=False)
class ContextualTopics:
    version: int
    k: int

    def project(self, features: Features) -> Floats:
        raise NotImplementedError
