"""The commands and their flags, from their help."""

from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

import typer

from reference.markdown import code, table
from turnmeter.cli import app


def _sections(command: Any, name: str) -> Iterator[str]:
    if inner := getattr(command, "commands", None):
        for word, each in inner.items():
            yield from _sections(each, f"{name} {word}")
        return
    yield f"## `{name}`\n\n{' '.join(command.help.split())}"
    if command.params:
        yield table(("Flag or argument", "Default", "Meaning"), map(_row, command.params))


def _row(option: Any) -> tuple[str, ...]:
    annotation = option.type_descriptor.annotation
    choices = get_args(annotation) if get_origin(annotation) is Literal else ()
    names = [name if name.startswith("-") else name.upper() for name in option.opts]
    default = "required" if option.required else code(option.default) if option.default else ""
    return (
        code(*names),
        default,
        f"{option.help or ''} {f'One of {code(*choices)}.' if choices else ''}".strip(),
    )


def page(prose: str) -> str:
    return "\n\n".join([prose.strip(), *_sections(typer.main.get_command(app), "turnmeter")]) + "\n"
