"""Checks of an installation and its servers. They create no topic and store no document."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum

from streamgeo.errors import SettingsError, StreamgeoError
from streamgeo.pipeline.stages import find_stage
from streamgeo.settings import Settings
from streamgeo.store.backup.copying import restore_unfinished
from streamgeo.store.store import Store
from streamgeo.stream import pairing
from streamgeo.stream.blocking import BlockingLoop
from streamgeo.stream.cluster import open_cluster
from streamgeo.stream.connection import client_options
from streamgeo.stream.expiry import unreported_losses
from streamgeo.stream.input.decoder import Decoder
from streamgeo.stream.status import read_status
from streamgeo.stream.topology import load_topology
from streamgeo.stream.warm_up import warm_up


class Verdict(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"


@dataclass(frozen=True)
class Finding:
    check: str
    verdict: Verdict
    detail: str


_Verdicts = Iterator[tuple[Verdict, str]]


def examine(settings: Settings) -> Iterator[Finding]:
    checks = {"models": _models, "store": _store, "topology": _topology, "kafka": _kafka}
    failed = False
    for name, check in (checks | {"writers": _writers}).items():
        if failed and check is _writers:  # it needs the others, and would repeat their message
            break
        try:
            for verdict, detail in check(settings):
                failed |= verdict is Verdict.FAILED
                yield Finding(name, verdict, detail)
        except StreamgeoError as error:
            failed = True
            yield Finding(name, Verdict.FAILED, str(error))


def accept_loss(settings: Settings) -> None:
    """Go on with what is left of an embedded store whose log is damaged or cut short."""
    Store(settings, accept_loss=True).close()


def _models(settings: Settings) -> _Verdicts:
    if error := warm_up(settings):
        yield Verdict.FAILED, error
    else:
        yield Verdict.OK, "The gazetteer and the models load, and enrich a sentence."


def _store(settings: Settings) -> _Verdicts:
    with Store(settings) as store:
        store.require_primary()
        waits = f" Replicas that a write waits for: {count}." if (count := store.replicas()) else ""
        yield Verdict.OK, f"{len(store.documents):,} documents in {store.address}.{waits}"
        for warning in store.warnings():
            yield Verdict.WARNING, warning
        if restore_unfinished(store):
            yield Verdict.WARNING, "A restore has not finished. If it was killed, run it again."


def _writers(settings: Settings) -> _Verdicts:
    with Store(settings) as store:
        asyncio.run(pairing.check(settings, store))
    yield Verdict.OK, "These settings agree with the other writers on the store and the places."


def _topology(settings: Settings) -> _Verdicts:
    topology = load_topology(settings)
    for agent in topology.agents:
        for stage in agent.stages:
            find_stage(stage, settings)
    topology.matchers(settings)
    Decoder(topology.input, settings)
    agents = ", ".join(agent.name for agent in topology.agents)
    yield Verdict.OK, f"{settings.topology}, with the agents: {agents}."


def _kafka(settings: Settings) -> _Verdicts:
    if not settings.kafka:
        yield Verdict.OK, "Not set. `feed` and `worker` need STREAMGEO_KAFKA; `ingest` does not."
        return
    topology = load_topology(replace(settings, topology="news"))
    with suppress(SettingsError):  # which has its own check
        topology = load_topology(settings)
    given = topology.input.topic
    with BlockingLoop() as loop, loop.entered(open_cluster(settings)) as cluster:
        loop.run(cluster.check_input(given))
        status = loop.run(read_status(cluster, given))
        names = cluster.names
        topics = {*filter(names.is_input, status.topics), names.enriched, names.dead_letters}
        warnings = loop.run(cluster.warnings(topics & loop.run(cluster.topics()).keys()))
        with suppress(StreamgeoError), Store(settings) as store:  # which has its own check
            warnings += map(str, loop.run(unreported_losses(cluster, store, status.topics)))
    yield Verdict.OK, f"{settings.kafka}: {status.workers} workers, lag {status.lag:,}."
    protocol = client_options(settings)["security_protocol"]
    if protocol == "SASL_PLAINTEXT" and settings.kafka_sasl == "PLAIN":
        warnings.append("The password goes over the network unencrypted. Set kafka_tls.")
    if status.lag and not status.workers:
        warnings.append("Messages wait, and no worker runs. Start `streamgeo worker`.")
    for topic, lag in status.topics.items():
        if lag and topic not in (*topology.topics, given):
            fix = "Run a worker with the topology that does"
            warnings.append(f"{lag:,} messages wait on {topic}, which no agent here reads. {fix}.")
    if status.dead_letters:
        warnings.append(f"{status.dead_letters:,} dead letters: `streamgeo dead-letters list`.")
    for warning in warnings:
        yield Verdict.WARNING, warning
