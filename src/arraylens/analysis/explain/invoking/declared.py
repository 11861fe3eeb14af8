"""Predicts a call from what its function or its graph declares. Neither is run."""

from types import NoneType

from msgspec.structs import replace

from arraylens.analysis.explain import terms
from arraylens.analysis.explain.calls import Callee
from arraylens.analysis.explain.invoking.checking import Anything, Checker
from arraylens.analysis.explain.invoking.invocation import Invocation, described, settled
from arraylens.analysis.explain.mappings import entries_of
from arraylens.analysis.explain.rules import name_of, phrase
from arraylens.analysis.explain.terms import term_for
from arraylens.libraries.builtins.signatures import function_of
from arraylens.libraries.common.standin import Term, UnpredictableError, WouldRaiseError
from arraylens.libraries.introspect import class_name
from arraylens.libraries.registry import LIBRARIES, adapter_for, loaded
from arraylens.model.descriptor import Descriptor, Fact
from arraylens.model.dtype import number
from arraylens.model.errors import did_you_mean
from arraylens.model.signature import Annotation, Hint, Signature, text_of
from arraylens.model.spellings import NUMBER_NAMES, STANDARD
from arraylens.model.text import clip

BROKEN = "TypeCheckError"
"""The error for a declaration that is broken but not enforced. It is what jaxtyping raises."""

_REFUSED_FEEDS = {
    "type": "RuntimeError",
    "library": "RuntimeError",
    "dtype": "InvalidArgument",
    "shape": "InvalidArgument",
}
"""What a session raises for each kind of mismatch, in the order in which it looks for them."""


def is_annotated(callee: Callee) -> bool:
    """Whether a callable says that it takes or gives arrays."""
    function = function_of(callee.term.value, callee.method)
    # An array library's own annotations say far less than its rules do, and are not always true.
    if function is None or str(function.scope.get("__name__")).partition(".")[0] in LIBRARIES:
        return False
    return function.signature().has_arrays


def function_result(call: Invocation) -> Term:
    """Bind the arguments, check them, and give what the function says that it returns."""
    name = call.callee.source
    function = function_of(call.callee.term.value, call.callee.method)
    assert function
    earlier = [term_for(value, f"{name}'s own argument") for value in function.arguments]
    named = {key: term_for(value, f"{name}'s {key}") for key, value in function.keywords.items()}
    try:
        bound = function.parameters.bind(*earlier, *call.arguments, **named | call.keywords)
    except TypeError as error:
        takes = phrase(list(function.signature().inputs) or ["nothing"])
        raise WouldRaiseError("TypeError", f"{name}() {error}", f"{name} takes {takes}.") from None
    given: list[tuple[str, Annotation, Term]] = []
    for parameter, value in bound.arguments.items():
        members = dict(enumerate(value)) if type(value) is tuple else value
        annotation = function.annotation(parameter)
        if type(members) is dict:  # those of *args and **kwargs
            given += ((f"{parameter}[{k!r}]", annotation, term) for k, term in members.items())
        elif (
            value.value is not None or function.parameters.parameters[parameter].default is not None
        ):
            given.append((parameter, annotation, value))
    bound.apply_defaults()
    values = {k: v.value if type(v) is Term else v for k, v in bound.arguments.items()}
    checker = _checked(call, given, {k: v for k, v in values.items() if type(v) is int})
    _raise_mismatches(call, BROKEN)
    call.accepted = True
    returned = function.annotation(None)
    if len(returned) != 1 or returned[0].kind == "unread" or returned[0].text == "Any":
        says = (
            f"says only that it gives {text_of(returned)}"
            if returned
            else "does not say what it gives"
        )
        raise UnpredictableError(f"The arguments fit, but {name} {says}.")
    call.assumes.append(f"{name} does what its annotations say.")
    call.note = f"The arguments fit, and {name} declares {text_of(returned)}{_bindings(checker)}."
    return settled(_result(returned, checker))


def session_result(call: Invocation) -> Term:
    """Check the feeds of `run(output_names, input_feed)`, and give the list of outputs."""
    session = call.callee.term
    sessions = loaded(adapter_for(session.cls).library or "", "sessions")
    assert sessions
    signature: Signature = sessions.signature_of(session.value)
    try:
        asked, feed = sessions.bind(*call.arguments, **call.keywords)
    except TypeError:
        raise WouldRaiseError("TypeError", "run() takes output_names and input_feed") from None
    feeds, names = entries_of(feed), terms.constant(asked) or list(signature.outputs)
    if feeds is None or type(names) is str:
        raise WouldRaiseError("TypeError", "run() takes a list of names, or None, and a dict")
    _check_names(session.source, signature, feeds, names)
    given = []
    for name, term in feeds.items():
        annotation = signature.inputs[name]
        if term.cls is list:  # it is read as whichever dtype the input has
            annotation = tuple(hint._replace(dtypes=None) for hint in annotation)
            term = Term(
                term.source, list, found=replace(described(term), kind="array", library="numpy")
            )
        elif (dtype := described(term).dtype) and dtype.byteorder:
            message = f"{name_of(term)} is {dtype.byteorder}-endian, so its values are misread."
            call.hazards.append(("byte-order", message))
        given.append((name, annotation, term))
    checker = _checked(call, given, {})
    codes = {mismatch.code for mismatch in call.mismatches}
    _raise_mismatches(call, next((e for c, e in _REFUSED_FEEDS.items() if c in codes), BROKEN))
    call.assumes.append(f"The graph in {session.source} does what it declares.")
    call.note = f"The feeds fit, and the graph declares {phrase(list(names))}{_bindings(checker)}."
    outputs = [_result(signature.outputs[name], checker) for name in names]
    found = settled(Term("", list, items=outputs, state=tuple(names)))
    found.state = None  # the names label the outputs, but a list has no such attributes
    return found


