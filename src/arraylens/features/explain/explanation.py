"""Puts an expression's outcome into words: its steps, hazards and fixes."""

import ast
from collections.abc import Mapping

from msgspec.structs import replace

from arraylens.core.descriptor import Descriptor
from arraylens.core.operation import Argument, ExplainedStep
from arraylens.core.text import tuple_text
from arraylens.features.describe.api import row_for
from arraylens.features.explain import rules, terms
from arraylens.features.explain.broadcasts import drawing_for
from arraylens.features.explain.evaluate import Applied
from arraylens.features.explain.fixes import verify
from arraylens.features.explain.fixes.arguments import findings_for
from arraylens.features.explain.invoking.invocation import Invocation
from arraylens.features.explain.outcome import Outcome, walk
from arraylens.features.explain.records import Explanation
from arraylens.libraries.common.introspect import MISSING
from arraylens.libraries.common.standin import Term, UnpredictableError


def explanation_of(
    source: str, namespace: Mapping[str, object], trace: bool = False
) -> Explanation:
    """Explain an expression or a simple assignment. Raises InputError if it cannot be read.

    Only with `trace` is the `forward` of a model that it calls run, on fake tensors.
    """
    source = source.strip()
    outcome = walk(source, namespace, trace)
    applied = outcome.evaluation.applied
    return Explanation(
        source,
        descriptor_of(outcome.result) if outcome.result else None,
        outcome.error,
        outcome.unknown,
        tuple([_step(step, outcome) for step in applied]),
        tuple(verify.hazard_findings(outcome)),
        tuple(verify.checked_fixes(outcome)) if outcome.error else (),
        tuple(dict.fromkeys([text for step in applied for text in step.call.assumes])),
    )


def descriptor_of(term: Term) -> Descriptor:
    """A term's descriptor, in which a length that only the values give is None."""
    descriptor = term.descriptor
    if descriptor is None:
        if term.value is not MISSING:
            return replace(row_for(term.value, term.source), preview=_lengths_text(term))
        return Descriptor("sequence", term.cls.__name__, "builtins", length=len(term.items or ()))
    if descriptor.shape and str in map(type, descriptor.shape):
        return replace(
            descriptor, shape=tuple(n if isinstance(n, int) else None for n in descriptor.shape)
        )
    return descriptor


def _lengths_text(term: Term) -> str | None:
    """The value of `x.shape`, which is what was asked for and is no part of the contents."""
    is_shape = isinstance(term.node, ast.Attribute) and term.node.attr == "shape"
    plain = is_shape and term.cls is tuple and all(type(n) is int for n in term.value)
    return tuple_text(term.value) if plain else None


def _argument(term: Term, keyword: str | None = None) -> Argument:
    if term.library and not term.is_python:
        return Argument(term.source, keyword, descriptor_of(term), term.step)
    try:
        literal = ascii(terms.constant(term))
    except (UnpredictableError, ValueError):
        items = tuple(map(_argument, term.items or ()))
        return Argument(term.source, keyword, term.descriptor, term.step, items=items)
    return Argument(term.source, keyword, term.descriptor, term.step, literal)


def _step(applied: Applied, outcome: Outcome) -> ExplainedStep:
    source, _, call, result = applied
    arguments = (
        *map(_argument, call.arguments),
        *map(_argument, call.keywords.values(), call.keywords),
    )
    drawing = drawing_for(call, result)
    if result is None:
        rule = outcome.error.cause if outcome.error else outcome.unknown
        step = ExplainedStep(source, call.name, arguments, rule=rule or "", drawing=drawing)
    else:
        descriptor, rule = descriptor_of(result), rules.rule_for(call, result)
        step = ExplainedStep(source, call.name, arguments, descriptor, result.memory, rule, drawing)
    if not isinstance(call, Invocation):
        return step
    mismatches = findings_for(call, outcome.evaluation.namespace)
    return replace(step, layers=tuple(call.layers), mismatches=tuple(mismatches))
