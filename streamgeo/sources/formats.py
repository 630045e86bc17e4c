"""Read one file or body, whatever its format."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import PurePath
from typing import IO, Any, TextIO

from streamgeo.document import Document, Rejected
from streamgeo.errors import InputError, LimitError
from streamgeo.limits import MAX_DOCUMENT_BYTES
from streamgeo.sources.dates import evident_order
from streamgeo.sources.feeds import read_feed
from streamgeo.sources.json_values import Located, read_json
from streamgeo.sources.layout import dig, find_layout
from streamgeo.sources.markup import read_page
from streamgeo.sources.options import ReadOptions
from streamgeo.sources.records import convert
from streamgeo.sources.shapes import unwrap
from streamgeo.sources.tables import known_columns, read_csv, read_parquet
from streamgeo.text.csv_rows import column_key
from streamgeo.text.lines import (
    MAX_RECORD_CHARS,
    TOO_LONG,
    check_decoded,
    numbered_lines,
    open_text,
)

# A suffix that maps to "" is worth reading in a folder, but says too little about the format.
SUFFIXES = {".json": "json", ".jsonl": "json", ".ndjson": "json", ".csv": "csv", ".tsv": "csv"}
SUFFIXES |= {".parquet": "parquet", ".html": "html", ".htm": "html", ".md": "text", ".txt": ""}
SUFFIXES |= {".rss": "feed", ".atom": "feed", ".rdf": "feed", ".xml": "", ".opml": "opml"}

MAX_PAGE_BYTES = 16 * 1024 * 1024  # a page, feed or list of feeds, which is parsed whole

_BUFFER = 1 << 16
_GZIP = b"\x1f\x8b"
_UNREADABLE = {
    b"PK\x03\x04": "a ZIP archive or a workbook. Unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "an Office file. Save it as CSV or text",
    b"%PDF-": "a PDF. Extract its text first",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Pipe it in through zstdcat",
    b"\xfd7zXZ": "compressed with xz. Pipe it in through xzcat",
    b"BZh9": "compressed with bzip2. Pipe it in through bzcat",
}
_JSON = re.compile(r'\A\s*(?:\{\s*(?:["\'}]|\Z)|\[\s*(?:[{"\]]|\Z))|^\{\s*"', re.MULTILINE)
_ROOT = re.compile(r"<(?:\w+:)?(rss|feed|RDF|opml|html|HTML|body|article)[\s>]|<!(?i:doctype html)")
_ROOTS = {"rss": "feed", "feed": "feed", "RDF": "feed", "opml": "opml"}
_SEPARATOR = re.compile(r"[,;\t|]")

Records = Iterator[tuple[int | None, Any]]


@dataclass(frozen=True)
class Input:
    """Bytes to read. `open` gives them from the start, again and again unless it is a pipe."""

    name: str
    open: Callable[[], io.RawIOBase | io.BytesIO]
    format: str | None = None  # what its name or media type says
    pipe: bool = False
    file_name: str | None = None
    charset: str | None = None


def format_of_name(name: str) -> str | None:
    """The format that a file's suffix stands for: "" if it could be several, None if unknown."""
    return SUFFIXES.get(PurePath(name.lower().removesuffix(".gz")).suffix)


def read_input(source: Input, options: ReadOptions) -> Iterator[Document | Rejected]:
    """The documents in an input. A fault that ends the reading early is the last item."""
    order = cache(lambda: None if source.pipe else _date_order(source, options))
    try:
        for line, record in _records(source, options):
            where = source.name if line is None else f"{source.name}:{line}"
            if isinstance(record, InputError):
                yield Rejected(where, str(record))
            else:
                yield from convert(record, where, options.fields, order)
    except InputError as error:
        yield Rejected(source.name, str(error))


@contextmanager
def opened(source: Input) -> Iterator[Any]:
    """Open an input, through gzip if need be, and turn what can go wrong into an InputError."""
    try:
        with io.BufferedReader(source.open(), _BUFFER) as file:  # type: ignore[type-var]
            yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP) else file
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read it to the end: {reason}.") from None


