"""Writes the conversions that a failing call asks for. The caller explains each rewrite in turn."""

import ast
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from arraylens.core.descriptor import Finding
from arraylens.core.text import library_name, phrase
from arraylens.features.convert.writing import Writer
from arraylens.features.explain.fixes.candidates import Edits, Rewrite, conversion_for
from arraylens.features.explain.invoking.invocation import Change, Invocation, described, members_of
from arraylens.features.explain.rules import name_of
from arraylens.features.explain.terms import is_sequence
from arraylens.libraries.common.standin import Term
from arraylens.shell.namespace import Namespace


class _Replacement(NamedTuple):
    """The code to put in an argument's place, and what it does."""

    code: str
    words: str
    imports: tuple[str, ...] = ()


def findings_for(call: Invocation, namespace: Namespace) -> Iterator[Finding]:
    """A finding for each argument that breaks a signature, with that argument's conversion."""
    for mismatch in call.mismatches:
        conversion = conversion_for(mismatch.change, namespace) if mismatch.change else None
        yield Finding(mismatch.code, mismatch.message, conversion.cell if conversion else None)


def rewrites_for(call: Invocation, namespace: Namespace) -> Iterator[Rewrite]:
    """Yield candidate argument lists: each conversion, then the first two with permuted axes."""
    match call.arguments:
        case [Term(node=ast.expr()) as batch] if call.layers and _is_batch(batch):
            unpacked = _Replacement(
                f"**{batch.source}", f"pass the entries of {name_of(batch)} by name"
            )
            yield _rewrite("unpack", {batch: unpacked})
    attempts = [_converted(changes, namespace) for changes in call.attempts]
    yield from (_rewrite("convert", attempt) for attempt in attempts if attempt)
    for group in _groups(call.misshapen):
        rearrangements = _rearrangements(group[0], call)
        for (code, action, suffix), attempt in itertools.product(rearrangements, attempts[:2]):
            replacements = dict(attempt)
            for term in group:
                replacement = attempt.get(term) or _Replacement(
                    Writer(term.source, namespace).variable.code, ""
                )
                words = " and ".join(
                    filter(None, (replacement.words, action.format(name_of(term))))
                )
                replacements[term] = _Replacement(
                    replacement.code + suffix, words, replacement.imports
                )
            yield _rewrite(code, replacements)


def _is_batch(term: Term) -> bool:
    members = members_of(term)
    return bool(members) and all(type(key) is str for key in members or ())


def _groups(terms: list[Term]) -> list[list[Term]]:
    """The groups of arguments to reshape: all, if they have one shape, and then each alone."""
    alike = len(terms) > 1 and len({described(term).shape for term in terms}) == 1
    return [*([terms] if alike else []), *([term] for term in terms)]


def _converted(changes: list[Change], namespace: Namespace) -> dict[Term, _Replacement]:
    """The code and the words for each change that is one."""
    return {
        change.term: _Replacement(conversion.code, words, conversion.missing_imports)
        for change in changes
        if (words := _words(change)) and (conversion := conversion_for(change, namespace))
    }


def _words(change: Change) -> str | None:
    """The words for a conversion; None if the argument needs none."""
    now, name = described(change.term), name_of(change.term)
    goal = [library_name(change.library)] if change.library != now.library else []
    if change.dtype and change.dtype != (now.dtype and now.dtype.name):
        goal.append(change.dtype)
    if change.device not in (None, now.device or "cpu"):
        if not goal:
            return f"move {name} to {change.device}"
        goal.append(f"on {change.device}")
    if goal or now.kind != "array":
        return f"convert {name} to {' '.join(goal) or 'an array'}"
    return None


def _rearrangements(term: Term, call: Invocation) -> Iterator[tuple[str, str, str]]:
    """The usual slips of shape: a code, the words and what to append."""
    descriptor = described(term)
    shape = descriptor.shape or ()
    library = next(
        (each.library for each in call.attempts[0] if each.term is term), descriptor.library
    )
    method = "permute" if library == "torch" else "transpose"
    if len(shape) == 4:
        yield "transpose", "put the channels of {} first", f".{method}(0, 3, 1, 2)"
    if len(shape) == 3 and shape[-1] == 3:
        yield "transpose", "make {} a batch of one, channels first", f".{method}(2, 0, 1)[None]"
    if len(shape) > 1 and shape[-1] == 1:
        yield "drop-axis", "drop the last axis of {}", "[..., 0]"
    yield "add-axis", "give {} a batch axis", "[None]"
    are_ids = call.layers and len(shape) == 1 and descriptor.dtype and descriptor.dtype.is_int
    if shape and not are_ids:  # a model would take a column of ids for as many texts
        yield "add-axis", "give {} an axis of length 1", "[:, None]"
    if len(shape) in (2, 3):
        swap = ".T" if len(shape) == 2 else ".swapaxes(1, 2)"
        yield "transpose", "swap the last two axes of {}", swap
    if len(shape) > 2 and isinstance(shape[0], int):
        yield "reshape", "flatten each row of {}", f".reshape({shape[0]}, -1)"


def _rewrite(code: str, replacements: dict[Term, _Replacement]) -> Rewrite:
    said = phrase([replacement.words for replacement in replacements.values()])
    imports = dict.fromkeys(
        line for replacement in replacements.values() for line in replacement.imports
    )
    edits = _edits({term: replacement.code for term, replacement in replacements.items()})
    return Rewrite(code, f"{said[0].upper()}{said[1:]}.", edits, imports=tuple(imports))


def _edits(codes: dict[Term, str]) -> Edits:
    """A member of a stored container is not in the source, so the container is written out anew."""
    inner = [term for term in codes if term.node is None and term.container]
    if not inner:
        return {term.node: code for term, code in codes.items()}
    whole = max(inner, key=lambda term: len(term.source)).container
    assert whole
    members, fixed = members_of(whole) or {}, {term.source: codes[term] for term in inner}
    if is_sequence(whole):
        listed = ", ".join(fixed.get(item.source, item.source) for item in members.values())
        text = f"[{listed}]" if whole.cls is list else f"({listed},)"
    else:
        pairs = ((key, fixed.get(item.source)) for key, item in members.items())
        changed = ", ".join(f"{key!r}: {code}" for key, code in pairs if code)
        text = f"{{**{whole.source}, {changed}}}"
    others = {term: code for term, code in codes.items() if term.container is not whole}
    return _edits(others | {whole: text})
