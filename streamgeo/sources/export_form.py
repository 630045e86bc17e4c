"""Documents as streamgeo itself writes them, in an export or on the raw topic."""

from typing import Any

from streamgeo.document import SCHEMA
from streamgeo.errors import InputError
from streamgeo.sources.edited_pins import read_corrections
from streamgeo.sources.fields.values import Known, Record, is_placeholder, mend, plain_json

_INPUT = {"id", "title", "text", "source", "url", "published", "updated", "lat", "lon"}
_INPUT |= {"deleted", "meta"}
_BESIDE_INPUT = {"origin", "id_kind", "former_id", "lang_hint", "scope", "extra"}
_CHOICES = {"id_kind": ("row", "derived"), "scope": ("source", "positions"), "extra": ()}
_STAMPS = ("schema", "version", "received")
_WHOLE = (*_STAMPS, "places", "corrections", "corrected", "checksums")  # fields with integers
_LAST_STAMPS = 2**48  # milliseconds: twice some time in the year 6429


def is_export(record: Record) -> bool:
    marked = type(record.get("schema")) is int or isinstance(record.get("checksums"), dict)
    return marked and "schema" in record and "version" in record and "id" in record


def from_export(record: Record) -> Known:
    """Keep a document's input, provenance, corrections, `extra` and place in the order of edits."""
    if float in (type(record.get(name)) for name in _STAMPS):  # as R and data frames write them
        record = record | {name: _whole(record[name]) for name in _WHOLE if name in record}
    if type(record["schema"]) is not int:
        raise InputError(
            f"An exported document's schema is a number, but this one's is {record['schema']!r}. "
            "Edit the export with a program that keeps numbers as numbers."
        )
    if record["schema"] > SCHEMA:
        raise InputError(
            f"The document has schema {record['schema']}, from a newer streamgeo. Upgrade this one."
        )
    version, received = record["version"], record.get("received", 0)
    if not (type(version) is type(received) is int and abs(version) + abs(received) < _LAST_STAMPS):
        raise InputError("An exported document's version and received must be milliseconds.")
    known = Known({key: record[key] for key in record if key in _INPUT})
    kept = known.attributes = {"version": version, "received": received}
    for name in _BESIDE_INPUT.intersection(record):
        if name == "extra" and isinstance(record[name], dict):  # only a worker could work it out
            kept[name] = plain_json(record[name])
        elif isinstance(value := record[name], str) and value in _CHOICES.get(name, (value,)):
            kept[name] = mend(value)
    if "scope" in kept and isinstance(record.get("meta"), dict):  # other deletes have none
        kept["meta"] = plain_json(record["meta"])
    if isinstance(record["id"], str) and is_placeholder(record["id"]) and record["id"].strip():
        kept |= {"id": record["id"], "id_kind": "given", "former_id": None}  # as 0.1.0 stored it
    if ("checksums" in record or "corrections" in record) and not record.get("deleted"):
        kept |= read_corrections(record)
    return known


def _whole(value: Any, depth: int = 2) -> Any:
    """The value with 12.0 as 12, down to the fields of a list's items."""
    if isinstance(value, list) and depth:
        return [_whole(item, depth - 1) for item in value]
    if isinstance(value, dict) and depth:
        return {key: _whole(item, depth - 1) for key, item in value.items()}
    return int(value) if isinstance(value, float) and value.is_integer() else value
