"""Imports run one way, and a library is imported only by the library packages."""

import ast
from pathlib import Path

import pytest

import arraylens
from arraylens.libraries.registry import LIBRARIES

PACKAGE = Path(arraylens.__file__).parent
LAYERS = ["model", "libraries", "analysis", "reports", "kernel", "api", "cli", "__main__"]
# NumPy is a dependency, and serves analyses that run on request as a calculator.
ALLOWED_ABOVE_MODEL = {"numpy", "builtins"}


def imports(layer):
    for path in [*PACKAGE.glob(f"{layer}/**/*.py"), *PACKAGE.glob(f"{layer}.py")]:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path.name, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((path.name, [*node.module.split("."), a.name]) for a in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_from_those_before_it(layer):
    later = LAYERS[LAYERS.index(layer) + 1 :]
    assert [
        found
        for found in imports(layer)
        if found[1][0] == "arraylens" and {*found[1][1:2]} & {*later}
    ] == []


@pytest.mark.parametrize("layer", [layer for layer in LAYERS if layer != "libraries"])
def test_only_the_library_packages_import_a_library(layer):
    banned = set(LIBRARIES) - (set() if layer == "model" else ALLOWED_ABOVE_MODEL)
    assert [found for found in imports(layer) if found[1][0] in banned] == []


@pytest.mark.parametrize("layer", [layer for layer in LAYERS if layer != "kernel"])
def test_only_the_kernel_knows_ipython(layer):
    assert [found for found in imports(layer) if found[1][0] in ("IPython", "comm")] == []
