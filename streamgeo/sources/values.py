"""Checks of one field's value, and of JSON that must be safe to store."""

import re
from collections.abc import Mapping
from numbers import Integral, Real
from reprlib import repr as brief
from typing import Any

import orjson

from streamgeo.document import dumps
from streamgeo.errors import InputError, LimitError
from streamgeo.limits import MAX_ID_LENGTH, MAX_NESTING

TOO_DEEP = f"The document is nested deeper than the limit of {MAX_NESTING} levels. Flatten it."

_NOTHING = {"", "-", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n", "<na>"}
_BOOLEANS = dict.fromkeys(("true", "1", "1.0", "yes", "y", "t"), True)
_BOOLEANS |= dict.fromkeys(("false", "0", "0.0", "no", "n", "f"), False)
_SPREADSHEET_ID = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+|(\d+)\.0")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_EXACT_FLOATS = 2**53


def is_nothing(value: Any) -> bool:
    """Whether a number or time is one of the ways that tables write "no value"."""
    if isinstance(value, str):
        return len(value) < 8 and value.strip().lower() in _NOTHING
    return isinstance(value, bool)


def to_boolean(value: Any) -> bool | None:
    return _BOOLEANS.get(str(value).strip().lower()) if isinstance(value, str | Real) else None


def to_id(value: Any) -> str:
    """An id as text. A number that has lost digits is refused: it would name another document."""
    if not isinstance(value, str):
        value = _id_text(value)
    value = value.strip()
    if len(value) > MAX_ID_LENGTH:
        raise LimitError(f"The id {brief(value)} is over the limit of {MAX_ID_LENGTH} characters.")
    if not value.isprintable() and _CONTROL.search(value):
        raise InputError(f"The id {brief(value)} has a control character. Remove it.")
    return value


def id_from_cell(cell: str) -> str:
    """Undo what spreadsheets and data frames do to a column of numeric ids, where one can."""
    if not (match := _SPREADSHEET_ID.fullmatch(cell)):
        return cell
    if match[1] is None or len(match[1]) > 15:
        raise _rounded(cell)
    return match[1]


def _id_text(value: Any) -> str:
    if isinstance(value, dict) and isinstance(value.get("$oid"), str):  # MongoDB's exports
        return value["$oid"]
    if isinstance(value, float):
        if not abs(value) < _EXACT_FLOATS:
            raise _rounded(value)
        return str(value).removesuffix(".0")
    if isinstance(value, bool | Mapping | list | tuple | bytes):
        raise InputError(f"The id {brief(value)} must be text or a number.")
    return str(value)


def _rounded(value: object) -> InputError:
    return InputError(
        f"The id {value} has been rounded, as spreadsheets do to long numbers. "
        "Export the ids again as text."
    )


def to_label(value: Any, role: str) -> str:
    """A title, source or URL as text."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, Real) and not isinstance(value, bool):
        return str(value)
    raise InputError(
        f"The {role} must be text, not {brief(value)}. Name another field with --{role}-field."
    )


def to_text(value: Any) -> str:
    """A document's text, unchanged. A list of paragraphs is joined."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, list | tuple) and all(isinstance(part, str) for part in value):
        return "\n\n".join(value)
    raise InputError(
        f"The text must be a string, not {brief(value)}. Name another field with --text-field."
    )


def mend(text: str) -> str:
    """Replace each half of a cut emoji (a lone surrogate) with U+FFFD, which keeps offsets."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def plain_json(meta: dict[Any, Any]) -> dict[str, Any]:
    """A copy of `meta` that JSON holds without loss, so that its hash survives a round trip."""
    try:
        encoded = dumps(meta)
        if encoded.count(b"{") + encoded.count(b"[") <= MAX_NESTING:
            return orjson.loads(encoded)
    except orjson.JSONEncodeError:
        pass
    return orjson.loads(dumps(_plain(meta, MAX_NESTING)))


def _plain(value: Any, levels: int) -> Any:
    if isinstance(value, str):
        return mend(value)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Integral):
        return int(value) if -(2**63) <= int(value) < 2**64 else str(value)
    if isinstance(value, Mapping | list | tuple | set | frozenset):
        if not levels:
            raise LimitError(TOO_DEEP)
        if isinstance(value, Mapping):
            return {mend(str(key)): _plain(item, levels - 1) for key, item in value.items()}
        items = sorted(value, key=repr) if isinstance(value, set | frozenset) else value
        return [_plain(item, levels - 1) for item in items]
    try:
        return orjson.loads(dumps(value))
    except orjson.JSONEncodeError:
        return mend(str(value))
