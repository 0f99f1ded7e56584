"""Every package that the source imports is declared, and does not merely come with another."""

import ast
import importlib.metadata
import importlib.util
import re
import sys
import tomllib

from tests.support.programs import ROOT


def imported_modules():
    for path in (ROOT / "exporter/turnmeter").rglob("*.py"):
        if "plugins" in path.parts:  # These run inside the agent server, with its packages.
            continue
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = [re.match(r"[\w-]+", requirement)[0] for requirement in project["dependencies"]]
    # By file, since several distributions share the names `google` and `opentelemetry`.
    files = {str(file.locate()) for name in declared for file in importlib.metadata.files(name)}
    outside = {
        module
        for module in imported_modules()
        if module.partition(".")[0] not in (*sys.stdlib_module_names, "turnmeter")
    }
    # A namespace package has no file of its own. The modules within it are imported, and checked, too.
    origins = {module: importlib.util.find_spec(module).origin for module in outside}
    assert len(origins) > 30
    assert [module for module, origin in origins.items() if origin and origin not in files] == []
