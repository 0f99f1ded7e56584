"""Cuts a file or a request body into its records' texts, a little at a time.

The content decides the format: JSON Lines, an array, or objects one after another.
"""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from turnmeter.errors import Unreadable

MAX_RECORD_LENGTH = 2**20  # Characters.
TOO_LONG = f"a record is longer than {MAX_RECORD_LENGTH:,} characters"

_BLANKS = " \t\n\ufeff"  # Files that were joined have byte-order marks inside.
_FILLED = re.compile(f"[^{_BLANKS}]")
_SPREAD = re.compile(r"\[|\{[ \t]*\n")
_RUN_ON = re.compile(r"[ \t]*+\{[^\n]*+\s*+\Z")  # `curl -d @file` takes out every line break.
_EMPTY_ARRAYS = re.compile(rf"(?:\[[{_BLANKS}]*+\][{_BLANKS}]*+)++")
# Only the end of a value is wanted here, so its numbers are not judged and its objects not kept.
_scan = json.JSONDecoder(parse_int=len, parse_float=len, object_hook=len).raw_decode


class RecordText(Struct, frozen=True):
    position: int  # Among the records, from 0.
    line: int  # Where it starts, from 1.
    text: str  # Perhaps cut short, if it is over the limit.


class _Window:
    """Always has more than one record's length in view, unless the text ends sooner."""

    def __init__(self, stream: io.TextIOBase) -> None:
        self._stream, self._ended = stream, False
        self.text, self.at, self.line = "", 0, 1
        self.move_to(0)

    def move_to(self, end: int) -> None:
        self.line += self.text.count("\n", self.at, end)
        self.at = end
        if not self._ended and len(self.text) - end <= MAX_RECORD_LENGTH:
            try:
                more = self._stream.read(MAX_RECORD_LENGTH + 1)
            except UnicodeError:
                raise Unreadable("the text is damaged; save it as UTF-8") from None
            self.text, self.at, self._ended = self.text[end:] + more, 0, not more

    def next_mark(self) -> str:
        """Moves to the next character that is not blank, and returns it. Empty at the end."""
        while self.at < len(self.text):
            found = _FILLED.search(self.text, self.at)
            self.move_to(found.start() if found else len(self.text))
            if found:
                return found[0]
        return ""

    def take_line(self) -> str:
        text = None
        while True:
            found = self.text.find("\n", self.at)
            end = len(self.text) if found < 0 else found
            text = text or self.text[self.at : min(end, self.at + MAX_RECORD_LENGTH + 1)]
            self.move_to(end)
            if found >= 0 or self.at == len(self.text):
                return text

    def take_value(self) -> str:
        try:
            end = _scan(self.text, self.at)[1]
        except RecursionError:
            raise Unreadable(f"line {self.line}: a record is nested too deeply") from None
        except json.JSONDecodeError as error:
            reached = len(self.text) if error.msg.startswith("Unterminated") else error.pos
            if reached - self.at > MAX_RECORD_LENGTH - 16:
                raise Unreadable(f"line {self.line}: {TOO_LONG}") from None
            line = self.line + self.text.count("\n", self.at, error.pos)
            raise Unreadable(f"line {line}: not valid JSON: {error.msg.removesuffix(' at')}") from None
        text = self.text[self.at : end]
        self.move_to(end)
        return text

    def starts_with_lines(self) -> bool:
        if _SPREAD.match(self.text, self.at):
            return False
        try:
            end = _scan(self.text, self.at)[1]
        except (ValueError, RecursionError):
            return True  # A damaged first line must not take the others with it.
        return self.text.find("\n", self.at, end) < 0 and not _RUN_ON.match(self.text, end)


def read_entries(stream: "io.BufferedReader[Any]") -> Iterator[RecordText]:
    """Closes the stream. A byte that is not UTF-8 costs a record only if it is in a field that is read."""
    encoding = json.detect_encoding(stream.peek(4)[:4])
    with io.TextIOWrapper(stream, encoding, errors="surrogateescape") as text:
        window = _Window(text)
        window.next_mark()
        texts = _lines(window) if window.starts_with_lines() else _values(window)
        for position, (line, record) in enumerate(texts):
            yield RecordText(position, line, record)


def _lines(window: _Window) -> Iterator[tuple[int, str]]:
    while window.next_mark():
        yield window.line, window.take_line()


def _values(window: _Window) -> Iterator[tuple[int, str]]:
    while mark := window.next_mark():
        if empty := _EMPTY_ARRAYS.match(window.text, window.at):  # At once: no limit on records stops these.
            window.move_to(empty.end())
        elif mark == "[":
            yield from _items(window)
        else:
            yield window.line, window.take_value()


def _items(window: _Window) -> Iterator[tuple[int, str]]:
    mark = "["
    while mark != "]":
        window.move_to(window.at + 1)
        if (mark := window.next_mark()) not in ("]", ""):
            yield window.line, window.take_value()
            mark = window.next_mark()
        if mark not in (",", "]"):
            problem = "a comma or ] should come next" if mark else "the array is never closed"
            raise Unreadable(f"line {window.line}: not valid JSON: {problem}")
    window.move_to(window.at + 1)
