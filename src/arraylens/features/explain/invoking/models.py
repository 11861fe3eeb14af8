"""Predicts a call to a model by tracing it, and says why a layer would fail."""

import contextlib
import re

from arraylens.core.descriptor import Descriptor, Total
from arraylens.core.operation import Layer
from arraylens.core.text import bytes_text, count_text, phrase
from arraylens.features.explain import terms
from arraylens.features.explain.calls import Callee, call_for
from arraylens.features.explain.causes import cause_of, evident_cause
from arraylens.features.explain.invoking.invocation import (
    Change,
    Invocation,
    described,
    members_of,
    settled,
    what_of,
)
from arraylens.features.explain.members import lengths_of
from arraylens.features.explain.predict import predict as predict_operation
from arraylens.features.explain.probe import make
from arraylens.features.explain.rules import name_of
from arraylens.libraries.common.introspect import MISSING
from arraylens.libraries.common.standin import Call, Term, UnpredictableError, WouldRaiseError
from arraylens.libraries.common.tracing import LayerFailure, Operation, Trace, Tracer, TraceStop
from arraylens.libraries.registry import adapter_for

MAX_MEMBERS = 64
"""The arguments, and members of arguments, among which arrays to convert are looked for."""

MAX_COPIED = 2**26
"""The bytes of a NumPy argument that a trace copies."""

_ABOUT_KINDS = re.compile(r"type|device|implemented for", re.IGNORECASE)
_WANTS_INTEGERS = re.compile(r"[Ee]xpected (\w+ )?(scalar |d)type (to be )?Long|\bind(ex|ices)\b")


def predict(tracing: Tracer | None, call: Invocation) -> Term:
    """The model's output. Its layers, or what might fix its error, are left in the call.

    Without a tracer, the model's code is not run.
    """
    model = call.callee.term
    if tracing is None:
        raise UnpredictableError(f"Only a trace of {model.source} shows what it gives.")
    trace = _trace(tracing, call)
    call.assumes += trace.assumes
    call.hazards += trace.hazards
    call.layers += (
        Layer(visit.path, visit.type_name, described(visit.output), visit.fresh)
        for visit in trace.visits
    )
    if trace.stop:
        call.layers.append(Layer(trace.stop.path, trace.stop.type_name))
        raise _stopped(call, trace.stop)
    layers = count_text(len(trace.visits) - 1 or 1, "layer")  # the last is the model itself
    total = bytes_text(sum(visit.fresh for visit in trace.visits))
    call.note = f"It runs {layers}, with {total} of activations."
    return settled(trace.visits[-1].output)


def _trace(tracing: Tracer, call: Invocation) -> Trace:
    given = [_passable(term) for term in call.arguments]
    named = {keyword: _passable(term) for keyword, term in call.keywords.items()}
    trace: Trace = tracing.trace(call.callee.term, call.callee.method, given, named)
    why = trace.stop and trace.stop.why
    if not (isinstance(why, LayerFailure) and why.error.type == "TypeError"):
        # A NumPy array would be read for real, so its stand-in shows only that it is refused.
        for term in (*call.arguments, *call.keywords.values()):
            if term not in (*given, *named.values()):
                raise UnpredictableError(f"A trace needs the values of {name_of(term)}.")
    return trace


def _passable(term: Term) -> Term:
    """A term, or for a NumPy array that is only predicted or is too large to copy, a stand-in."""
    if (
        not terms.is_array(term)
        or term.library != "numpy"
        or (term.value is not MISSING and (term.descriptor.nbytes or 0) <= MAX_COPIED)
    ):
        return term
    shape = lengths_of(term)
    return terms.term_for(make(term, shape, (0,) * len(shape)), term.source)


def _stopped(call: Invocation, stop: TraceStop) -> UnpredictableError | WouldRaiseError:
    place = stop.path if stop.path.endswith("()") else f"{stop.path} ({stop.type_name})"
    line = f" The line is `{stop.line}`." if stop.line else ""
    if isinstance(failure := stop.why, str):
        return UnpredictableError(f"The trace stops in {place}. {failure}{line}")
    error, cause = failure.error, failure.error.cause
    if cause is None:  # one that the trace gave is about values, which no conversion fixes
        error = _reproduced(failure.operation) or error
        cause = _cause(call, failure, error)
        _suggest(call, failure, error.message)
    cause = f": {re.sub('^The ', 'the ', cause)}" if cause else "."
    return WouldRaiseError(error.type, error.message, f"It fails in {place}{cause}{line}")


