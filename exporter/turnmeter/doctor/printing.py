"""Prints a checkup."""

import textwrap
from collections import Counter
from collections.abc import AsyncIterator

from rich.console import Console
from rich.text import Text

from turnmeter.doctor.checkup import Topic
from turnmeter.jobs import Probe
from turnmeter.model.wording import printable
from turnmeter.views.wording import plural

_STYLES = {"ok": "green", "warning": "yellow", "problem": "bold red"}
_MARGIN = 11


async def print_checkup(topics: AsyncIterator[Topic], console: Console) -> int:
    """Returns the number of problems."""
    counts: Counter[str] = Counter()
    async for topic in topics:
        console.print(printable(topic.title), style="bold", soft_wrap=True)
        for probe in topic.probes:
            counts[probe.status] += 1
            _print_probe(probe, console)
        if topic.yaml:  # From the first column and never wrapped, so that it can be pasted.
            console.print(f"\n{topic.yaml}", soft_wrap=True)
        console.print()
    problems, warnings = counts["problem"], counts["warning"]
    verdict = f"{plural(problems, 'problem') if problems else 'No problems'}, {plural(warnings, 'warning')}."
    console.print(verdict, style=_STYLES["problem" if problems else "ok"])
    return problems


def _print_probe(probe: Probe, console: Console) -> None:
    paragraphs = [*probe.text.split("\n"), *([f"Fix: {probe.fix}"] if probe.fix else [])]
    margin = Text(f"  {probe.status}".ljust(_MARGIN), _STYLES[probe.status])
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
