"""Predicts a call from its function's annotations. The function is not run."""

import inspect
from collections.abc import Iterator

from arraylens.core.signature import text_of
from arraylens.core.text import phrase
from arraylens.features.explain.calls import Callee
from arraylens.features.explain.invoking.checking import BROKEN, Checker
from arraylens.features.explain.invoking.invocation import Invocation, settled
from arraylens.features.explain.invoking.lengths import Lengths, result_for
from arraylens.features.explain.terms import term_for
from arraylens.libraries.builtins.signatures import Function, function_of
from arraylens.libraries.common.standin import Term, UnpredictableError, WouldRaiseError
from arraylens.libraries.registry import LIBRARIES


def annotated(callee: Callee) -> Function | None:
    """The function behind a callable, if it says that it takes or gives arrays."""
    function = function_of(callee.term.value, callee.method)
    # An array library's own annotations say far less than its rules do, and are not always true.
    if function is None or str(function.scope.get("__name__")).partition(".")[0] in LIBRARIES:
        return None
    return function if function.signature().has_arrays else None


def predict(function: Function, call: Invocation) -> Term:
    """Bind the arguments, check them, and give what the function says that it returns."""
    name, bound = call.callee.source, _bound(function, call)
    checker = Checker(call, Lengths(_integers(bound)))
    for parameter, label, term in _given(bound):
        checker.check(label, function.annotation(parameter), term)
    if call.mismatches:
        raise checker.refusal(BROKEN)
    call.accepted = True
    returned = function.annotation(None)
    if not returned:
        raise UnpredictableError(f"The arguments fit, but {name} does not say what it gives.")
    said = text_of(returned)
    if len(returned) > 1 or returned[0].kind == "unread" or said == "Any":
        raise UnpredictableError(f"The arguments fit, but {name} says only that it gives {said}.")
    call.assumes.append(f"{name} does what its annotations say.")
    call.note = f"The arguments fit, and {name} declares {said}{checker.lengths.clause()}."
    return settled(result_for(returned, checker.lengths))


def _bound(function: Function, call: Invocation) -> inspect.BoundArguments:
    """The terms by parameter, with those that a method or a partial has already been given."""
    name = call.callee.source
    earlier = [term_for(value, f"{name}'s own argument") for value in function.arguments]
    named = {key: term_for(value, f"{name}'s {key}") for key, value in function.keywords.items()}
    try:
        return function.parameters.bind(*earlier, *call.arguments, **named | call.keywords)
    except TypeError as error:
        takes = phrase(list(function.signature().inputs) or ["nothing"])
        raise WouldRaiseError("TypeError", f"{name}() {error}", f"{name} takes {takes}.") from None


def _given(bound: inspect.BoundArguments) -> Iterator[tuple[str, str, Term]]:
    """Each argument to check, after its parameter and what to call it, such as `rows[1]`."""
    for name, value in bound.arguments.items():
        parameter = bound.signature.parameters[name]
        if parameter.kind is parameter.VAR_POSITIONAL:
            yield from ((name, f"{name}[{at}]", term) for at, term in enumerate(value))
        elif parameter.kind is parameter.VAR_KEYWORD:
            yield from ((name, f"{name}[{key!r}]", term) for key, term in value.items())
        elif value.value is not None or parameter.default is not None:  # as in `x: Tensor = None`
            yield name, name, value


def _integers(bound: inspect.BoundArguments) -> dict[str, int]:
    """The parameters whose values, given or default, an axis may name."""
    values = {name: parameter.default for name, parameter in bound.signature.parameters.items()}
    values |= {name: term.value for name, term in bound.arguments.items() if type(term) is Term}
    return {name: value for name, value in values.items() if type(value) is int}
