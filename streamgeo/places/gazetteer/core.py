"""The gazetteer, once opened."""

from collections import defaultdict, namedtuple
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from operator import attrgetter
from pathlib import Path
from threading import Lock
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64

from streamgeo.arrays.dtypes import Records
from streamgeo.arrays.hash_table import find
from streamgeo.arrays.ragged import Ragged
from streamgeo.places.gazetteer import search
from streamgeo.places.gazetteer.additions import (
    BLOCKED,
    Meaning,
    appended,
    lexicon_of,
    readings_of,
    source_salt,
    with_names,
)
from streamgeo.places.gazetteer.cache import cached_folder
from streamgeo.places.gazetteer.features import derive
from streamgeo.places.gazetteer.folder import LOCAL_NAMES, MANIFEST, open_arrays
from streamgeo.places.gazetteer.ids import format_id, geonameid, parse_id
from streamgeo.places.gazetteer.indexing import link, positions
from streamgeo.places.gazetteer.local_names import SHIPPED_LOCAL_NAMES, LocalNames
from streamgeo.places.gazetteer.matching import Lexicon, prefix_keys
from streamgeo.places.gazetteer.place import Place, told_apart
from streamgeo.places.gazetteer.schema import ALIAS, KINDS, PARENTS, PLACE, USER
from streamgeo.places.gazetteer.spelling import WrittenNames, spellings
from streamgeo.places.gazetteer.tables import Draft, Tables, entries
from streamgeo.places.gazetteer.variants import respellings
from streamgeo.text.assets import DATA

_CACHED_PLACES = 1 << 15
_record = cast(Any, namedtuple("Record", PLACE.names or ()))._make  # quicker to read than NumPy's
_parents = attrgetter(*PARENTS)


