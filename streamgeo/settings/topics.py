"""Settings of sections, LDA and contextual topics."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class TopicSettings:
    pass
