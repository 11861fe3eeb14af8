"""Imports run one way, and a library is imported only by its own package."""

import ast
import graphlib
from pathlib import Path

import pytest

import arraylens
from arraylens.features import FEATURES
from arraylens.libraries.registry import LIBRARIES

PACKAGE = Path(arraylens.__file__).parent
LAYERS = [
    *("core", "libraries", "render", "shell"),
    *(f"features.{name}" for name in FEATURES),
    *("jupyter", "kernel", "cli"),
]
PRINTING = ("_layout", "__repr__", "_repr_html_")
"""A record prints itself, so these methods alone may import from a later layer."""


def module_name(path):
    parts = path.relative_to(PACKAGE).with_suffix("").parts
    return ".".join(parts).removesuffix("__init__").rstrip(".")


TREES = {module_name(path): ast.parse(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py")}


def imports(node, skip=lambda node: False):
    """The dotted names that some code imports."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif not skip(node):
        for child in ast.iter_child_nodes(node):
            yield from imports(child, skip)


def is_in(name, package):
    return f"{name}.".startswith(f"{package}.")


def offences(layer, banned, skip=lambda node: False):
    return [
        (module, name)
        for module, tree in TREES.items()
        if is_in(module, layer)
        for name in imports(tree, skip)
        if any(is_in(name, package) for package in banned)
    ]


def test_every_folder_is_a_layer():
    folders = {module_name(path) for path in PACKAGE.glob("*/__init__.py")} - {"features"}
    folders |= {module_name(path) for path in PACKAGE.glob("features/*/__init__.py")}
    assert folders == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_from_those_before_it(layer):
    later = [f"arraylens.{name}" for name in LAYERS[LAYERS.index(layer) + 1 :]]
    assert offences(layer, later, lambda node: getattr(node, "name", "") in PRINTING) == []


def test_the_dtype_modules_import_in_no_circle():
    modules = [name for name in TREES if is_in(name, "core.dtype")]

    def home(name):
        name = name.removeprefix("arraylens.")
        return name if name in TREES else name.rpartition(".")[0]

    graph = {module: {*map(home, imports(TREES[module]))} & {*modules} for module in modules}
    assert [*graphlib.TopologicalSorter(graph).static_order()][-1] == "core.dtype"


@pytest.mark.parametrize("layer", [layer for layer in LAYERS if layer != "libraries"])
def test_only_the_library_packages_import_a_library(layer):
    # NumPy is a dependency, and serves the features as a calculator.
    allowed = {"builtins", "numpy"} if layer.startswith("features") else {"builtins"}
    assert offences(layer, set(LIBRARIES) - allowed) == []


@pytest.mark.parametrize("layer", ["core", "libraries", "render"])
def test_the_first_layers_know_nothing_of_ipython(layer):
    assert offences(layer, ["IPython", "comm"]) == []


def test_the_front_end_has_the_same_features():
    folders = (PACKAGE.parents[1] / "js" / "views" / "features").iterdir()
    assert {folder.name for folder in folders if folder.is_dir()} == set(FEATURES)
