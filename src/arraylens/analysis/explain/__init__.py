"""What an expression would give, worked out without running it.

`evaluate` walks the source, `calls` and `operations` say what may be applied, and `predict` applies
it to stand-ins. `rules`, `causes` and `hazards` put the outcome into words. `fixes` proposes
rewrites, and `cures` keeps those that are predicted to work.
"""

import ast
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from arraylens.analysis.describe import row_for
from arraylens.analysis.explain import cures, rules, terms
from arraylens.analysis.explain.broadcasts import drawing_for
from arraylens.analysis.explain.evaluate import Applied
from arraylens.analysis.explain.invoking.invocation import Invocation
from arraylens.analysis.explain.outcome import Outcome, walk
from arraylens.analysis.privacy import redact
from arraylens.libraries.common.standin import Term, UnpredictableError
from arraylens.libraries.introspect import MISSING
from arraylens.libraries.registry import capability
from arraylens.model.descriptor import Descriptor
from arraylens.model.errors import InputError
from arraylens.model.explanation import Argument, ExplainedStep, Explanation
from arraylens.model.text import tuple_text


def explain(source: str, namespace: Mapping[str, object], trace: bool = False) -> Explanation:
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
        tuple(cures.hazard_findings(outcome)),
        tuple(cures.checked_fixes(outcome)) if outcome.error else (),
        tuple(dict.fromkeys([text for step in applied for text in step.call.assumes])),
    )


def explain_privately(source: str, namespace: Mapping[str, object], trace: bool) -> Explanation:
    """The explanation for output that may be saved, which quotes no variable's contents."""
    try:
        return redact.explanation(explain(source, namespace, trace), namespace)
    except InputError as error:
        message = redact.mistake(str(error), source, namespace)
    raise InputError(message)  # outside the handler, so that the first message is not chained


def descriptor_of(term: Term) -> Descriptor:
    """A term's descriptor, in which a length that only the values give is None."""
    found = term.found
    if found is None:
        if term.value is not MISSING:
            return replace(row_for(term.value, term.source), preview=_lengths_text(term))
        return Descriptor("sequence", term.cls.__name__, "builtins", length=len(term.items or ()))
    if found.shape and str in map(type, found.shape):
        return replace(found, shape=tuple(n if isinstance(n, int) else None for n in found.shape))
    return found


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
        return Argument(term.source, keyword, term.found, term.step, items=items)
    return Argument(term.source, keyword, term.found, term.step, literal)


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
        found, rule = descriptor_of(result), rules.rule_for(call, result)
        step = ExplainedStep(source, call.name, arguments, found, result.memory, rule, drawing)
    if not isinstance(call, Invocation):
        return step
    mismatches = cures.mending().findings_for(call, outcome.evaluation.namespace)
    return replace(step, layers=tuple(call.layers), mismatches=tuple(mismatches))


def _export(found: Explanation) -> Any:
    try:
        exporter = capability("onnx", "export")
    except ImportError:
        raise InputError("to_onnx() needs onnx. Get it with: pip install onnx") from None
    assert exporter
    return exporter.model_for(found)


Explanation.exporter = _export
