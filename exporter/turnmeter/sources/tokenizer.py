"""Measures text in tokens: with tiktoken where its file is at hand, otherwise by a close estimate."""

import hashlib
import os
import re
import tempfile
import threading
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from pathlib import Path

ENCODING = "o200k_base"
ENCODING_URL = f"https://openaipublic.blob.core.windows.net/encodings/{ENCODING}.tiktoken"
ENCODING_SHA256 = "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"

_SLICE = 2000  # Characters. tiktoken's time grows faster than the length of an unbroken run.
_MAX_SLICES = 250  # A longer text is measured from this many, evenly spread.
# Up to the last end of a word that a space or a JSON delimiter follows. No token spans such a place.
_TO_LAST_BREAK = re.compile(r'.*[A-Za-z0-9](?=[ ",])', re.DOTALL)

# Each match is about one token.
_PIECES = re.compile(
    r"""
    \\u
    | [_.\-/]?(?:[A-Z]?[a-z]{1,9}|[A-Z]{1,3})
    | \d{1,3}
    | \ (?=\d)
    | [!-/:-@\[-`{-~]{1,3}\n?
    | \s{2,64} | \n
    | [\u0080-\u1fff]{1,5}
    | [^\ -~\u3000-\ud7ff]
    """,
    re.VERBOSE | re.ASCII,
)
_EAST_ASIAN = re.compile(r"[\u3000-\ud7ff]")  # About seven tokens to ten characters.
_loading = threading.Lock()


def encoding_path() -> Path | None:
    """Where tiktoken looks for its file. None if its cache is switched off."""
    default = os.environ.get("DATA_GYM_CACHE_DIR", str(Path(tempfile.gettempdir(), "data-gym-cache")))
    folder = os.environ.get("TIKTOKEN_CACHE_DIR", default)
    name = hashlib.sha1(ENCODING_URL.encode(), usedforsecurity=False).hexdigest()
    return Path(folder, name) if folder else None


def encoding_is_cached() -> bool:
    """tiktoken would download a missing or damaged file, with no timeout, so it is checked first."""
    if (path := encoding_path()) is None:
        return False
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == ENCODING_SHA256
    except OSError:
        return False


def estimate(text: str) -> int:
    return len(_PIECES.findall(text)) + (len(_EAST_ASIAN.findall(text)) * 7 + 9) // 10


class TokenCounter:
    """Safe to share between threads. The encoding is loaded by the first count, once for the process."""

    def __init__(self) -> None:
        self.exact = encoding_is_cached()

    @property
    def name(self) -> str:
        return ENCODING if self.exact else "estimate"

    def count(self, text: str) -> int:
        if len(text) <= _SLICE:
            return self._measure(text) if text else 0
        if len(text) <= _SLICE * _MAX_SLICES:
            return sum(map(self._measure, _slices(text)))
        starts = (len(text) * index // _MAX_SLICES for index in range(_MAX_SLICES))
        sampled = sum(self._measure(text[start : start + _SLICE]) for start in starts)
        return sampled * len(text) // (_SLICE * _MAX_SLICES)

    @cached_property
    def _measure(self) -> Callable[[str], int]:
        with _loading:
            self.exact = self.exact and encoding_is_cached()  # A temporary folder may have been swept since.
            return _load_encoding() if self.exact else estimate


@cache
def _load_encoding() -> Callable[[str], int]:
    import tiktoken
    from tiktoken_ext.openai_public import o200k_base  # type: ignore[import-untyped]

    definition = o200k_base()
    encode = tiktoken.Encoding(**definition).encode_ordinary
    definition[
        "mergeable_ranks"
    ].clear()  # The encoder has its own copy, and this one is a third of the memory.
    return lambda text: len(encode(text))


def _slices(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > _SLICE:
        found = _TO_LAST_BREAK.match(text, start + _SLICE // 2, start + _SLICE)
        end = found.end() if found else start + _SLICE
        yield text[start:end]
        start = end
    yield text[start:]