def _check_names(
    session: str, signature: Signature, feeds: dict[str, Term], outputs: list[str]
) -> None:
    required = [name for name in signature.inputs if name not in signature.optional]
    missing = [name for name in required if name not in feeds]
    inputs = f"{session} takes {phrase(list(map(repr, required)) or ['nothing'])}."
    strangers = [name for name in feeds if name not in signature.inputs]
    if missing:
        cause = inputs + "".join(f" It has no input {name!r}." for name in strangers[:1])
        message = f"Required inputs ({missing}) are missing from input feed ({list(feeds)})."
        raise WouldRaiseError("ValueError", message, cause)
    for name in strangers:
        cause = inputs + did_you_mean(name, signature.inputs)
        raise WouldRaiseError("InvalidArgument", f"Invalid input name: {name}", cause)
    for name in outputs:
        if name not in signature.outputs:
            cause = f"{session} gives {phrase(list(map(repr, signature.outputs)))}."
            raise WouldRaiseError("InvalidArgument", f"Invalid output name: {name}", cause)


def _checked(
    call: Invocation, given: list[tuple[str, Annotation, Term]], numbers: dict[str, int]
) -> Checker:
    checker = Checker(numbers)
    call.mismatches += (mismatch for each in given for mismatch in checker.check(*each))
    call.assumes += checker.assumes
    return checker


def _raise_mismatches(call: Invocation, error: str) -> None:
    if call.mismatches:
        changes = [mismatch.change for mismatch in call.mismatches if mismatch.change]
        call.attempts.append([change for change in changes if change.library])
        call.misshapen += (change.term for change in changes if not change.library)
        # What is said of an argument's shape repeats what is said of its dtype.
        said = {m.message.partition(": ")[0].rstrip("."): m.message for m in call.mismatches}
        raise WouldRaiseError(error, clip(" ".join(said.values()), 1000))


def _bindings(checker: Checker) -> str:
    named = checker.named.items()
    said = [f"{name} = {known[0] if many else known[0][0]}" for (name, many), known in named]
    return f", with {phrase(said)}" if said else ""


def _result(annotation: Annotation, checker: Checker) -> Term:
    match annotation:
        case [Hint(kind="array") as hint]:
            return _array(hint, checker)
        case [Hint(kind="instance", cls=type() as cls) as hint]:
            if hint.members and not hint.repeats:
                return Term("", cls, items=[_result(member, checker) for member in hint.members])
            if cls is NoneType:
                return term_for(None, "")
            if cls in (bool, int, float, complex):
                return Term(
                    "", cls, found=Descriptor("scalar", class_name(cls), "builtins", shape=())
                )
    return Term("", Anything, found=Descriptor("object", text_of(annotation)))


def _array(hint: Hint, checker: Checker) -> Term:
    runs = None if hint.axes is None else [checker.lengths(axis) for axis in hint.axes]
    shape = None if runs is None or None in runs else tuple(n for run in runs for n in run or ())
    single = hint.dtypes and len(hint.dtypes) == 1 and hint.dtypes[0] in NUMBER_NAMES
    dtype = number(hint.dtypes[0]) if hint.dtypes and single else None
    facts = (Fact("dtype", hint.label),) if hint.label and not dtype else ()
    name = hint.text.partition(" ")[0] if hint.cls else "ndarray" if hint.library else "array"
    found = Descriptor("array", name, hint.library, dtype, shape, facts=facts)
    if found.size is not None and dtype and dtype.itemsize:
        found = replace(found, nbytes=found.size * dtype.itemsize)
    result = Term("", Anything, found=found)
    if hint.library == "numpy":
        result.found = replace(found, device="cpu")
        # With no device or gradient left open, it can be an operand of what follows.
        if dtype and dtype.name in STANDARD and shape is not None:
            import numpy as np

            example = term_for(np.empty(0, dtype.name), "")
            terms.is_array(example)
            result.cls, result.library, result.state = np.ndarray, "numpy", example.state
    return result
