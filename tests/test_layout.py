"""Imports run one way, from later packages to earlier ones."""

import ast
import re
import subprocess
import sys

import pytest

from covidviz.scans.pictures import as_png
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


def test_every_public_name_has_a_docstring_or_overrides_one_that_has():
    trees = {path: ast.parse(path.read_text(encoding="utf-8")) for path in PACKAGE.rglob("*.py")}

    def public(holder):
        kinds = ast.FunctionDef | ast.ClassDef
        return [x for x in holder.body if isinstance(x, kinds) and not x.name.startswith("_")]

    names = [node for tree in trees.values() for node in public(tree)]
    methods = [(x, method) for x in names if isinstance(x, ast.ClassDef) for method in public(x)]
    explained = {method.name for _, method in methods if ast.get_docstring(method)}
    names += [method for owner, method in methods if not (owner.bases and method.name in explained)]
    assert [path for path, tree in trees.items() if not ast.get_docstring(tree)] == []
    assert [node.name for node in names if not ast.get_docstring(node)] == []


def test_predicting_a_film_imports_nothing_slow_but_torch(film, tmp_path):
    (path := tmp_path / "film.png").write_bytes(as_png(film.pixels))
    command = [sys.executable, "-X", "importtime", "-m", "covidviz", "predict", path]
    listed = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("| ")[2].strip() for line in listed.splitlines()}
    slow = {"torch._dynamo", "torch_geometric", "torchvision", "timm", "scipy", "pandas", "pydicom"}
    assert "torch" in imported and not imported & slow
