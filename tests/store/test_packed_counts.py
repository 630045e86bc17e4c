import numpy as np

from streamgeo.languages import ranks
from streamgeo.store.packed_counts import pack, unpack
from streamgeo.topics.contextual.counts import COUNT


def test_any_counts_come_back_also_from_joined_lists():
    rng = np.random.default_rng(0)
    rows = [np.zeros(size, COUNT) for size in (0, 1, 5000, 0, 30)]
    for row in rows:
        size = len(row)
        ranked = rng.choice(ranks.table()["id"], size)  # some of them twice
        row["id"] = np.where(rng.random(size) < 0.8, ranked, rng.integers(2**32, size=size))
        row["kind"] = rng.integers(3, size=size)
        row["count"] = rng.integers(-(2**31), 2**31, size) >> rng.integers(32, size=size)
    rows[1]["count"] = -(2**31)
    packed = pack(rows)
    found = unpack([*packed, b"".join(packed)])
    for i, row in enumerate([*rows, np.concatenate(rows)]):
        assert sorted(found[i].tolist()) == sorted(row.tolist())
    assert pack([]) == [] and len(unpack([])) == 0
