"""Why an exception was raised, if it was over a dtype, a shape, a stride or a device.

The failing operation is explained again, in its own frame. Only text and descriptors are kept.
"""

import ast
import contextlib
import itertools
import re
from collections.abc import Iterator, Mapping
from types import TracebackType

from msgspec.structs import replace

from arraylens.core.descriptor import Finding
from arraylens.core.errors import InputError, first_line
from arraylens.core.job import Job
from arraylens.core.operation import Raised
from arraylens.core.text import clip
from arraylens.features.errors.frames import Site, entries_of, site_of
from arraylens.features.errors.records import Diagnosis
from arraylens.features.explain.broadcasts import drawing_for
from arraylens.features.explain.causes import evident_cause
from arraylens.features.explain.evaluate import Evaluation
from arraylens.features.explain.explanation import descriptor_of
from arraylens.features.explain.fixes import candidates as fixes
from arraylens.features.explain.fixes.verify import checked_fixes, verified_rewrites
from arraylens.features.explain.outcome import Outcome, walk
from arraylens.features.explain.terms import is_array
from arraylens.libraries.common.introspect import MISSING
from arraylens.libraries.common.standin import Term, UnpredictableError, WouldRaiseError

MAX_FRAMES = 8
"""The frames inside a library that are looked at, from the innermost."""

_ABOUT_ARRAYS = re.compile(
    r"dtype|scalar type|(input|weight|bias) type|\bshapes?\b|\bsizes?\b|_size\b|dimension|broadcast"
    r"|\baxis\b|stride|contiguous|device|\bcast\b|channels|\belements\b|\blengths?\b|\b\dD\b"
    r"|\btorch\.(b?float|u?int)",
    re.IGNORECASE,
)
_SURVIVE_THE_WAY = ("cast", "move")
"""The fixes that still hold when a function reshapes or scales its argument before it fails."""


def diagnose(
    error: BaseException, namespace: Mapping[str, object], trace: bool = False
) -> Job[Diagnosis | None]:
    """The diagnosis of an error that passed through code whose globals are `namespace`.

    Only with `trace` may finding a fix trace a model, which can take seconds.
    """
    entries = list(entries_of(error.__traceback__))
    own = [at for at, entry in enumerate(entries) if entry.tb_frame.f_globals is namespace]
    user = site_of(entries[own[-1]]) if own else None
    if user is None:
        return None
    raised = Raised(type(error).__name__, first_line(error))
    place = f"line {user.line}" + f" of {user.function}" * (user.function != "<module>")
    bare = Diagnosis(raised, place, clip(user.statement, 400), user.source, {})
    diagnosis = yield from _search(bare, user, entries[own[-1] + 1 :][-MAX_FRAMES:], trace)
    return diagnosis and replace(
        diagnosis, traceable=not (trace or diagnosis.fixes) and _calls_model(user)
    )


def _search(
    diagnosis: Diagnosis, user: Site, frames: list[TracebackType], trace: bool
) -> Job[Diagnosis | None]:
    """Complete a diagnosis from the user's line, or else from the library's frames below it."""
    raised = diagnosis.error
    sites: list[Site] = []
    for site in itertools.chain([user], map(site_of, reversed(frames))):
        yield len(sites) / (len(frames) + 1)
        if site is None:
            continue
        sites.append(site)
        with contextlib.suppress(InputError):
            outcome = walk(site.source, site.namespace)
            yield len(sites) / (len(frames) + 1)
            if outcome.error and outcome.error.type == raised.type and outcome.culprit:
                return _reproduced(diagnosis, outcome, user, site, trace)
    if _ABOUT_ARRAYS.search(raised.message):
        for site in (*sites[1:], user):
            if operands := _operands(site):
                return _observed(diagnosis, operands, user, site, trace)
    return None


def _calls_model(user: Site) -> bool:
    with contextlib.suppress(InputError):
        culprit = walk(user.source, user.namespace).culprit
        return culprit is not None and culprit.call.name == "forward"
    return False


def _at(diagnosis: Diagnosis, user: Site, site: Site, operands: list[Term]) -> Diagnosis:
    described = {clip(term.source): descriptor_of(term) for term in operands[:8]}
    inside = None if site is user else site.function
    return replace(diagnosis, operation=clip(site.source, 400), inside=inside, operands=described)


