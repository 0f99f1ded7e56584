"""Measures text in tokens, with the `o200k_base` encoding that is shipped beside this module."""

import binascii
import gzip
import io
import re
import threading
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import tiktoken

ENCODING = "o200k_base"

_SLICE = 2000  # Characters. tiktoken's time grows faster than the length of an unbroken run.
_MAX_SLICES = 250  # A longer text is measured from this many slices, evenly spread.
# Matches up to the last end of a word that a space or a JSON delimiter follows. No token spans such a place.
_TO_LAST_BREAK = re.compile(r'.*[A-Za-z0-9](?=[ ",])', re.DOTALL)
_loading = threading.Lock()


def count_tokens(text: str) -> int:
    """Safe to call from any thread. The first call loads the encoding, which takes about 50 MB."""
    if not text:
        return 0
    with _loading:
        encode = _encoding().encode_ordinary
    if len(text) <= _SLICE * _MAX_SLICES:
        return sum(len(encode(part)) for part in _slices(text))
    starts = (len(text) * index // _MAX_SLICES for index in range(_MAX_SLICES))
    sampled = sum(len(encode(text[start : start + _SLICE])) for start in starts)
    return sampled * len(text) // (_SLICE * _MAX_SLICES)


@cache
def _encoding() -> tiktoken.Encoding:
    folder = Path(__file__).with_name(ENCODING)
    lines = io.BytesIO(gzip.decompress((folder / "tokens.gz").read_bytes()))
    ranks = {binascii.a2b_base64(token): int(rank) for token, rank in map(bytes.split, lines)}
    pattern = (folder / "pattern.txt").read_text().strip()
    encoding = tiktoken.Encoding(ENCODING, pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    ranks.clear()  # The encoder has made its own copy, and this one is a third of the memory.
    return encoding


def _slices(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > _SLICE:
        found = _TO_LAST_BREAK.match(text, start + _SLICE // 2, start + _SLICE)
        end = found.end() if found else start + _SLICE
        yield text[start:end]
        start = end
    yield text[start:]
