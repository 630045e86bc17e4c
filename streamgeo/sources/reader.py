"""The three ways in: named sources, a body of bytes, and Python objects."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from email.message import Message
from functools import partial
from itertools import chain
from typing import Any

from streamgeo.document import SCHEMA, Document, Rejected
from streamgeo.errors import InputError
from streamgeo.sources.batches import (
    Batch,
    LiveSource,
    delivered,
    in_batches,
    in_live_batches,
)
from streamgeo.sources.formats import Input, read_input
from streamgeo.sources.memory import FeedMemory
from streamgeo.sources.options import DEFAULT_OPTIONS, ReadOptions
from streamgeo.sources.pacing import paced
from streamgeo.sources.paths import find_inputs
from streamgeo.sources.records import convert

Batches = Iterator[list[Document | Rejected]]

# Any other media type, such as curl's default, leaves the format to the body's first bytes.
_SUBTYPES = {"json": "json", "ndjson": "json", "jsonl": "json", "jsonlines": "json", "csv": "csv"}
_SUBTYPES |= {"tab-separated-values": "csv", "html": "html", "rss+xml": "feed", "atom+xml": "feed"}


def read(
    sources: Sequence[str] | None,
    options: ReadOptions = DEFAULT_OPTIONS,
    memory: FeedMemory | None = None,
) -> Batches:
    """Batches from files, folders, patterns, URLs and standard input ("-", or no source).

    A source that does not exist is an InputError at once. Asking for the next batch says that the
    last one is safely stored or sent: only then does `memory` learn of it.
    """
    inputs: list[Input] = []
    for source in sources or ["-"]:
        inputs += find_inputs(source, any_suffix=options.format is not None)
    files = chain.from_iterable(read_input(source, options) for source in inputs)
    live: list[LiveSource] = []
    if live or any(source.pipe for source in inputs):
        return _deliver(in_live_batches([lambda _: files, *live]), options, memory)
    return _deliver(in_batches(files), options, memory)


def read_bytes(
    data: bytes, content_type: str = "", options: ReadOptions = DEFAULT_OPTIONS
) -> Batches:
    """Batches from the body of a request. Nothing in it can cause a file or URL to be read."""
    header = Message()
    header["content-type"] = content_type
    kind = _SUBTYPES.get(header.get_content_subtype().removeprefix("x-"))
    if (charset := header.get_content_charset()) not in (None, "utf-8") and not options.encoding:
        try:
            options = replace(options, encoding=charset)
        except ValueError as error:
            raise InputError(str(error)) from None
    body = Input("body", partial(io.BytesIO, data), kind)
    return _deliver(in_batches(read_input(body, options)), options)


def read_records(
    records: Iterable[Mapping[str, Any] | str | Document], options: ReadOptions = DEFAULT_OPTIONS
) -> Batches:
    """Batches from dictionaries, texts or documents, or from just one. None is changed."""
    if isinstance(records, str | Mapping | Document):
        records = [records]
    items = chain.from_iterable(
        convert(_as_record(record), f"record {number}", options.fields)
        for number, record in enumerate(records, 1)
    )
    return _deliver(in_batches(items), options)


def _as_record(given: Any) -> Any:
    if isinstance(given, Document):
        stamps = {"schema": SCHEMA, "version": given.version, "received": given.received}
        return given.input() | stamps
    return {"text": given} if isinstance(given, str) else given


def _deliver(
    batches: Iterable[Batch], options: ReadOptions, memory: FeedMemory | None = None
) -> Batches:
    if options.rate or options.replay_speed:
        batches = paced(batches, options)
    return delivered(batches, memory)
