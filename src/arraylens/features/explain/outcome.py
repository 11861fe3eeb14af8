"""Predicts a whole source, and no more: no sentences, hazards or fixes."""

import ast
import functools
from collections.abc import Mapping
from typing import NamedTuple

from arraylens.core.errors import InputError
from arraylens.core.operation import Raised
from arraylens.core.quiet import ignoring_warnings
from arraylens.core.text import clip
from arraylens.features.explain.accessors import is_accessor
from arraylens.features.explain.causes import cause_of
from arraylens.features.explain.evaluate import Applied, Evaluation
from arraylens.libraries.common.standin import Term, UnpredictableError, WouldRaiseError
from arraylens.shell import paths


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


def walk(source: str, namespace: Mapping[str, object], trace: bool = False) -> Outcome:
    """Predict the outcome of some source. Raises InputError if it cannot be read."""
    evaluation = Evaluation(source, namespace, trace)
    try:
        with ignoring_warnings():
            result = evaluation.statement(_statement(source))
        if is_accessor(result):
            raise UnpredictableError(f"{result.source} is only the way to an operation.")
        return Outcome(evaluation, result)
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