def _reproduced(
    diagnosis: Diagnosis, outcome: Outcome, user: Site, site: Site, trace: bool
) -> Diagnosis:
    """The diagnosis when the stand-ins raise just what the real operands did."""
    assert outcome.culprit and outcome.error  # noqa: PT018
    call = outcome.culprit.call
    if site is user:
        verified = [_in_statement(user, fix) for fix in checked_fixes(outcome)]
    else:
        verified = list(_from_outside(user, outcome, trace))
    return replace(
        _at(diagnosis, user, site, call.arrays),
        error=replace(diagnosis.error, cause=outcome.error.cause),
        drawing=drawing_for(call, None),
        fixes=tuple(verified),
    )


def _observed(
    diagnosis: Diagnosis, operands: list[Term], user: Site, site: Site, trace: bool
) -> Diagnosis:
    """The diagnosis of an operation that is not predicted: what its operands are, and no more."""
    cause = evident_cause(operands, diagnosis.error.message)
    verified = tuple(_from_outside(user, None, trace))
    return replace(
        _at(diagnosis, user, site, operands),
        error=replace(diagnosis.error, cause=cause),
        fixes=verified,
    )


def _parts(site: Site) -> tuple[Evaluation, list[Term]]:
    """The parts of a failing operation that can be read: its callee and arguments, or its sides."""
    evaluation, terms = Evaluation(site.source, site.namespace), []
    statement = ast.parse(site.source).body[0]
    node = statement.value if isinstance(statement, ast.Expr) else statement
    for child in ast.iter_child_nodes(node):
        part = child.value if isinstance(child, ast.keyword | ast.Starred) else child
        method_of = [part.value] if isinstance(part, ast.Attribute) else []
        for candidate in [part, *method_of] if isinstance(part, ast.expr) else []:
            with contextlib.suppress(InputError, UnpredictableError, WouldRaiseError):
                term = evaluation.term(candidate)
                is_array(term)
                terms.append(term)
                break
    return evaluation, terms


def _operands(site: Site) -> list[Term]:
    return [term for term in _parts(site)[1] if term.library and not term.is_python]


def _in_statement(user: Site, fix: Finding) -> Finding:
    """A fix to the failing operation, as the user's whole line."""
    imports, newline, code = (fix.fix or "").rpartition("\n")
    whole = user.statement.count(user.source) == 1 and not user.statement.startswith("return")
    return replace(
        fix, fix=imports + newline + (user.statement.replace(user.source, code) if whole else code)
    )


def _from_outside(user: Site, outcome: Outcome | None, trace: bool) -> Iterator[Finding]:
    """Fixes to what the user's line passes in, for an error further down.

    Each was explained: at the operation that raised, or else by tracing the model that is called.
    """
    evaluation, parts = _parts(user)
    arguments = [term for term in parts if term.library and not term.is_python]
    verified = (
        _passed_in(rewrite, arguments)
        for rewrite, _ in (verified_rewrites(outcome) if outcome else ())
    )
    findings = [
        Finding(rewrite.code, rewrite.sentence, changed[1] + changed[0])
        for rewrite in filter(None, verified)
        if (changed := fixes.rewritten(evaluation, rewrite))
    ]
    with contextlib.suppress(InputError):
        if not findings and trace:
            traced = walk(user.source, user.namespace, trace=True)
            findings += checked_fixes(traced) if traced.error else ()
    return (_in_statement(user, fix) for fix in findings[:2])


def _passed_in(rewrite: fixes.Rewrite, arguments: list[Term]) -> fixes.Rewrite | None:
    """A rewrite of a library's operands, as one of the arguments that they came from."""
    edits: fixes.Edits = {}
    named = []
    for inner in rewrite.terms:
        outer = [term for term in arguments if term.value is inner.value is not MISSING]
        if (
            not outer
            and rewrite.code in _SURVIVE_THE_WAY
            and inner.descriptor.type_name != "Parameter"
        ):
            outer = [term for term in arguments if _gist(term) == _gist(inner)]
        if len(outer) != 1 or inner.node not in rewrite.edits:
            return None
        edits[outer[0].node] = rewrite.edits[inner.node]
        named += outer
    return rewrite._replace(edits=edits, terms=named) if edits else None


def _gist(term: Term) -> object:
    return term.library, term.dtype, term.descriptor.device
