"""What an agent does with a batch: decode, run its stages, forward, and dead-letter the rest."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from aiokafka import ConsumerRecord

from streamgeo.document import now_millis
from streamgeo.errors import UnavailableError
from streamgeo.pipeline.item import Item, OtherVersionError
from streamgeo.pipeline.pipeline import Pipeline
from streamgeo.settings import Settings
from streamgeo.store.store import Store
from streamgeo.stream import raw
from streamgeo.stream.dead_letters import Letter, origin, post
from streamgeo.stream.health import Health
from streamgeo.stream.input.decoder import Decoder
from streamgeo.stream.input.history import History
from streamgeo.stream.metrics import Metrics
from streamgeo.stream.names import Names
from streamgeo.stream.routes import Routes
from streamgeo.stream.sender import Message, Sender
from streamgeo.stream.topology import AgentPlan, Topology
from streamgeo.stream.upgrade import afresh

log = logging.getLogger(__name__)

_FAILURES_KEPT = 1000


def _undecoded(record: ConsumerRecord, reason: str, at: tuple[int, int]) -> Letter:
    return Letter.of(record.value or b"", origin(record), None, "decode", reason, at)


@dataclass
class _Source:
    """The record that an item came from."""

    record: ConsumerRecord
    alone: bool  # the record holds nothing else
    key: tuple[str, bytes]  # the same when it is delivered again, but not when it is replayed


@dataclass
class _Results:
    """What has come of a batch of records."""

    history: History
    items: list[Item] = field(default_factory=list)
    sources: dict[int, _Source] = field(default_factory=dict)  # by id(item)
    letters: list[Letter] = field(default_factory=list)
    outgoing: list[tuple[Item, Message]] = field(default_factory=list)
    restarted: list[Message] = field(default_factory=list)  # another release's, for the raw topic

    def add(self, item: Item, record: ConsumerRecord, *, alone: bool) -> None:
        self.items.append(item)
        self.sources[id(item)] = _Source(record, alone, (origin(record), item.digest))


class Agent:
    def __init__(
        self,
        plan: AgentPlan,
        topology: Topology,
        settings: Settings,
        store: Store,
        health: Health,
        metrics: Metrics,
        on_progress: Callable[[], None],
    ) -> None:
        self.plan = plan
        self._settings, self._names, self._store = settings, Names(settings), store
        self._health, self._metrics = health, metrics
        self._pipeline = Pipeline(
            settings, store, plan.stages, metrics.observe_stage, on_progress, writer=True
        )
        # Isolating a hang can outlast a rebalance, which hands the batch out again. Workers that
        # did not remember the result could take it from each other for ever.
        self._failures: dict[tuple[str, bytes], str] = {}
        is_first = self._names.raw in plan.sources
        self._decoder = Decoder(topology.input, settings) if is_first else None
        self.indexes = plan.target == self._names.enriched
        self._matchers = topology.matchers(settings) if self.indexes else {}
        self._dated = [route for route in topology.routes if route.period and self.indexes]

    async def handle(self, records: Sequence[ConsumerRecord], sender: Sender) -> None:
        """Return once Redis and Kafka have confirmed all that comes of `records`.

        While a server is down or full, this waits. Any other error must end the worker.
        """
        patiently = self._health.patiently
        results = await patiently(lambda: self._process(records))
        messages = [message for _, message in results.outgoing]
        for index in await patiently(lambda: sender.send(messages)):
            item, message = results.outgoing[index]
            item.error = f"The result is too large for {message.topic}: raise max.message.bytes."
        for item in results.items:
            if error := next((each.error for each in (item, *item.parts) if each.error), None):
                results.letters.append(self._letter(item, results.sources[id(item)], error))
        await patiently(lambda: self._finish(results, sender))
        self._count(records, results.items, results.letters)

    async def _process(self, records: Sequence[ConsumerRecord]) -> _Results:
        # This blocks the event loop, which has nothing else to do meanwhile: Kafka's heartbeats,
        # the health server and the watchdog have threads of their own.
        results = _Results(History(self._store.inputs))
        if self._decoder:
            self._decode(self._decoder, records, results)
        else:
            self._take_over(records, results)
        self._matchers |= {route.topic: route.matcher(self._settings) for route in self._dated}
        routes = Routes(self._matchers, self._store.documents, results.items)
        self._run(results)
        if self.indexes:
            published = self._pipeline.messages(results.items)
        else:
            published = [(item, item.to_bytes()) for item in results.items if not item.error]
        for topic, share in {self.plan.target: published, **routes.shares(published)}.items():
            results.outgoing += [
                (item, Message(topic, item.document.id.encode(), data)) for item, data in share
            ]
        return results

    def _decode(
        self, decoder: Decoder, records: Sequence[ConsumerRecord], results: _Results
    ) -> None:
        messages, arrivals = list(map(decoder.decode, records)), results.history.arrivals(records)
        results.history.follow_keys(messages)
        for record, message, at in zip(records, messages, arrivals, strict=True):
            if message.problem:
                letter = _undecoded(record, message.problem, at)
                from_input = decoder.is_from_input(record)
                results.letters.append(replace(letter, key=message.key, from_input=from_input))
            alone = len(message.documents) == 1 and not message.problem
            for document in message.documents:
                document.arrive(*at)
                results.add(Item.of(document), record, alone=alone)

    def _take_over(self, records: Sequence[ConsumerRecord], results: _Results) -> None:
        """Read what the agent before this one has handed on."""
        for record in records:
            try:
                try:
                    results.add(Item.from_bytes(record.value), record, alone=True)
                except OtherVersionError:
                    results.restarted.append(afresh(record.value, self._names))
            except Exception as error:  # a message that nothing can read must not stop the rest
                results.letters.append(_undecoded(record, repr(error), raw.arrival(record)))

    def _run(self, results: _Results) -> None:
        keys = [results.sources[id(item)].key for item in results.items]
        for key, item in zip(keys, results.items, strict=True):
            item.error = self._failures.get(key)
        self._pipeline.run(results.items)
        if len(self._failures) > _FAILURES_KEPT:
            self._failures.clear()
        self._failures |= {k: i.error for k, i in zip(keys, results.items, strict=True) if i.error}

    def _letter(self, item: Item, source: _Source, reason: str) -> Letter:
        document, record = item.document, source.record
        where = origin(record) if source.alone else f"{origin(record)}:{document.id}"
        at = document.received, document.sequence
        data = raw.encode(document, item.original)
        return Letter.of(data, where, document.id, self.plan.name, reason, at)

    async def _finish(self, results: _Results, sender: Sender) -> None:
        if results.restarted:
            log.warning("Messages from another release go back to the raw topic.")
        if await sender.send(results.restarted):
            topic = self._names.raw
            raise UnavailableError(f"{topic} refuses a message it had: raise max.message.bytes.")
        await post(results.letters, sender, self._names)
        results.history.save()

    def _count(
        self, records: Sequence[ConsumerRecord], items: list[Item], letters: list[Letter]
    ) -> None:
        oldest = min(map(raw.timestamp, records))
        self._metrics.delay.labels(self.plan.name).observe(max(0, now_millis() - oldest) / 1000)
        for outcome, count in Counter(item.outcome for item in items if item.outcome).items():
            self._metrics.documents.labels(outcome).inc(count)
        for letter in letters:
            self._metrics.dead_letters.labels(letter.stage).inc()
        if letters:
            first = letters[0]
            fields = {"origin": first.origin, "id": first.id, "reason": first.reason}
            log.info("Dead letters: %d.", len(letters), extra={"fields": fields})
