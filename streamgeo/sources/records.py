"""Records of any known shape, as checked documents."""

import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any

import orjson
from xxhash import xxh3_128_hexdigest

from streamgeo.document import SCHEMA, Document, Rejected, dumps
from streamgeo.errors import InputError, LimitError
from streamgeo.limits import MAX_DOCUMENT_BYTES
from streamgeo.sources import values
from streamgeo.sources.dates import DateOrder, parse_time
from streamgeo.sources.json_values import parse_json
from streamgeo.sources.layout import dig, find_layout
from streamgeo.sources.options import USUAL_FIELDS, Fields
from streamgeo.sources.shapes import standard_record, unwrap
from streamgeo.text.degrees import parse_degrees
from streamgeo.text.lines import MAX_RECORD_CHARS, TOO_LONG

_INPUT = ("id", "title", "text", "source", "url", "published", "updated", "lat", "lon")
_EXPORTED = (*_INPUT, "deleted", "meta")
_DERIVED_ID_LENGTH = 24  # 96 bits: no collision in centuries at 100 million documents a day
_LAST_STAMP = 2**47  # milliseconds; some time in the year 6429
_NAMES_SHOWN = 20


def to_documents(record: Mapping[str, Any], fields: Fields = USUAL_FIELDS) -> list[Document]:
    """The documents in one record: none in a Bluesky like, and many in a NewsAPI reply.

    >>> [document] = to_documents({"ID": 7, "Body": "Hail hit Paris.", "desk": "weather"})
    >>> document.input()
    {'id': '7', 'text': 'Hail hit Paris.', 'meta': {'desk': 'weather'}}
    """
    documents = (_to_document(part, fields, None) for part in unwrap(record, fields))
    return [document for document in documents if document]


def decode(data: bytes) -> list[Document]:
    """The documents in one JSON message."""
    if len(data) > MAX_RECORD_CHARS:
        raise LimitError(TOO_LONG)
    return to_documents(parse_json(data.decode("utf-8-sig", "surrogateescape")))


def convert(
    record: Any, where: str, fields: Fields, order: DateOrder | None = None
) -> Iterator[Document | Rejected]:
    """As `to_documents`, but a bad document is reported and costs no other in its record."""
    try:
        parts = unwrap(record, fields)
    except InputError as error:
        yield Rejected(where, str(error))
        return
    for number, part in enumerate(parts, 1):
        try:
            if document := _to_document(part, fields, order):
                yield document
        except InputError as error:
            yield Rejected(where if part is record else f"{where}, item {number}", str(error))


def derive_id(*parts: object) -> str:
    return xxh3_128_hexdigest(dumps(parts))[:_DERIVED_ID_LENGTH]


def no_text(names: Any, fields: Fields) -> InputError:
    """Say that a record or table has no text, and which fields it does have."""
    shown = ", ".join(str(name)[:40] for name in list(names)[:_NAMES_SHOWN]) or "none"
    problem = f"No text in the field {fields.text!r}" if fields.text else "No text"
    return InputError(
        f"{problem}. The fields are: {values.mend(shown)}. "
        "Put the text in one called text, or name its field with --text-field."
    )


def _to_document(record: Any, fields: Fields, order: DateOrder | None) -> Document | None:
    if not isinstance(record, dict):
        if not isinstance(record, Mapping):
            raise InputError('A document must be an object such as {"text": "..."}.')
        record = dict(record)
    if type(record.get("schema")) is int and "version" in record and "id" in record:
        return _from_export(record)
    if (standard := standard_record(record, fields)) is None:
        return None
    if standard is not record:
        fields = Fields(default_source=fields.default_source)
    elif fields.date_order:
        order = lambda: fields.date_order  # noqa: E731
    return _build(standard, fields, order)


def _from_export(record: dict[str, Any]) -> Document:
    """Keep an exported document's input and its place in the order of edits."""
    if record["schema"] > SCHEMA:
        raise InputError(
            f"The document has schema {record['schema']}, from a newer streamgeo. Upgrade this one."
        )
    stamps = record["version"], record.get("received", 0)
    if not all(type(stamp) is int and abs(stamp) < _LAST_STAMP for stamp in stamps):
        raise InputError("An exported document's version and received must be milliseconds.")
    kept = {name: record[name] for name in _EXPORTED if name in record}
    document = _build(kept, USUAL_FIELDS, None)
    document.version, document.received = stamps
    return document


