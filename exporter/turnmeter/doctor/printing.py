"""Prints a checkup."""

import textwrap
from collections import Counter
from collections.abc import AsyncIterator

from rich.console import Console
from rich.text import Text

from turnmeter.doctor.checkup import Topic
from turnmeter.jobs import CheckResult
from turnmeter.model.wording import counted, printable

_STYLES = {"ok": "green", "warning": "yellow", "problem": "bold red"}
_MARGIN = 11


async def print_checkup(topics: AsyncIterator[Topic], console: Console) -> int:
    """Returns the number of problems."""
    counts: Counter[str] = Counter()
    async for topic in topics:
        console.print(printable(topic.title), style="bold", soft_wrap=True)
        for result in topic.results:
            counts[result.status] += 1
            _print_result(result, console)
        if topic.yaml:  # From the first column and never wrapped, so that it can be pasted.
            console.print(f"\n{topic.yaml}", soft_wrap=True)
        console.print()
    problems, warnings = counts["problem"], counts["warning"]
    verdict = (
        f"{counted(problems, 'problem') if problems else 'No problems'}, {counted(warnings, 'warning')}."
    )
    console.print(verdict, style=_STYLES["problem" if problems else "ok"])
    return problems


def _print_result(result: CheckResult, console: Console) -> None:
    paragraphs = [*result.text.split("\n"), *([f"Fix: {result.fix}"] if result.fix else [])]
    margin = Text(f"  {result.status}".ljust(_MARGIN), _STYLES[result.status])
    for paragraph in paragraphs:
        for line in _wrap(printable(paragraph), console):
            console.print(Text.assemble(margin, line), soft_wrap=True)
            margin = Text(" " * _MARGIN)


def _wrap(text: str, console: Console) -> list[str]:
    """Never inside a URL or a path, and not at all in a file or a pipe, which someone may search."""
    if not console.is_terminal:
        return [text]
    return textwrap.wrap(
        text,
        max(min(console.width, 120) - _MARGIN, 30),
        subsequent_indent="  " if text.startswith("- ") else "",
        break_long_words=False,
        break_on_hyphens=False,
    )
