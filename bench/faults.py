"""The stream's promise, under faults on real Kafka and Redis: 20,000 documents with --long."""

from collections.abc import Iterator

from bench.corpus import recombined
from bench.harness import Bench, Row
from streamgeo.settings import Settings
from tests.stream.faults import Trial
from tests.stream.rig import Rig
from tests.support import RedisServer
from tools.kafka.broker import Broker


def run(bench: Bench) -> Iterator[Row]:
    records = list(recombined(bench, 20_000 if bench.long else 4_000))
    faults = [
        *[Trial.kill_worker] * (4 if bench.long else 1),
        Trial.join_and_leave,
        Trial.restart_kafka,
        Trial.kill_redis,
        Trial.fill_redis,
        Trial.kill_worker,
        Trial.replay_the_topic,
    ]
    modes = {"learning": [Trial.kill_leader_while_factorizing, *faults]}
    if bench.long:
        modes["frozen"] = faults
    with Broker(bench.scratch / "kafka") as broker, RedisServer(bench.scratch) as redis:
        for mode, chosen in modes.items():
            settings = Settings(
                kafka=broker.address, redis_url=redis.url, namespace=mode, frozen=mode == "frozen"
            )
            with Rig(settings, bench.scratch / mode) as rig:
                trial = Trial(rig, broker, redis, records)
                trial.run(chosen)
                yield Row(f"faults, {mode}", f"{len(chosen)} in {len(records):,} documents")
                for promise, held in trial.verdicts().items():
                    yield Row(f"  {promise}", "yes" if held else "no", target="yes", met=held)
