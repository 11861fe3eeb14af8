"""Rewrites that might fix a step. They are only candidates: the caller explains each in turn."""

import ast
import itertools
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from arraylens.core.errors import InputError
from arraylens.core.text import library_name
from arraylens.features.convert.records import Conversion
from arraylens.features.explain import rules
from arraylens.features.explain.broadcasts import column_and_vector
from arraylens.features.explain.evaluate import Applied, Evaluation
from arraylens.features.explain.invoking.invocation import Change, described
from arraylens.features.explain.operations import stand_ins
from arraylens.features.explain.rules import name_of
from arraylens.libraries.common.standin import COMBINING, Call, Term
from arraylens.shell.namespace import Namespace

_WIDER_INTEGER = {1: "int16", 2: "int32"}
_ATOMS = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.List)

_UNDONE = re.compile(
    r"\.T\.T|\.(?:double|float)\(\)(\.(?:float|double|long)\(\))|\.int\(\)(\.long\(\))"
)
"""A step that the next one undoes, and what is left of the two."""

Edits = dict[ast.AST | None, str]


class Rewrite(NamedTuple):
    """Templates to put in the place of nodes. `{0}` is the node, and `{module}` is `library`.

    In the message, `{}` stands for the `terms`. Code that is written out brings its own `imports`.
    """

    code: str
    message: str
    edits: Edits
    terms: Sequence[Term] = ()
    library: str | None = None
    imports: tuple[str, ...] = ()

    @property
    def sentence(self) -> str:
        """The message, with its terms named."""
        return (
            self.message.replace("{}", rules.listed(self.terms), 1) if self.terms else self.message
        )


def _edit(
    code: str, message: str, term: Term, template: str, library: str | None = None
) -> Rewrite:
    return Rewrite(code, message, {term.node: template}, [term], library)


def rewritten(
    evaluation: Evaluation, rewrite: Rewrite
) -> tuple[str, str, dict[str, object]] | None:
    """The new source, the import that it needs if any, and the name that the import binds."""
    alias, imports = "", "".join(f"{statement}\n" for statement in rewrite.imports)
    words = [statement.split() for statement in rewrite.imports]
    bound: dict[str, object] = {said[-1]: sys.modules.get(said[1]) for said in words}
    if rewrite.library and any("{module}" in template for template in rewrite.edits.values()):
        support = stand_ins(rewrite.library)
        path, usual = support.imported if support else ("", "")
        if path not in sys.modules:
            return None
        alias = _alias(evaluation.namespace, sys.modules[path], usual)
        if not alias:
            if usual in evaluation.namespace:
                return None
            alias, bound = usual, {usual: sys.modules[path]}
            imports = f"import {path}\n" if path == usual else f"import {path} as {usual}\n"
    text = evaluation.source.encode()
    nodes = [node for node in rewrite.edits if node is not None]
    if len(nodes) < len(rewrite.edits):
        return None
    for node in sorted(nodes, key=evaluation.span, reverse=True):
        (start, stop), template = evaluation.span(node), rewrite.edits[node]
        old = evaluation.text(node)
        if "{0}." in template or "{0}[" in template:
            if text[start - 1 : start] + text[stop : stop + 1] == b"()" and _is_grouped(
                text, start
            ):
                start, stop = start - 1, stop + 1
                old = f"({old})"
            elif not isinstance(node, _ATOMS):
                old = f"({old})"
        new = template.replace("{module}", alias).replace("{0}", old)
        last = old.rfind(".")
        if new.startswith(old) and (undone := _UNDONE.fullmatch(new, last)):
            new = old[:last] + (undone[1] or undone[2] or "")
        text = text[:start] + new.encode() + text[stop:]
    return text.decode(), imports, bound


def _is_grouped(text: bytes, start: int) -> bool:
    """Whether the bracket before `start` only groups, and does not call."""
    before = text[: start - 1].rstrip()[-1:]
    return not before or before in b"(+-*/%@&|^<>=~,["


def _alias(namespace: Mapping[str, object], module: object, usual: str) -> str:
    if namespace.get(usual) is module:
        return usual
    names = (name for name, value in dict(namespace).items() if value is module)
    return next((name for name in names if type(name) is str and name[:1] != "_"), "")


def spelled(library: str | None, action: str, **fields: str) -> str | None:
    """A library's template for doing something to one of its values."""
    support = stand_ins(library)
    spelling = support.spelling if support else {}
    template = spelling.get(f"{action} {fields.get('dtype')}") or spelling.get(action)
    return template and template.format("{0}", module="{module}", **fields)