def _build(record: dict[str, Any], fields: Fields, order: DateOrder | None) -> Document:
    found, rest = _split(record, fields)
    document = Document("", meta=values.plain_json(rest) if rest else rest)
    if "id" in found:
        document.id = values.to_id(found["id"])
    if "url" in found:
        document.url = values.to_label(found["url"], "url")
    if "updated" in found:
        document.updated = parse_time(found["updated"], order)
    if "deleted" in found and values.to_boolean(found["deleted"]):
        return _deletion(document)
    if "title" in found:
        document.title = values.to_label(found["title"], "title")
    if "text" in found:
        document.text = values.to_text(found["text"])
    if not document.text and (not document.title or (fields.text and not _has(record, fields))):
        raise no_text(record, fields)
    if source := found.get("source", fields.default_source):
        document.source = unicodedata.normalize("NFC", values.to_label(source, "source")) or None
    if "published" in found:
        document.published = parse_time(found["published"], order)
    if "lat" in found or "lon" in found:
        document.lat, document.lon = _position(found)
    return _finish(document)


def _has(record: dict[str, Any], fields: Fields) -> bool:
    """Whether the record has the text field that the user named, be it empty."""
    return any(key in record for key in find_layout(tuple(record), fields).keys("text"))


def _split(record: dict[str, Any], fields: Fields) -> tuple[dict[str, Any], dict[Any, Any]]:
    """The first usable value for each role, and the other fields that are not empty."""
    layout = find_layout(tuple(record), fields)
    rest = {key: value for key, value in record.items() if not _is_empty(value)}
    filled = dict(rest)
    for path in layout.paths:
        if not _is_empty(value := dig(record, *path.split("."))):
            filled[path] = value
    found: dict[str, Any] = {}
    for role, keys in layout.roles:
        for key in keys:
            if key in filled and _take(role, filled[key], found):
                rest.pop(key, None)
                if role in found:
                    break
    if "point" in found and "lat" not in found and "lon" not in found:
        found["lat"], found["lon"] = found["point"]
    return found, rest | found["meta"] if "meta" in found else rest


def _is_empty(value: Any) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    return value is None or (isinstance(value, float) and value != value)


def _take(role: str, value: Any, found: dict[str, Any]) -> bool:
    """Put a value in `found`, unless it only shares a role's name and so belongs under `meta`."""
    if role in ("published", "updated", "lat", "lon"):
        if values.is_nothing(value):
            return not isinstance(value, bool)
    elif role == "source" and not isinstance(value, str):
        value = dig(value, "name") or dig(value, "title") or (type(value) is int and str(value))
        if not value:
            return False
    elif role == "point":
        if (value := _point(value)) is None:
            return False
    elif (role == "meta" and not isinstance(value, dict)) or (
        role == "deleted" and values.to_boolean(value) is None
    ):
        return False
    found[role] = value
    return role != "point"


def _point(value: Any) -> tuple[Any, Any] | None:
    """The latitude and longitude of a GeoJSON point or an object that names them."""
    if not isinstance(value, dict):
        return None
    pair = value.get("coordinates")
    if value.get("type") == "Point" and isinstance(pair, list) and len(pair) >= 2:
        return pair[1], pair[0]
    layout = find_layout(tuple(value), USUAL_FIELDS)
    pair = [value[key] for axis in ("lat", "lon") for key in layout.keys(axis)[:1]]
    return (pair[0], pair[1]) if len(pair) == 2 and not any(map(_is_empty, pair)) else None


def _position(found: dict[str, Any]) -> tuple[float, float]:
    if "lat" not in found or "lon" not in found:
        has, lacks = ("latitude", "longitude") if "lat" in found else ("longitude", "latitude")
        raise InputError(f"The document has a {has} but no {lacks}. Give both, or neither.")
    return parse_degrees(found["lat"], "lat"), parse_degrees(found["lon"], "lon")


def _deletion(document: Document) -> Document:
    if not document.id and not document.url:
        raise InputError("A delete needs the id of the document to delete.")
    return Document(_finish(document).id, updated=document.updated, deleted=True)


def _finish(document: Document) -> Document:
    """Make the document's text encodable, give it an id if it has none, and check its size."""
    try:
        encoded = dumps(document.input())
    except orjson.JSONEncodeError:
        for name in ("id", "title", "text", "source", "url"):
            if value := getattr(document, name):
                setattr(document, name, values.mend(value))
        encoded = dumps(document.input())
    size = len(encoded)
    if not document.id:
        size += _DERIVED_ID_LENGTH
        document.id = derive_id(document.url) if document.url else _content_id(document)
    if size > MAX_DOCUMENT_BYTES:
        raise LimitError(TOO_LONG)
    return document


def _content_id(document: Document) -> str:
    """The same words from another source, time or place are another document."""
    origin = document.source, document.published, document.lat, document.lon
    return derive_id(document.title, document.text, *origin)