def read_whole(file: IO[bytes]) -> bytes:
    if len(data := file.read(MAX_PAGE_BYTES + 1)) > MAX_PAGE_BYTES:
        raise LimitError(f"It is over the limit of {MAX_PAGE_BYTES // 2**20} MiB for one page.")
    return data


def detect_format(head: bytes, source: Input, options: ReadOptions) -> str:
    """What the user said, else what the name says, else what the first bytes look like."""
    for magic, what in _UNREADABLE.items():
        if head.startswith(magic):
            raise InputError(f"This is {what}.")
    if known := options.format or source.format:
        return known
    if head.startswith(b"PAR1"):
        return "parquet"
    text = head.decode(options.encoding or source.charset or "utf-8-sig", "replace")
    if _JSON.search(text) and not text.lstrip().startswith("<"):
        return "json"
    if text.lstrip().startswith("<") and (root := _ROOT.search(text)):
        return _ROOTS.get(root[1], "html")
    if text.lstrip().startswith("<?xml"):
        raise InputError("This XML is not RSS, Atom or OPML. Convert it to JSON Lines or CSV.")
    names = [column_key(name) for name in _SEPARATOR.split(text.lstrip().partition("\n")[0])]
    layout = find_layout(tuple(names), options.fields)
    columns = known_columns(options.fields).intersection(names)
    is_header = len(columns) > 1 or (len(names) > 1 and "text" in names) or options.fields.text
    return "csv" if is_header and (layout.keys("text") or layout.keys("title")) else "text"


def _records(source: Input, options: ReadOptions) -> Records:
    with opened(source) as file:
        head = file.peek(_BUFFER)[:_BUFFER]
        kind = detect_format(head, source, options)
        encoding = options.encoding or source.charset
        if kind == "parquet":
            yield from read_parquet(file, options.fields)
        elif kind == "html":
            page = read_whole(file)
            yield None, read_page(page.decode(encoding, "replace") if encoding else page)
        elif kind == "feed":
            records = read_feed(read_whole(file), None, encoding, options.fields.default_source)
            yield from enumerate(records, 1)
        elif kind == "opml":
            raise InputError("This is a list of feeds. Name it as a source: a .opml file or a URL.")
        else:
            if not encoding and b"\0" in head[:4]:
                raise InputError("This is not UTF-8 text. For UTF-16, use --encoding utf-16.")
            yield from _text_records(open_text(file, encoding), kind, source, options)


def _text_records(file: TextIO, kind: str, source: Input, options: ReadOptions) -> Records:
    if kind in ("json", "jsonl"):
        return read_json(file)
    if kind in ("csv", "tsv"):
        return read_csv(file, options.fields)
    return _lines(file) if kind == "lines" else _whole_text(file, source.file_name)


def _lines(file: TextIO) -> Iterator[Located]:
    for number, line in numbered_lines(file):
        try:
            if len(line) > MAX_RECORD_CHARS:
                raise LimitError(TOO_LONG)
            check_decoded(line)
        except InputError as error:
            yield number, error
        else:
            if text := line.strip():
                yield number, {"text": text}


def _whole_text(file: TextIO, file_name: str | None) -> Records:
    text = file.read(MAX_DOCUMENT_BYTES + 1)
    if len(text) > MAX_DOCUMENT_BYTES:
        raise LimitError(f"{TOO_LONG} For one document a line, use --format lines.")
    check_decoded(text)
    if text := "\n".join(map(str.rstrip, text.split("\n"))).rstrip():
        yield None, {"text": text, "file": file_name}


def _date_order(source: Input, options: ReadOptions) -> str | None:
    """The order of day and month that the whole input agrees on, from a second pass over it."""
    orders = set()
    with suppress(InputError):
        for _, value in _records(source, options):
            for record in unwrap(value, options.fields):
                if isinstance(record, dict):
                    layout = find_layout(tuple(record), options.fields)
                    for key in layout.keys("published") + layout.keys("updated"):
                        orders.add(evident_order(record.get(key) or dig(record, *key.split("."))))
    orders.discard(None)
    return orders.pop() if len(orders) == 1 else None