def _do(
    code: str, message: str, terms: list[Term], action: str, **fields: str
) -> Iterator[Rewrite]:
    edits: Edits = {term.node: spelled(term.library, action, **fields) or "" for term in terms}
    if edits and all(edits.values()):
        library = next((t.library for t in terms if "{module}" in edits[t.node]), None)
        yield Rewrite(code, message.format("{}", **fields), edits, terms, library)


def cast(terms: list[Term], dtype: str) -> Iterator[Rewrite]:
    """Cast those of the terms that have another dtype."""
    unlike = [t for t in terms if not t.is_python and t.dtype and t.dtype.name != dtype]
    return _do("cast", "Cast {} to {dtype}.", unlike, "cast", dtype=dtype)


def convert(
    term: Term, namespace: Namespace, library: str | None = None, device: str | None = None
) -> Iterator[Rewrite]:
    """Convert a term to another library or move it to a device, as `conversions` would."""
    conversion = conversion_for(Change(term, library or term.library, None, device), namespace)
    if conversion and conversion.exact is not False:
        message = (
            f"Convert {{}} to {library_name(library)}." if library else f"Move {{}} to {device}."
        )
        edits: Edits = {term.node: conversion.code}
        code = "convert" if library else "move"
        yield Rewrite(code, message, edits, [term], imports=conversion.missing_imports)


def conversion_for(change: Change, namespace: Namespace) -> Conversion | None:
    """The best conversion that makes a change, if there is one."""
    # Imported late, since few explanations need a conversion.
    from arraylens.features.convert.goals import Request
    from arraylens.features.convert.suggest import planned

    term, library, dtype, device = change
    try:
        conversions = planned(
            described(term), Request(library, dtype, device), term.source, namespace
        )
    except InputError:
        return None
    return conversions[0] if conversions else None


def _dtype(term: Term) -> str:
    return term.dtype.name if term.dtype else ""


def for_error(applied: Applied, evaluation: Evaluation) -> Iterator[Rewrite]:
    """Candidates for a step that raises, the likeliest first."""
    call, node = applied.call, applied.node
    arrays = call.arrays
    yield from _bring_together(arrays, evaluation.namespace)
    if isinstance(node, ast.AugAssign) and len(call.arguments) == 2:
        plain = ast.unparse(ast.BinOp(node.target, node.op, node.value))
        message = f"Make a new array, and do not write into {name_of(call.arguments[0])}."
        yield Rewrite("out-of-place", message, {node: f"{evaluation.text(node.target)} = {plain}"})
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        method = node.func.attr
        if call.family == "reduce" and arrays and arrays[0].descriptor.kind == "frame":
            more = ast.keyword("numeric_only", ast.Constant(True))
            text = ast.unparse(ast.Call(node.func, node.args, [*node.keywords, more]))
            yield Rewrite(
                "numeric-only", "Leave out the columns that are not numbers.", {node: text}
            )
        better = method.replace("view", "reshape") if method[:4] == "view" else method.rstrip("_")
        if better != method:
            text = evaluation.text(node.func).removesuffix(method) + better
            why = "copies where it must" if better.startswith("reshape") else "makes a new array"
            code = "reshape" if better.startswith("reshape") else "out-of-place"
            yield Rewrite(code, f"Use {better}, which {why}.", {node.func: text})
    if call.name == "subtract" and len(call.arguments) == 2 and call.target is None:
        one, mask = call.arguments
        if one.is_python and one.value == 1 and mask in arrays and mask.rank == 0:
            text = mask.source if isinstance(mask.node, _ATOMS) else f"({mask.source})"
            yield Rewrite("invert", "Invert {} with ~.", {node: f"~{text}"}, [mask])
    if call.family == "reshape":
        yield from _do("contiguous", "Copy {} into row-major order.", arrays[:1], "contiguous")
    if call.family == "cast":
        yield from _do("detach", "Detach {} from the graph.", arrays[:1], "detach")
        for term in (term for term in arrays[:1] if term.device != "cpu"):
            yield from convert(term, evaluation.namespace, device="cpu")
        yield from _do("copy", "Copy {} first.", arrays[:1], "copy")
    yield from _casts(call)
    yield from _realignments(call)
    for term in arrays if len(arrays) > 1 else ():
        yield from _do("copy", "Copy {} first.", [term] * (term is not call.target), "copy")


def _bring_together(arrays: list[Term], namespace: Namespace) -> Iterator[Rewrite]:
    """Put two operands in one library, or on one device."""
    pairs = itertools.permutations([t for t in arrays if t.descriptor.kind != "scalar"][:3], 2)
    for term, other in sorted(
        pairs, key=lambda pair: (pair[0].library != "numpy", pair[0].device != "cpu")
    ):
        if term.library != other.library:
            yield from convert(term, namespace, other.library, other.device)
        elif term.device != other.device and other.device:
            yield from convert(term, namespace, device=other.device)


