"""The gazetteer: its coverage, importing a synthetic GeoNames dump, and accuracy after that.

The dump has every built-in GeoNames place, then obscure ones up to 1 million rows, or 13 million
with --long. It is made to mislead: a third of the obscure places are named after a big city or
after a capitalised word or pair of words in the very texts that are scored.
"""

import os
import random
import re
import runpy
import subprocess
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

import numpy as np

from bench.accuracy import CORPORA, predict
from bench.harness import STREAMGEO, Bench, Row, at_least, at_most, seconds
from streamgeo import Geoparser
from streamgeo.places.gazetteer import Gazetteer, schema
from streamgeo.places.gazetteer.ids import geonameid

FULL_ROWS = 13_000_000
TOLERATED_LOSS = 0.01  # of located F1
# Feature class, code and pattern of the name, about as often as GeoNames has each sort.
OBSCURE = [
    *[("P", "PPL", "{}")] * 7, *[("H", "STM", "{} Creek")] * 2, ("H", "STM", "{}"),
    ("H", "LK", "Lake {}"), ("S", "FRM", "{}"), ("S", "HTL", "{}"), ("S", "HTL", "Hotel {}"),
    ("S", "SCH", "{} Elementary School"), ("S", "CH", "Saint {} Church"), ("T", "HLL", "{}"),
    ("T", "MT", "Mount {}"), ("L", "LCTY", "{}"), ("L", "PRK", "{} Park"), ("A", "ADM4", "{}"),
]  # fmt: skip
SYLLABLES = [c + v for c in "bdfghklmnprstvz" for v in ("a", "e", "i", "o", "u", "an", "ē", "or")]
CAPITALISED = re.compile(r"\b(?=([A-Z][a-z]+)( [A-Z][a-z]+)?)")


def write_dump(path: Path, gazetteer: Gazetteer, texts: list[str], rows: int) -> None:
    choose = random.Random(0)
    places = gazetteer.places
    real = [row for row, id_ in enumerate(places["id"].tolist()) if geonameid(id_)]
    big = np.flatnonzero((places["kind"] == schema.CITY) & (places["population"] > 500_000))
    words = [pair for text in texts for pair in CAPITALISED.findall(text)]
    lures = sorted({first for first, _ in words} | {first + second for first, second in words})
    lures += [gazetteer.place(row).name for row in big]
    records = places[["id", "lat", "lon", "feature", "country_code", "population"]][real].tolist()
    codes = [
        f"{code.decode()}\t\t{max(admin1, 0)}\t{max(admin2, 0)}\t\t"
        for code, admin1, admin2 in places[["country_code", "admin1", "admin2"]][real].tolist()
    ]
    names = gazetteer.written[0].names(places["name"][real])
    end = "\t\t100\tEtc/UTC\t2024-01-01\n"
    with path.open("w", encoding="utf-8") as file:
        for (id_, lat, lon, code, _, people), name, areas in zip(
            records, names, codes, strict=True
        ):
            point = f"{lat:.5f}\t{lon:.5f}"
            file.write(
                f"{id_}\t{name}\t{name}\t\t{point}\tP\t{code.decode()}\t{areas}\t{people}{end}"
            )
        for id_ in range(20_000_000, 20_000_000 + rows - len(real)):
            class_, code, pattern = choose.choice(OBSCURE)
            made = "".join(choose.choices(SYLLABLES, k=3 + id_ % 2)).title()
            name = pattern.format(choose.choice(lures) if id_ % 3 == 0 else made)
            # Two in five have other names, for about as many names as GeoNames has.
            others = f"{name},{made}sk,{made} {made[:3]},Тест{made}" if id_ % 5 < 2 else ""
            near = choose.randrange(len(real))
            lat, lon = records[near][1:3]
            point = f"{lat * 0.999:.5f}\t{lon * 0.999:.5f}"
            file.write(
                f"{id_}\t{name}\t{name}\t{others}\t{point}\t{class_}\t{code}\t{codes[near]}\t0{end}"
            )


def import_dump(dump: Path, folder: Path) -> Iterator[Row]:
    started = perf_counter()
    command = [*STREAMGEO, "gazetteer", "import", str(dump), "--to", str(folder)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        summary = process.stdout.read().decode().strip()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"The import failed: {summary}")
    yield Row("import: result", summary)
    yield at_most("import: time", (perf_counter() - started) / 60, 15, "min")
    yield Row("import: CPU time", f"{(usage.ru_utime + usage.ru_stime) / 60:.2g} min")
    yield at_most("import: peak memory", usage.ru_maxrss * 1024 / 1e9, 4, "GB")
    yield Row("import: on disk", f"{sum(p.stat().st_size for p in folder.iterdir()) / 1e9:.2g} GB")


def coverage(gazetteer: Gazetteer, geoscore: dict, gold: list[dict]) -> float:
    """The share of scored labels whose exact text has a candidate that geoscore would accept."""
    labels = [t for record in gold for t in record["toponyms"] if t["lat"] is not None]
    labels = [label for label in labels if label["text"].lower() not in geoscore["DEMONYMS"]]

    def has_candidate(label: dict) -> bool:
        rows = gazetteer.readings(gazetteer.lookup(label["text"]))["place"].tolist()
        return any(geoscore["is_located"](label, vars(gazetteer.place(row))) for row in rows)

    return sum(map(has_candidate, labels)) / len(labels)


def run(bench: Bench) -> Iterator[Row]:
    geoscore = runpy.run_path(str(bench.shared / "tools" / "geoscore"))
    golds = {name: bench.corpus(f"geo/{name}.dev") for name in CORPORA}
    texts = [record["text"] for gold in golds.values() for record in gold]
    built_in = Geoparser()
    for name, gold in golds.items():
        share = coverage(built_in.gazetteer, geoscore, gold)
        yield Row(f"{name}: labels with a right candidate", f"{share:.3f}")

    dump, folder = bench.scratch / "allCountries.txt", bench.scratch / "gazetteer"
    write_dump(dump, built_in.gazetteer, texts, FULL_ROWS if bench.long else 1_000_000)
    yield from import_dump(dump, folder)
    imported = Geoparser(gazetteer=folder)
    for name, gold in golds.items():
        before, after = (
            geoscore["score"](gold, predict(geoparser, gold, None))["located_f1"]
            for geoparser in (built_in, imported)
        )
        floor = round(before - TOLERATED_LOSS, 3)
        yield at_least(f"{name}: located F1 with the dump", after, floor, f"built-in {before:.3f}")
    usual, loaded = (
        min(seconds(lambda g=g: g.parse_many(texts)) for _ in range(3))
        for g in (built_in, imported)
    )
    yield Row("geoparsing time with the dump", f"{loaded / usual:.2f}x the built-in's")
