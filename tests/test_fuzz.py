"""Whatever is typed, the expression and magic parsers answer or refuse in one line."""

import numpy as np
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st
from IPython.core.error import UsageError

from arraylens import explain
from arraylens.core.errors import InputError

ATOMS = "x t d np torch 0 -1 2.5 1j 'k' b'' None True ... () [] {} f'{x}' np.int8 torch.half"
FORMS = """
    {}[{}] | {}[{}:{}] | {}[{}, {}] | {}({}) | {}(*{}) | {}(**{}) | {}.T | {}.shape | -{} | not {}
    {} + {} | {} @ {} | {} ** {} | {} < {} < {} | {} if {} else {} | ({}, {}) | [{}, {}] | {} in {}
    {}.sum({}) | {}.sum(axis={}) | {}.reshape({}) | {}.view({}) | {}.to({}) | {}.astype({})
    np.stack({}, {}) | torch.cat({}) | np.einsum({}, {}) | np.add({}, {}, out={}) | np.zeros({})
    lambda: {} | (y := {}) | [i for i in {}] | {} and {}
"""
WORDS = "--to --dtype --like --order -v --nan --memory --declare --error -a numpy f4 ( ] ' , = +="


def fill(inner):
    forms = [form.strip() for line in FORMS.strip().splitlines() for form in line.split("|")]
    parts = st.tuples(st.sampled_from(forms), inner, inner, inner)
    return parts.map(lambda p: p[0].format(*(f"({part})" for part in p[1:])))


EXPRESSIONS = st.recursive(st.sampled_from(ATOMS.split()), fill, max_leaves=9)


def variables():
    return {"x": np.ones((2, 3)), "t": torch.ones(3), "d": {"k": [1]}, "np": np, "torch": torch}


@settings(max_examples=1000)
@given(EXPRESSIONS | st.text(max_size=12))
@example("None(x)")
def test_any_source_is_explained_or_refused(source):
    names = variables()
    try:
        found = explain(source, names)
    except InputError as error:
        answers = [str(error)]
        assert "\n" not in answers[0]
    else:
        answers = [a for a in (found.result, found.error, found.unknown) if a is not None]
        assert repr(found)
    assert len(answers) == 1
    assert (names["x"] == 1).all()
    assert (names["t"] == 1).all()


@pytest.fixture
def notebook(shell):
    shell.ns.update(variables())
    return shell


@settings(max_examples=500)
@given(st.lists(st.sampled_from(WORDS.split()) | EXPRESSIONS, max_size=4))
def test_any_line_is_shown_or_refused(notebook, words):
    try:
        said = notebook.describe(" ".join(words))
    except UsageError as error:
        said = str(error)
        assert "\n" not in said
    assert said