def _casts(call: Call) -> Iterator[Rewrite]:
    """Casts between numbers. Whether anything else converts depends on the values."""
    arrays = [term for term in call.arrays if term.rank >= 0]
    if call.family in ("index", "lookup"):
        yield from cast([term for term in arrays if term.is_index and term.rank > 0], "int64")
    given = [term for term in rules.inputs(call) if term in arrays and term is not call.target]
    if call.name in ("where", "masked_fill"):
        yield from cast([term for term in arrays if term not in given], "bool")
    # Data is cast to the weights before they are to it, and no cast turns floats into integers.
    highest = max((term.rank for term in given), default=0)
    likeliest = sorted(
        arrays, key=lambda t: (not t.descriptor.requires_grad, _dtype(t) != "float32")
    )
    own = [_dtype(term) for term in likeliest if term.rank >= highest]
    usual = ["int64"] * (highest < 2) + ["float32"] * (highest < 3)
    if call.family not in ("index", "reshape", "arrange", "broadcast") and call.name != "astype":
        for dtype in dict.fromkeys(own + usual * (len(set(own)) < 2)):
            yield from cast(given, dtype)


def _realignments(call: Call) -> Iterator[Rewrite]:
    if call.family == "lookup" and call.arrays[1:]:
        scores, labels = call.arrays[:2]
        if len(scores.shape) > 2 and scores.shape[:-1] == labels.shape:
            yield _edit(
                "transpose", "Put the classes of {} on axis 1.", scores, "{0}.movedim(-1, 1)"
            )
        yield _edit("add-axis", "Give {} a last axis.", labels, "{0}[..., None]")
    for term in call.arrays if call.family in (*COMBINING, "lookup") and call.arrays[1:] else ():
        if term.shape[1:] and term.shape[-1] == 1 and term is not call.target:
            drop = "{0}[:, 0]" if len(term.shape) == 2 else "{0}[..., 0]"
            yield _edit("drop-axis", "Drop the last axis of {}.", term, drop)
    if call.family not in COMBINING:
        return
    arrays = [
        t for t in reversed(call.operands) if t.descriptor.kind == "array" and t is not call.target
    ]
    depth = max((len(term.shape) for term in call.operands), default=0)
    for term in arrays[:3] if len(call.operands) > 1 else ():
        ndim = len(term.shape)
        if call.family in ("elementwise", "join") and 0 < ndim < depth:
            for after in range(1, depth - ndim + 1):
                key = ", ".join([":" if ndim == 1 else "...", *["None"] * after])
                yield _edit("add-axis", "Give {} trailing axes of length 1.", term, f"{{0}}[{key}]")
            yield _edit("add-axis", "Give {} a first axis.", term, "{0}[None]")
        if ndim > 1:
            swap = "{0}.T" if ndim == 2 else "{0}.swapaxes(-1, -2)"
            yield _edit("transpose", "Swap the last two axes of {}.", term, swap)


def for_hazard(code: str, applied: Applied, namespace: Namespace) -> Iterator[Rewrite]:
    """Candidates that remove a hazard."""
    call, result = applied.call, applied.result
    arrays = [term for term in rules.inputs(call) if not term.is_python]
    free = [term for term in arrays if term is not call.target]
    shaped = [term for term in free if term.shape]
    if code in ("mixed-libraries", "mixed-devices"):
        yield from _bring_together(arrays, namespace)
    elif code == "column-against-vector" and (pair := column_and_vector(call)):
        column = pair[0]
        yield _edit(code, "", column, "{0}[:, 0]" if column.descriptor.ndim == 2 else "{0}[..., 0]")
    elif code == "widening":
        floats = sorted((term for term in shaped if term.rank > 1), key=lambda term: term.width)
        for term in free:
            if floats and not term.shape and term.rank == 2 and term.library == "numpy":
                yield _edit(code, "", term, "float({0})")
        dtype = _dtype(floats[0]) if floats else "float32"
        if all(term.rank < 3 for term in free):
            yield from cast(free, dtype)
    elif code == "unsigned-wrap" and result:
        yield from cast(free[:1], _WIDER_INTEGER.get(result.width, "int64"))
        yield from cast(free, _WIDER_INTEGER.get(result.width, "int64"))
    elif code == "integer-rounding":
        yield from cast(free, "int64" if all(term.rank < 2 for term in free) else "float64")
    elif code == "weak-scalar" and result:
        wide = [_dtype(term) for term in free if rules.is_overruled(term, result)]
        for dtype in wide or (["int64"] if result.rank == 1 else ["float32", "float64"]):
            yield from cast(shaped, dtype)
