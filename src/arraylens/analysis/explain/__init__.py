"""What an expression would give, worked out without running it.

`evaluate` walks the source, `calls` and `operations` say what may be applied, and `predict` applies
it to stand-ins. `rules`, `hazards` and `fixes` put the outcome into words and code.
"""

import ast
import collections
import functools
import importlib
import itertools
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from arraylens.analysis import paths
from arraylens.analysis.describe import row_for
from arraylens.analysis.explain import fixes, rules, terms
from arraylens.analysis.explain.causes import cause_of
from arraylens.analysis.explain.evaluate import Applied, Evaluation
from arraylens.analysis.explain.hazards import hazards_of
from arraylens.analysis.explain.invoking.invocation import Invocation
from arraylens.libraries.common.standin import Term, UnpredictableError, WouldRaiseError
from arraylens.libraries.introspect import MISSING
from arraylens.libraries.registry import capability
from arraylens.model.descriptor import Descriptor, Finding
from arraylens.model.errors import InputError
from arraylens.model.explanation import Argument, ExplainedStep, Explanation, Raised
from arraylens.model.text import clip, tuple_text

MAX_FIXES = 3
MAX_TRIED = 24
"""The rewrites that are explained in turn, for one error or for all of the hazards."""


class Outcome(NamedTuple):
    """A finished walk. It has a result, or else what stopped it."""

    evaluation: Evaluation
    result: Term | None = None
    error: Raised | None = None
    unknown: str | None = None

    @property
    def culprit(self) -> Applied | None:
        """The operation that stopped the walk, if one did."""
        applied = self.evaluation.applied
        return applied[-1] if applied and applied[-1].result is None else None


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
        tuple(_hazards(outcome)),
        tuple(checked_fixes(outcome)) if outcome.error else (),
        tuple(dict.fromkeys([text for step in applied for text in step.call.assumes])),
    )


def walk(source: str, namespace: Mapping[str, object], trace: bool = False) -> Outcome:
    """Predict the source, and no more: no sentences, hazards or fixes."""
    evaluation = Evaluation(source, namespace, trace)
    try:
        with warnings.catch_warnings(action="ignore"):
            return Outcome(evaluation, evaluation.statement(_statement(source)))
    except UnpredictableError as reason:
        return Outcome(evaluation, unknown=clip(str(reason), 300))
    except WouldRaiseError as refusal:
        culprit = Outcome(evaluation).culprit
        cause = cause_of(culprit.call, refusal) if culprit else refusal.cause
        return Outcome(evaluation, error=Raised(refusal.type, refusal.message, cause))


@functools.lru_cache(maxsize=64)
def _statement(source: str) -> ast.stmt:
    match paths.parse(source).body:
        case [statement]:
            return statement
        case []:
            raise InputError("There is no expression to explain.")
    raise InputError("Only one expression or statement can be explained at a time.")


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
    drawing = rules.drawing_for(call, result)
    if result is None:
        rule = outcome.error.cause if outcome.error else outcome.unknown
        step = ExplainedStep(source, call.name, arguments, rule=rule or "", drawing=drawing)
    else:
        found, rule = descriptor_of(result), rules.rule_for(call, result)
        step = ExplainedStep(source, call.name, arguments, found, result.memory, rule, drawing)
    if not isinstance(call, Invocation):
        return step
    mismatches = _mending().findings_for(call, outcome.evaluation.namespace)
    return replace(step, layers=tuple(call.layers), mismatches=tuple(mismatches))


def _mending() -> Any:
    """It brings in the conversions, which no other explanation needs."""
    return importlib.import_module(f"{__name__}.invoking.mending")


def _found_hazards(outcome: Outcome) -> list[tuple[str, str, Applied]]:
    applied = outcome.evaluation.applied
    return [(*hazard, step) for step in applied for hazard in hazards_of(step.call, step.result)]


def _hazards(outcome: Outcome) -> Iterator[Finding]:
    found = _found_hazards(outcome)
    said: set[str] = set()
    for code, message, applied in found:
        # Once a result is wide, widening what it meets later is only a consequence.
        key = code if code == "widening" else message
        if key in said:
            continue
        said.add(key)
        before = sum(other == code for other, _, _ in found)
        candidates = fixes.for_hazard(code, applied) if len(said) <= MAX_FIXES else iter(())
        cures = (
            text
            for _, text, after in _tried(outcome, candidates)
            if sum(other == code for other, _, _ in _found_hazards(after)) < before
        )
        yield Finding(code, message, next(cures, None))


def checked_fixes(outcome: Outcome) -> Iterator[Finding]:
    """The fixes for a source that raises."""
    return (Finding(rewrite.code, rewrite.sentence, text) for rewrite, text in cures_for(outcome))


def cures_for(outcome: Outcome) -> Iterator[tuple[fixes.Rewrite, str]]:
    """The first few rewrites of a source that raises which are predicted to work."""
    if culprit := outcome.culprit:
        candidates, most = fixes.for_error(culprit, outcome.evaluation), MAX_FIXES
        if isinstance(culprit.call, Invocation):
            candidates, most = (
                _mending().rewrites_for(culprit.call, outcome.evaluation.namespace),
                1,
            )
        yield from (found[:2] for found in itertools.islice(_tried(outcome, candidates), most))


def _tried(
    outcome: Outcome, candidates: Iterable[fixes.Rewrite]
) -> Iterator[tuple[fixes.Rewrite, str, Outcome]]:
    """The rewrites that work as far as can be told, each with its code."""
    evaluation, seen = outcome.evaluation, set()
    for rewrite in itertools.islice(candidates, MAX_TRIED):
        found = fixes.rewritten(evaluation, rewrite)
        if found is None or found[0] in seen:
            continue
        text, imports, bound = found
        seen.add(text)
        try:
            namespace = collections.ChainMap(bound, evaluation.namespace)  # type: ignore[arg-type]
            after = walk(text, namespace, evaluation.trace)
        except InputError:  # the rewrite made it too long
            continue
        if after.result is not None or (after.unknown and _gets_past(outcome, after)):
            yield rewrite, imports + text, after


def _gets_past(before: Outcome, after: Outcome) -> bool:
    """Whether the step that raised has a result in a rewrite, as in `model(x @ w.T)`."""
    if before.culprit is None or before.error is None:
        return False
    old, new = before.evaluation, after.evaluation
    start, stop = old.span(before.culprit.node)
    grown = len(new.source.encode()) - len(old.source.encode())
    passed = (
        step.node
        for step in new.applied
        if step.result or (isinstance(step.call, Invocation) and step.call.accepted)
    )
    return (start, stop + grown) in map(new.span, passed)


def _export(found: Explanation) -> Any:
    try:
        exporter = capability("onnx", "export")
    except ImportError:
        raise InputError("to_onnx() needs onnx. Get it with: pip install onnx") from None
    assert exporter
    return exporter.model_for(found)


Explanation.exporter = _export
