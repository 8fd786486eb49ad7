"""Imports run one way, from later packages to earlier ones."""

import ast
import re

import pytest

from covidviz.settings import PACKAGE

ORDER = [
    *("metrics", "scans", "graphs", "datasets", "models", "diagnosis", "training", "evaluation"),
    *("papers", "jobs", "lessons", "plots", "exports", "ui", "cli", "notebook"),
]


def named_modules(path):
    """What a file imports, at any depth, or names in a string in order to start it."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Constant) and re.fullmatch(r"covidviz(\.\w+)+", str(node.value)):
            yield node.value


def packages_used(paths):
    names = (name.split(".") for path in paths for name in named_modules(path))
    return {parts[1] for parts in names if parts[0] == "covidviz" and parts[1:]}


def test_every_package_has_a_place():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == {*ORDER}


@pytest.mark.parametrize("package", ORDER)
def test_a_package_uses_no_later_one(package):
    later = {*ORDER[ORDER.index(package) + 1 :]}
    assert not packages_used((PACKAGE / package).rglob("*.py")) & later


def test_the_shared_modules_use_no_package():
    assert not packages_used(PACKAGE.glob("[!_]*.py")) & {*ORDER}


def test_benchmarks_do_not_import_tests():
    paths = (PACKAGE.parent / "benchmarks").glob("*.py")
    assert not [x for path in paths for x in named_modules(path) if x.startswith("tests")]
