"""Predicts a call to a model by tracing it, and says why a layer would fail."""

import contextlib
import re
from collections.abc import Iterator

from arraylens.analysis.explain import terms
from arraylens.analysis.explain.calls import Callee, call_for
from arraylens.analysis.explain.causes import cause_of, evident_cause
from arraylens.analysis.explain.invoking.invocation import Change, Invocation, described, settled
from arraylens.analysis.explain.mappings import entries_of
from arraylens.analysis.explain.members import lengths_of
from arraylens.analysis.explain.predict import predict
from arraylens.analysis.explain.probe import make
from arraylens.analysis.explain.results import typed_shape
from arraylens.analysis.explain.rules import name_of, phrase
from arraylens.libraries.common.standin import Call, Term, UnpredictableError, WouldRaiseError
from arraylens.libraries.common.tracing import Operation, Stop, Trace
from arraylens.libraries.introspect import MISSING
from arraylens.libraries.registry import adapter_for, loaded
from arraylens.model.descriptor import Descriptor, Total
from arraylens.model.explanation import Layer
from arraylens.model.text import bytes_text, count_text

_ABOUT_KINDS = re.compile(r"type|device|implemented for", re.IGNORECASE)
_WANTS_INTEGERS = re.compile(r"\bLong\b|\bint64\b|\bindices\b")


def untraced(call: Invocation) -> Term:
    """The refusal to run a model's code unasked."""
    raise UnpredictableError(f"Only a trace of {call.callee.term.source} shows what it gives.")


def traced(call: Invocation) -> Term:
    """The model's output. Its layers, or what might mend its error, are left in the call."""
    model = call.callee.term
    library = adapter_for(model.cls).library or ""
    tracing = loaded(library, "tracing")
    assert tracing
    given = [_passable(term) for term in call.arguments]
    named = {keyword: _passable(term) for keyword, term in call.keywords.items()}
    found: Trace = tracing.trace(model.value, model.source, call.callee.method, given, named)
    # A NumPy array would be read for real, so its stand-in shows only that it is refused.
    refused = found.stop and getattr(found.stop.why, "type", None) == "TypeError"
    for term in (*call.arguments, *call.keywords.values()):
        if not refused and term not in (*given, *named.values()):
            raise UnpredictableError(f"A trace needs the values of {name_of(term)}.")
    call.assumes += found.assumes
    call.layers += (
        Layer(visit.path, visit.type_name, described(visit.output), visit.fresh)
        for visit in found.visits
    )
    if found.strays:
        kept = f"The code of {model.source} kept {count_text(found.strays, 'fake tensor')}"
        call.hazards.append(("kept-stand-in", f"{kept} where the trace could not take it back."))
    if (stop := found.stop) is None:
        total = bytes_text(sum(visit.fresh for visit in found.visits))
        call.note = (
            f"It runs {count_text(len(found.visits), 'layer')}, with {total} of activations."
        )
        return settled(found.visits[-1].output)
    call.layers.append(Layer(stop.path, stop.type_name))
    place = f"{stop.path} ({stop.type_name})"
    if isinstance(stop.why, str):
        raise UnpredictableError(f"The trace stops in {place}. {stop.why}")
    refusal, cause = _reproduced(stop.operation) or (stop.why, None)
    _suggest(call, library, stop, refusal.message)
    cause = _cause(stop, refusal.message, cause) or _foreign(call, library)
    cause = f": {re.sub('^The ', 'the ', cause)}" if cause else "."
    raise WouldRaiseError(refusal.type, refusal.message, f"It fails in {place}{cause}")


def _passable(term: Term) -> Term:
    """A term, or for a NumPy array that is only predicted, its stand-in."""
    if term.library != "numpy" or term.value is not MISSING:
        return term
    shape = lengths_of(term)
    return terms.term_for(make(term, shape, (0,) * len(shape)), term.source)


def _reproduced(operation: Operation | None) -> tuple[WouldRaiseError, str | None] | None:
    """The real kernel's own error, and its cause, if the operation is one that is predicted."""
    if operation is None:
        return None
    function, method, arguments, keywords = operation
    callee = Callee("", arguments[0] if method else terms.term_for(function, ""), method)
    with contextlib.suppress(UnpredictableError, WouldRaiseError):
        call = call_for(callee, arguments[1:] if method else arguments, keywords)
        if isinstance(call, Call) and call.family != "index":
            terms.sort_arguments(call)
            try:
                predict(call)
            except WouldRaiseError as refusal:
                return refusal, cause_of(call, refusal)
    return None


def _cause(stop: Stop, message: str, reproduced: str | None) -> str:
    if stop.sizes and stop.inputs and not _ABOUT_KINDS.search(message):
        sizes = phrase([f"{name}={size}" for name, size in stop.sizes.items()])
        given = phrase([f"{name_of(term)} is {typed_shape(term.found)}" for term in stop.inputs])
        return f"it has {sizes}, while {given}."
    if _WANTS_INTEGERS.search(message) and stop.inputs and stop.inputs[-1].kind != "int":
        return f"it takes indices, but {name_of(stop.inputs[-1])} is {stop.inputs[-1].found.dtype}."
    if not stop.inputs and not stop.operation:
        return ""
    return reproduced or (evident_cause(stop.operands, message) if stop.operands else "")


def _foreign(call: Invocation, library: str) -> str:
    strangers = ((term, found) for term, found in _arrays(call) if found.library != library)
    return " ".join(f"{name_of(term)} is not a tensor." for term, _ in strangers)


def _arrays(call: Invocation) -> Iterator[tuple[Term, Descriptor]]:
    """The arguments that are arrays, or could be made one, at any depth."""
    pending = [*call.arguments, *call.keywords.values()]
    for term in pending:
        found = described(term)
        if found.kind in ("array", "frame", "series") or (
            found.dtype and found.dtype.format and found.shape
        ):
            yield term, found
        elif len(pending) < 64:
            with contextlib.suppress(UnpredictableError):
                entries = entries_of(term)
                listed = terms.items_of(term) if terms.is_sequence(term) else ()
                pending += listed if entries is None else entries.values()


def _suggest(call: Invocation, library: str, stop: Stop, message: str) -> None:
    """Conversions that bring the arguments to the model's weights, the likeliest first."""
    totals = described(call.callee.term).totals
    weights = [t.found for t in stop.operands if t.source.startswith("its ")]
    owned: list[Descriptor | Total] = [
        *weights,
        *sorted(totals, key=lambda total: -(total.nbytes or 0)),
        *(t.found for t in stop.operands),
    ]
    dtype = next((o.dtype.name for o in owned if o.dtype and o.dtype.is_float), "float32")
    device = next((o.device for o in owned if o.device != "meta"), None)
    arrays = list(_arrays(call))
    floats = {term: dtype for term, found in arrays if not found.dtype or found.dtype.is_float}
    whole = [term for term, _ in arrays if term not in floats]
    # Integers may be indices or pixels, and only trying tells which.
    casts = [
        floats,
        floats | dict.fromkeys(whole, dtype),
        *(floats | {t: dtype} for t in whole[:3]),
    ]
    if _WANTS_INTEGERS.search(message):
        casts[1:1] = [floats | {term: "int64"} for term, _ in arrays[::-1][:3]]
    call.attempts += (
        [Change(t, library, cast.get(t), device) for t, _ in arrays] for cast in casts
    )
    # Other axes would mend an error deep inside the model's own code only by chance.
    culprits = {term.source for term in stop.operands}
    is_plain = stop.sizes or not stop.operation
    call.misshapen += (term for term, _ in arrays[:2] if is_plain or term.source in culprits)
