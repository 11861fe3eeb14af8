"""Explains each candidate fix in turn, and keeps those that work."""

import collections
import itertools
from collections.abc import Iterable, Iterator

from arraylens.core.descriptor import Finding
from arraylens.core.errors import InputError
from arraylens.features.explain.evaluate import Applied
from arraylens.features.explain.fixes import arguments
from arraylens.features.explain.fixes import candidates as fixes
from arraylens.features.explain.fixes.candidates import Rewrite, rewritten
from arraylens.features.explain.hazards import hazards_of
from arraylens.features.explain.invoking.invocation import Invocation
from arraylens.features.explain.outcome import Outcome, walk

MAX_FIXES = 3
MAX_TRIED = 24
"""The rewrites that are explained in turn, for one error or for all of the hazards."""


def _found_hazards(outcome: Outcome) -> list[tuple[str, str, Applied]]:
    applied = outcome.evaluation.applied
    return [(*hazard, step) for step in applied for hazard in hazards_of(step.call, step.result)]


def hazard_findings(outcome: Outcome) -> Iterator[Finding]:
    """The hazards of all the steps, each with a rewrite that is predicted to remove it."""
    found = _found_hazards(outcome)
    said: set[str] = set()
    for code, message, applied in found:
        # Once a result is wide, widening what it meets later is only a consequence.
        key = code if code == "widening" else message
        if key in said:
            continue
        said.add(key)
        before = sum(other == code for other, _, _ in found)
        candidates = (
            fixes.for_hazard(code, applied, outcome.evaluation.namespace)
            if len(said) <= MAX_FIXES
            else iter(())
        )
        verified = (
            text
            for _, text, after in _tried(outcome, candidates)
            if sum(other == code for other, _, _ in _found_hazards(after)) < before
        )
        yield Finding(code, message, next(verified, None))


def checked_fixes(outcome: Outcome) -> Iterator[Finding]:
    """The fixes for a source that raises."""
    return (
        Finding(rewrite.code, rewrite.sentence, text)
        for rewrite, text in verified_rewrites(outcome)
    )


def verified_rewrites(outcome: Outcome) -> Iterator[tuple[Rewrite, str]]:
    """The first few rewrites of a failing source that are predicted to work."""
    culprit, evaluation = outcome.culprit, outcome.evaluation
    if culprit is None:
        return
    if isinstance(culprit.call, Invocation):
        candidates, most = arguments.rewrites_for(culprit.call, evaluation.namespace), 1
    else:
        candidates, most = fixes.for_error(culprit, evaluation), MAX_FIXES
    yield from (found[:2] for found in itertools.islice(_tried(outcome, candidates), most))


def _tried(
    outcome: Outcome, candidates: Iterable[Rewrite]
) -> Iterator[tuple[Rewrite, str, Outcome]]:
    """The rewrites that work as far as can be told, each with its code."""
    evaluation, seen = outcome.evaluation, set()
    for rewrite in itertools.islice(candidates, MAX_TRIED):
        found = rewritten(evaluation, rewrite)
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
