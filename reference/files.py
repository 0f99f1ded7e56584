"""Every page of the reference, by its path in the repository."""

from pathlib import Path

from reference import api, commands, limits, settings, telemetry

ROOT = Path(__file__).resolve().parents[1]
_NOTICE = "<!-- Generated from the code and reference/pages/{}.md by `python -m reference`. -->\n\n"


def generate() -> dict[str, str]:
    files = {}
    for part in (api, commands, limits, settings, telemetry):
        name = part.__name__.rpartition(".")[2]
        prose = (ROOT / f"reference/pages/{name}.md").read_text()
        files[f"docs/reference/{name}.md"] = _NOTICE.format(name) + part.page(prose)
    return files
