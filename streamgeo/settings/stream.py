"""Settings of Kafka and the workers."""

from dataclasses import dataclass

from streamgeo.settings.field import setting


@dataclass(frozen=True, kw_only=True)
class StreamSettings:
    kafka: str | None = setting(None, "Kafka brokers, as host:port.")