def _reproduced(operation: Operation | None) -> WouldRaiseError | None:
    """The real kernel's own error, with its cause, if the operation is one that is predicted."""
    if operation is None:
        return None
    function, method, arguments, keywords = operation
    callee = Callee("", arguments[0] if method else terms.term_for(function, ""), method)
    with contextlib.suppress(UnpredictableError, WouldRaiseError):
        call = call_for(callee, arguments[1:] if method else arguments, keywords)
        if isinstance(call, Call) and call.family != "index":
            terms.sort_arguments(call)
            try:
                predict_operation(call)
            except WouldRaiseError as error:
                return WouldRaiseError(error.type, error.message, cause_of(call, error))
    return None


def _cause(call: Invocation, failure: LayerFailure, error: WouldRaiseError) -> str | None:
    """The sentence that traces an error to the layer's inputs, or else to the call's arguments."""
    inputs, of_kinds = failure.inputs, _ABOUT_KINDS.search(error.message)
    if error.type in ("TypeError", "AttributeError") or not (inputs or failure.operation):
        names = [
            name_of(term)
            for term, descriptor in _arrays(call)
            if descriptor.library != _library(call)
        ]
        verb = "are not tensors" if names[1:] else "is not a tensor"
        return f"{phrase(names)} {verb}." if names else None
    if failure.unmet and not of_kinds:
        given = what_of(inputs[0].descriptor)
        return f"it has {failure.unmet}, while {name_of(inputs[0])} is {given}."
    if _wants_integers(error.message) and inputs and inputs[-1].kind != "int":
        return f"it takes indices, but {name_of(inputs[-1])} is {inputs[-1].dtype}."
    operands = [term for term in failure.operands if of_kinds or not _is_weight(term)]
    return error.cause or (evident_cause(operands, error.message) if operands else None)


def _is_weight(term: Term) -> bool:
    return term.source.startswith("its ")


def _wants_integers(message: str) -> bool:
    return bool(_WANTS_INTEGERS.search(message) and _ABOUT_KINDS.search(message))


def _library(call: Invocation) -> str:
    return adapter_for(call.callee.term.cls).library or ""


def _arrays(call: Invocation) -> list[tuple[Term, Descriptor]]:
    """The arguments that are arrays, or could be made one, at any depth."""
    arrays, pending = [], [*call.arguments, *call.keywords.values()]
    for term in pending:
        descriptor = described(term)
        holds_numbers = descriptor.dtype and descriptor.dtype.format and descriptor.shape
        if holds_numbers or descriptor.kind in ("array", "frame", "series"):
            arrays.append((term, descriptor))
        elif len(pending) < MAX_MEMBERS:
            pending += (members_of(term) or {}).values()
    return arrays


def _suggest(call: Invocation, failure: LayerFailure, message: str) -> None:
    """Conversions that bring the arguments to the model's weights, the likeliest first."""
    totals = described(call.callee.term).totals
    owned: list[Descriptor | Total] = [
        *(term.descriptor for term in failure.operands if _is_weight(term)),
        *sorted(totals, key=lambda total: -(total.nbytes or 0)),
        *(term.descriptor for term in failure.operands),
    ]
    dtype = next((o.dtype.name for o in owned if o.dtype and o.dtype.is_float), "float32")
    device = next((o.device for o in owned if o.device != "meta"), None)
    arrays = dict(_arrays(call))
    floats = {
        term: dtype
        for term, descriptor in arrays.items()
        if not descriptor.dtype or descriptor.dtype.is_float
    }
    integers = [term for term in arrays if term not in floats]
    # Integers may be indices or pixels, and only trying tells which.
    casts = [
        floats,
        *(floats | {term: "int64"} for term in list(arrays)[::-1][:3] if _wants_integers(message)),
        floats | dict.fromkeys(integers, dtype),
        *(floats | {term: dtype} for term in integers[:3]),
    ]
    for cast in casts:
        call.attempts.append([Change(t, _library(call), cast.get(t), device) for t in arrays])
    # Deep inside the model's own code, other axes fix an error only by chance, unless they are
    # the batch axis that a row of ids lacks.
    culprits = {term.source for term in failure.operands}
    culprits |= {term.source for term in integers if arrays[term].ndim == 1}
    is_plain = failure.unmet or not failure.operation
    call.misshapen += (term for term in list(arrays)[:3] if is_plain or term.source in culprits)
