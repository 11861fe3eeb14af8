"""Predicts a session's `run` from what its graph declares. The graph is not run."""

import dataclasses

from msgspec.structs import replace

from arraylens.core.errors import did_you_mean
from arraylens.core.signature import Annotation, Signature
from arraylens.core.text import phrase
from arraylens.features.explain import terms
from arraylens.features.explain.invoking.checking import BROKEN, Checker
from arraylens.features.explain.invoking.invocation import Invocation, described, settled
from arraylens.features.explain.invoking.lengths import Lengths, result_for
from arraylens.features.explain.mappings import entries_of
from arraylens.features.explain.rules import name_of
from arraylens.libraries.common.standin import Term, WouldRaiseError
from arraylens.libraries.common.tracing import Sessions

_REFUSALS = {
    "type": "RuntimeError",
    "library": "RuntimeError",
    "dtype": "InvalidArgument",
    "shape": "InvalidArgument",
    "named-length": BROKEN,
}
"""What a session raises for each kind of mismatch, in the order in which it looks for them."""


def predict(library: Sessions, call: Invocation) -> Term:
    """Check the feeds of `run(output_names, input_feed)`, and give the list of outputs."""
    session = call.callee.term
    signature = library.signature_of(session.value)
    try:
        asked, feed = library.bind(*call.arguments, **call.keywords)
    except TypeError:
        raise WouldRaiseError("TypeError", "run() takes output_names and input_feed") from None
    feeds, names = entries_of(feed), terms.constant(asked) or list(signature.outputs)
    if feeds is None or type(names) is str:
        raise WouldRaiseError("TypeError", "run() takes a list of names, or None, and a dict")
    _check_names(session.source, signature, list(feeds), names)
    checker = Checker(call, Lengths())
    for name, term in feeds.items():
        _check_feed(checker, name, signature.inputs[name], term)
    for code, error in _REFUSALS.items():
        if any(mismatch.code == code for mismatch in call.mismatches):
            raise checker.refusal(error)
    declared = phrase(list(names)) + checker.lengths.clause()
    call.assumes.append(f"The graph in {session.source} does what it declares.")
    call.note = f"The feeds fit, and the graph declares {declared}."
    outputs = [result_for(signature.outputs[name], checker.lengths) for name in names]
    # The names label the outputs in the descriptor, but the list has no such attributes.
    labelled = settled(Term("", list, items=outputs, state=tuple(names)))
    return dataclasses.replace(labelled, state=None)


def _check_feed(checker: Checker, name: str, annotation: Annotation, term: Term) -> None:
    descriptor = described(term)
    if term.cls is list:  # it is read as an array of whichever dtype the input has
        annotation = tuple(hint._replace(dtypes=None) for hint in annotation)
        term = Term(
            term.source, list, descriptor=replace(descriptor, kind="array", library="numpy")
        )
    elif descriptor.dtype and descriptor.dtype.byteorder:
        message = (
            f"{name_of(term)} is {descriptor.dtype.byteorder}-endian, so its values are misread."
        )
        checker.call.hazards.append(("byte-order", message))
    checker.check(name, annotation, term)


def _check_names(session: str, signature: Signature, fed: list[str], asked: list[str]) -> None:
    required = [name for name in signature.inputs if name not in signature.optional]
    takes = f"{session} takes {phrase(list(map(repr, required)) or ['nothing'])}."
    stranger = next((name for name in fed if name not in signature.inputs), None)
    if missing := [name for name in required if name not in fed]:
        cause = takes if stranger is None else f"{takes} It has no input {stranger!r}."
        message = f"Required inputs ({missing}) are missing from input feed ({fed})."
        raise WouldRaiseError("ValueError", message, cause)
    if stranger is not None:
        cause = takes + did_you_mean(stranger, signature.inputs)
        raise WouldRaiseError("InvalidArgument", f"Invalid input name: {stranger}", cause)
    for name in asked:
        if name not in signature.outputs:
            cause = f"{session} gives {phrase(list(map(repr, signature.outputs)))}."
            raise WouldRaiseError("InvalidArgument", f"Invalid output name: {name}", cause)
