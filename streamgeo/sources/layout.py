"""Which of a record's fields hold a document's id, text, time and so on."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from streamgeo.sources.options import Fields
from streamgeo.text.csv_rows import column_key

# The usual names of each role, best first, as column keys.
_NAMES = {
    "id": "id idstr docid documentid articleid tweetid postid statusid guid uuid",
    "title": "title headline articletitle heading subject",
    "text": "text fulltext body content articlebody articletext bodytext maintext plaintext "
    "article story storytext tweet tweettext rawcontent selftext message post document "
    "contents description summary abstract shortdescription snippet",
    "source": "source sourcename publisher publication outlet newspaper sourcedomain domain site",
    "url": "url link weburl articleurl permalink canonicalurl href",
    "published": "published publishedat publisheddate publishedtime publishedon datepublished "
    "publishdate publishtime datepublish pubdate publicationdate webpublicationdate createdat "
    "createdutc datetime date timestamp created postedat time",
    "updated": "updated updatedat lastupdated modified modifiedat lastmodified datemodified "
    "editedat",
    "lat": "lat latitude geolat latitudedeg",
    "lon": "lon longitude lng long geolon geolong geolng longitudedeg",
    "point": "coordinates geometry geo location",
    "deleted": "deleted",
    "meta": "meta",
}
ROLES = {
    name: (role, rank) for role, names in _NAMES.items() for rank, name in enumerate(names.split())
}


@dataclass(frozen=True, slots=True)
class Layout:
    """For each role that records with some set of keys can fill, its keys in order of preference.

    `paths` are the keys that lead into nested objects.
    """

    roles: tuple[tuple[str, tuple[Any, ...]], ...]
    paths: tuple[str, ...]

    def keys(self, role: str) -> tuple[Any, ...]:
        return dict(self.roles).get(role, ())


def named_fields(fields: Fields) -> dict[str, str]:
    """The roles whose field the user has named."""
    return {role: name for role in _NAMES if (name := getattr(fields, role, None))}


@lru_cache(maxsize=128)
def find_layout(keys: tuple[Any, ...], fields: Fields) -> Layout:
    """Match a record's keys to roles. A name that the user gave replaces the usual ones."""
    named = named_fields(fields)
    wanted = {name: usual for name, usual in ROLES.items() if usual[0] not in named}
    wanted |= {column_key(name): (role, 0) for role, name in named.items()}
    ranked: dict[str, list[tuple[int, bool, Any]]] = {}
    for key in keys:
        if found := wanted.get(column_key(str(key))):
            role, rank = found
            ranked.setdefault(role, []).append((rank, key != named.get(role, role), key))
    roles = {
        role: tuple(entry[2] for entry in sorted(entries, key=lambda entry: entry[:2]))
        for role, entries in ranked.items()
    }
    # One field may fill two roles, as in --id-field url.
    for role, name in named.items():
        if role not in roles and name in keys:
            roles[role] = (name,)
        usual, _ = ROLES.get(column_key(name), ("", 0))
        if role == "id" and usual == "url" and "url" not in named and role in roles:
            roles.setdefault("url", roles[role])
    paths = {role: name for role, name in named.items() if role not in roles and "." in name}
    roles |= {role: (name,) for role, name in paths.items()}
    return Layout(tuple(roles.items()), tuple(paths.values()))


def dig(record: Any, *path: str) -> Any:
    """The value at a path into nested objects, or None."""
    for key in path:
        if not isinstance(record, dict):
            return None
        record = record.get(key)
    return record
