"""Lines as people write them in notebooks, held to their real results.

Each file under notebooks/ has a cell that makes the variables, a blank line, and then the lines.
"""

from pathlib import Path

import pytest

from tests.features.explain.oracle import Tally
from tests.support.versions import since


@pytest.mark.parametrize("library", ["numpy", "torch", "pandas", "polars", "jax"])
def test_everyday_lines_are_answered_rightly(library):
    text = Path(__file__).with_name("notebooks").joinpath(f"{library}.txt").read_text()
    setup, lines = text.split("\n\n")
    tally = Tally()
    for line in lines.splitlines():
        exec(setup, namespace := {})
        tally.check(line, namespace)
    # Before pandas 3 a column of text holds Python objects, whose operations are not predicted.
    tally.settle(answered=1 if library != "pandas" or since("pandas", "3") else 0.75)
