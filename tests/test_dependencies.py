"""pyproject.toml names what the code imports, at the versions that the tests run on."""

import ast
import re
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


def plain(name):
    return name.lower().replace("_", "-")


def lowest_versions(requirements):
    found = (re.match(r"([\w-]+)(?:\[\w+\])?>=([\d.]+)", each) for each in requirements)
    return {plain(match[1]): match[2] for match in found if match}


DECLARED = lowest_versions(PROJECT["dependencies"] + PROJECT["optional-dependencies"]["cluster"])


def imported_modules():
    for package in ("app", "coding", "estimators", "satura"):
        for file in (ROOT / package).rglob("*.py"):
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, ast.Import):
                    yield from (alias.name for alias in node.names)
                elif isinstance(node, ast.ImportFrom):
                    yield node.module


def test_the_dependencies_are_what_the_code_imports():
    providers = packages_distributions()
    modules = {module.partition(".")[0] for module in imported_modules()}
    modules -= {"app", "coding", "estimators", "satura", "pandas"}
    assert {plain(name) for each in modules for name in providers.get(each, [])} == set(DECLARED)


def test_no_release_is_allowed_that_is_older_than_the_tested_series():
    """An install without the constraints keeps whatever old release it finds."""
    pins = re.findall(r"^(\S+)==(\d+\.\d+)", (ROOT / "constraints.txt").read_text(), re.MULTILINE)
    tested = {plain(name): series for name, series in pins}
    assert {name: ".".join(v.split(".")[:2]) for name, v in DECLARED.items()} == {
        name: tested[name] for name in DECLARED
    }
