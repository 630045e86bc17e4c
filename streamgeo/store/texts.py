"""How enriched documents are compressed."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import zstandard

_LEVEL = 3  # the lowest that finds most of the dictionary; 5 saves a twentieth in twice the time

# Part of the format: common phrases, places and JSON, which halve a compressed tweet. A stored text
# counts back from its end, where it has the whole dictionary of format 1.
FILE = Path(__file__).with_name("texts.dictionary")


@cache
def _shared() -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(FILE.read_bytes())


@cache
def _prepared() -> zstandard.ZstdCompressionDict:
    shared = zstandard.ZstdCompressionDict(FILE.read_bytes())
    shared.precompute_compress(level=_LEVEL)
    return shared


def compressor() -> Callable[[bytes], bytes]:
    """A function that compresses JSON, for one thread."""
    return zstandard.ZstdCompressor(dict_data=_prepared(), write_dict_id=False).compress


def decompress(texts: Sequence[bytes]) -> list[bytes]:
    return list(map(zstandard.ZstdDecompressor(dict_data=_shared()).decompress, texts))
