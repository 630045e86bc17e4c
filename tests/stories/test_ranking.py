"""The list of stories, against a plain statement of its rules."""

from collections import Counter, defaultdict
from contextlib import closing
from datetime import timedelta
from math import sqrt
from random import Random

import numpy as np
import pytest

from streamgeo import Index
from streamgeo.leader import Leader
from streamgeo.query.stories import listing
from streamgeo.query.stories.pace import REPORT, Period, Reports
from streamgeo.store.segments import writer
from streamgeo.store.stories.members import Merges
from tests.query.world import START, World, random_document


def plain_rising(reports, period):
    originals = {}
    for report in sorted(reports, key=lambda r: (r["time"], r["address"])):
        originals.setdefault(report["text"], report)
    turns, fresh, usual = Counter(), 0, 0
    for i, report in reversed(list(enumerate(originals.values()))):
        turns[report["source"]] += 1
        weight = (1 / sqrt(turns[report["source"]]) if report["source"] else 1) * (1 if i else 0.1)
        fresh += weight * 4 ** (-abs(period.end - report["time"]) / period.length)
        usual += weight * 4 ** (-abs(period.end - report["time"]) / period.length / 6)
    return fresh * sqrt(fresh / usual)


@pytest.mark.parametrize("seed", range(5))
def test_rising_follows_its_formula(seed):
    rng, period = np.random.default_rng(seed), Period(40, 10)
    reports = np.zeros(200, REPORT)
    reports["address"] = np.arange(200)
    for name, most in ("story", 25), ("time", 50), ("source", 4), ("text", 9):
        reports[name] = rng.integers(most, size=200)
    found = Reports.of(reports)
    expected = [plain_rising(reports[reports["story"] == id_], period) for id_ in found.ids]
    assert found.rising(period) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_merges_read_in_parts_equal_those_read_at_once(seed):
    random, alive, pairs = Random(seed), list(range(1, 60)), []
    while len(alive) > 5:
        pairs.append([alive.pop(random.randrange(len(alive))), random.choice(alive)])
    merges = Merges.of(np.zeros((0, 2), np.int64))
    for part in np.array_split(np.array(pairs), 9):
        merges = merges.then(Merges.of(part))
    assert merges.pairs().tolist() == Merges.of(np.array(pairs)).pairs().tolist()


def test_a_warm_process_lists_what_a_recount_does(settings, monkeypatch):
    monkeypatch.setattr(writer, "next_merge", lambda *_: None)
    with closing(World(settings)) as world, closing(Leader(world.store, settings)) as leader:
        index, random = world.index, world.random
        for step in range(12):
            added = [random_document(random, f"d{step}-{i}") for i in range(40)]
            for document in added:
                document.published = START + timedelta(days=3 * step + random.random())
            world.put(*added)
            world.delete(random.choice(list(world.documents)))
            leader.catch_up()
            sizes = defaultdict(int)
            for id_ in world.documents:
                sizes[index.get(id_).story] += 1
            found = index.stories(order="size", k=500)
            assert {story.id: story.documents for story in found.stories} == sizes
            assert found.total == len(sizes)
        assert len(index.catalog.members.progress().merged)

        monkeypatch.setattr(listing, "_SHORTLIST", 5)
        rising = index.stories(k=3, hours=6)
        monkeypatch.setattr(listing, "_FAINT", 0)
        with Index(settings) as cold:
            assert cold.stories(k=3, hours=6) == rising