class Gazetteer:
    """The places that can be pinned, by name and by id. It may be shared between threads.

    Args:
        folder: What `streamgeo gazetteer import` made. A `Geoparser` opens the configured one.

    >>> from streamgeo import Geoparser
    >>> gazetteer = Geoparser().gazetteer
    >>> gazetteer.find("Charkiw") == gazetteer.find("Харків") == gazetteer.find("Kharkiv")
    True
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._room, lengths = open_arrays(folder)
        # Taken now, since an import or the cache's cleaning may replace the folder later.
        self._edition = f"{lengths} {(folder / MANIFEST).stat().st_mtime_ns}".encode()
        self._arrays = arrays = {name: self._room[name][:n] for name, n in lengths.items()}
        self.places = arrays["places"]
        text = Ragged(arrays["offsets"], arrays["text"])
        self.written = [WrittenNames(text, arrays["readings"], arrays["heads"], arrays["order"])]
        self.place = lru_cache(_CACHED_PLACES)(self._place)
        self._text, self._offsets = arrays["text"].data, arrays["offsets"].data
        self._lexicon = Lexicon(*(arrays[name] for name in Lexicon._fields))
        self._own_names: dict[int, str] = {}
        self.has_users_names = False
        self.sources: dict[int, list[Meaning]] = {}  # by `source_salt`
        self._source_lexicons: dict[int, Lexicon] = {}
        self._source_written: list[WrittenNames] = []
        # By salt. Keying needs Numba, so it waits for a tagger.
        self._unkeyed: dict[int, list[Meaning]] = defaultdict(list)
        self._lock = Lock()

    def __len__(self) -> int:
        return len(self.places)

    def get(self, place_id: str) -> Place | None:
        """The place with the id `place_id`, or None.

        >>> from streamgeo import Geoparser
        >>> Geoparser().gazetteer.get("4717560").label
        'Paris, Texas, United States'
        """
        row = self.row(place_id)
        return None if row is None else self.place(row)

    def find(self, query: str) -> Place:
        """The place that is most likely meant. Raises NotFoundError, with suggestions, if none is.

        Args:
            query: An id, or a name in any of the languages. Areas may follow it.

        >>> from streamgeo import Geoparser
        >>> Geoparser().gazetteer.find("Paris, TX, USA").place_id
        '4717560'
        """
        return self.find_all(query, 1)[0]

    def find_all(self, query: str, k: int = 10) -> list[Place]:
        """What `find` gives for `query`, followed by its namesakes: `k` places at most.

        >>> from streamgeo import Geoparser
        >>> [place.country for place in Geoparser().gazetteer.find_all("Tripoli", 2)]
        ['LY', 'LB']
        """
        if place := self.get(query.strip()):
            return [place]
        for scope in self._scopes(query):
            if rows := search.find(scope, query, max(k, 1)):
                return told_apart([self.place(row) for row in rows[:k]])
        raise search.not_found(next(self._scopes(query)), query)

    def suggest(self, prefix: str, k: int = 10) -> list[Place]:
        """The `k` most prominent places with a name that starts with `prefix`, such as "Paris, T".

        >>> from streamgeo import Geoparser
        >>> Geoparser().gazetteer.suggest("lond", 1)[0].name
        'London'
        """
        found = (search.suggest(scope, prefix, k) for scope in self._scopes(prefix))
        rows = next(filter(None, found), []) if prefix.strip() and k > 0 else []
        return told_apart([self.place(row) for row in rows])

    def _scopes(self, typed: str) -> Iterator[search.Scope]:
        """Where to look, in turn. The other languages' names are opened only if they are needed."""
        main, *users = self.written
        first, last = users[::-1], [main, *self._source_written]
        if spellings([typed])[0].isascii():
            yield search.Scope([*first, *last], self.places, self.place)
        yield search.Scope([*first, self._local_written, *last], self.places, self.place)

    def local_names(self) -> LocalNames:
        """The places' names in other languages, read anew at each call."""
        return LocalNames.load(self._local_file, self.rows)

    @cached_property
    def digest(self) -> str:
        """Part of the name of any cached index of `local_names` or of `written[0]`."""
        digest = xxh3_64(self._edition)
        digest.update(self._local_file.read_bytes())
        digest.update((DATA / "characters.npz").read_bytes())
        return digest.hexdigest()

    @property
    def _local_file(self) -> Path:
        imported = self._folder / LOCAL_NAMES
        return imported if imported.exists() else SHIPPED_LOCAL_NAMES

    @cached_property
    def _local_written(self) -> WrittenNames:
        def write(folder: Path) -> None:
            local = self.local_names()
            # Whether a source happens to give its language says nothing of what was meant.
            WrittenNames.of(local.names, entries(local.readings["place"], ALIAS)).save(folder)

        return WrittenNames.open(cached_folder(f"local-search-{self.digest}", write))

    def row(self, place_id: str) -> int | None:
        """Where the place with this id is in `places`."""
        id_ = parse_id(place_id)
        row = -1 if id_ is None else int(self.rows(np.array([id_]))[0])
        return row if row >= 0 else None

    def rows(self, ids: NDArray[np.int64]) -> NDArray[np.int64]:
        """The rows that have these values of `places["id"]`, with -1 for unknown ones."""
        at = positions(self._arrays["ids"], ids)
        rows = np.where(at >= 0, self._arrays["id_rows"][at], at)
        first = len(self._arrays["places"])
        if len(self) > first:  # the user's places follow, in the order of their ids
            own = positions(self.places["id"][first:], ids)
            rows = np.where(own >= 0, first + own, rows)
        return rows

    @property
    def lexicon(self) -> Lexicon:
        if self._unkeyed:
            with self._lock:
                # Those for all sources come first, since a source's own build on them.
                for salt, meanings in sorted(self._unkeyed.items()):
                    self._lexicon = with_names(self._lexicon, self._room, meanings, salt)
                self._unkeyed.clear()
        return self._lexicon

    def source_lexicon(self, source: str) -> Lexicon | None:
        """The user's names for this source alone. `lexicon` has them under salted keys."""
        salt = int(source_salt(source))
        if salt in self.sources and salt not in self._source_lexicons:
            self._source_lexicons[salt] = lexicon_of(self.sources[salt])
        return self._source_lexicons.get(salt)

    def lookup(self, text: str) -> int:
        """The position in `lexicon.names` of the name that is this whole text, or -1."""
        slots, keys, names, _ = self.lexicon
        words = prefix_keys([text]).values
        name = find(slots, keys, words[-1]) if len(words) else -1
        return name if name >= 0 and (names[name]["count"] or names[name]["blocked"]) else -1

    def readings(self, name: int) -> Records:
        """The entries of a position in `lexicon.names`, best first; none for -1."""
        return readings_of(self.lexicon, name)

    def add_places(self, drafts: Sequence[Draft]) -> None:
        """Take in the user's places, once and before the gazetteer is shared, without names."""
        drafts = sorted(drafts, key=lambda draft: draft.id)
        tables, first = Tables.of(drafts), len(self)
        derive(tables.places)
        link(tables.places, first, self.rows(tables.parents), self.places)
        self.places = appended(self._room["places"], first, tables.places)
        self._own_names = {row: draft.name for row, draft in enumerate(drafts, first)}

    def add_names(self, meanings: Sequence[Meaning], source: str = "") -> None:
        """Take in the user's names, for every document or for those of one source."""
        forms = [(form, row) for name, row in meanings for form in respellings(name)]
        salt = int(source_salt(source)) if source else 0
        if forms:
            self._unkeyed[salt] += forms
            self.has_users_names = True
        if source:
            self.sources.setdefault(salt, []).extend(forms)
        if findable := [(form, row) for form, row in forms if row != BLOCKED]:
            names, rows = zip(*findable, strict=True)
            table = WrittenNames.of(names, entries(rows, USER))
            (self._source_written if source else self.written).append(table)

    def _written_name(self, i: int) -> str:
        return str(self._text[self._offsets[i] : self._offsets[i + 1] - 1], "utf-8")

    def _place(self, row: int) -> Place:
        record = _record(self.places.item(row))
        name = self._own_names.get(row) or self._written_name(record.name)
        around = [self.place(area) for area in _parents(record) if area >= 0 and area != row]
        names = {area.row: area.name for area in around}
        shown = dict.fromkeys(
            [names[area] for area in (record.admin1, record.country) if area in names]
        )
        return Place(
            place_id=format_id(record.id),
            geonameid=geonameid(record.id),
            name=name,
            kind=KINDS[record.kind],
            country=record.country_code.decode() or None,
            admin1=names.get(record.admin1, name) if record.admin1 >= 0 else None,
            lat=round(record.lat, 4),
            lon=round(record.lon, 4),
            radius_km=round(record.radius_km, 1),
            ancestors=tuple(
                [{"place_id": a.place_id, "name": a.name, "kind": a.kind} for a in around]
            ),
            population=record.population,
            label=", ".join([name, *shown]),
            row=int(row),
        )
