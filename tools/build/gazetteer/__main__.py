"""Build data/gazetteer.npz.zst. Needs pip, npm, apt-get and micromamba, and wordnet-base installed.

python -m tools.build.gazetteer [--sources .cache/gazetteer] [--output FILE]
"""

import argparse
import gc
from collections import Counter
from pathlib import Path

from streamgeo.places.gazetteer.builtin import SHIPPED
from streamgeo.places.gazetteer.features import kind_of
from streamgeo.places.gazetteer.indexing import key_names
from streamgeo.places.gazetteer.schema import KINDS
from streamgeo.places.gazetteer.tables import Tables
from tools.build.gazetteer import airports, aliases, census, geonames, known, natural_earth
from tools.build.gazetteer.fetch import fetch
from tools.build.gazetteer.world import World

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--sources", type=Path, default=Path(".cache/gazetteer"))
parser.add_argument("--output", type=Path, default=SHIPPED)
arguments = parser.parse_args()
sources = fetch(arguments.sources)

gc.disable()  # millions of objects, and no garbage: collecting would double the time
world = World()
geonames.add(world, sources)
census.add(world, sources)
natural_earth.add(world, sources)
airports.add(world, sources)
known.add_places(world)
aliases.add(world, sources)
known.add_names(world)

drafts = sorted(world.places.values(), key=lambda draft: draft.id)
tables = Tables.of(drafts)
kept = key_names(tables.names, tables.readings).kept
tables.names, tables.readings = [tables.names[i] for i in kept], tables.readings[kept]
tables.save(arguments.output)
print(Counter(KINDS[kind_of(draft.feature)] for draft in drafts).most_common())
print(f"{len(drafts):,} places, {len(kept):,} names, {arguments.output.stat().st_size:,} bytes")
