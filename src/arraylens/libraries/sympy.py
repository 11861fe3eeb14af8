"""SymPy's symbols and expressions, under the dtype that a number in their place would have."""

import itertools
from typing import Any

import sympy

from arraylens.core.descriptor import Descriptor
from arraylens.core.dtype import BOOL, COMPLEX128, FLOAT64, INT64, DType
from arraylens.core.text import clip
from arraylens.libraries.common.adapter import Adapter
from arraylens.libraries.common.introspect import instance_dict, is_a, package_of, type_name
from arraylens.libraries.library import Library
from arraylens.libraries.registry import adapter_for

MAX_NODES = 64
"""The size of an expression beyond which it is neither shown nor asked what it is."""

_ARITHMETIC = (
    *(sympy.Atom, sympy.Add, sympy.Mul, sympy.Pow, sympy.Mod, sympy.Min, sympy.Max),
    *(sympy.floor, sympy.ceiling, sympy.Abs, sympy.exp, sympy.log, sympy.sin, sympy.cos),
    *(sympy.core.relational.Relational, sympy.logic.boolalg.BooleanAtom),
)
_ASSUMPTIONS = {"is_integer": INT64, "is_real": FLOAT64, "is_complex": COMPLEX128}
_args = vars(sympy.Basic)["_args"].__get__


def _nodes(expression: object) -> list[Any]:
    """Every part of a small, plain expression. None of any other, whose questions could be slow."""
    nodes = [expression]
    for node in nodes:
        plain = package_of(type(node)) in ("sympy", "dace") and is_a(node, _ARITHMETIC)
        if not plain or len(nodes) > MAX_NODES:
            return []
        nodes += itertools.islice(_args(node), MAX_NODES)
    return nodes


def _dtype(expression: Any) -> DType | None:
    nodes = _nodes(expression)
    if not nodes:
        return None
    if not is_a(expression, sympy.Expr):
        return BOOL if is_a(expression, sympy.logic.boolalg.Boolean) else None
    assumed = next((t for name, t in _ASSUMPTIONS.items() if getattr(expression, name)), None)
    # DaCe's symbols declare a dtype, which arithmetic keeps unless it leaves the integers.
    types = [instance_dict(node).get("dtype") for node in nodes if is_a(node, sympy.Symbol)]
    declared = {adapter_for(type(native)).describe(native, False).dtype for native in types}
    if len(declared) == 1 and (own := declared.pop()):
        return own if assumed == INT64 or not own.is_int else assumed
    return assumed


def _describe(expression: object, thorough: bool) -> Descriptor:
    library = "dace" if package_of(type(expression)) == "dace" else "sympy"
    return Descriptor("symbol", type_name(expression), library, _dtype(expression), ())


def _text(expression: Any) -> str:
    nodes = _nodes(expression)
    # Turning an integer into digits takes quadratic time.
    long = any(is_a(n, sympy.Rational) and max(abs(n.p), n.q) >> 256 for n in nodes)
    return clip(sympy.sstr(expression, order="none"), 60) if nodes and not long else ""


def _fingerprint(expression: object) -> object:
    # An expression never changes, and keeps its hash once it has one.
    return hash(expression) if _nodes(expression) else None


def _length(length: Any) -> int | str | None:
    return int(length) if isinstance(length, int | sympy.Integer) else _text(length) or None


def _describe_matrix(matrix: Any, thorough: bool) -> Descriptor:
    shape = tuple(map(_length, matrix.shape)) if package_of(type(matrix)) == "sympy" else None
    return Descriptor("symbol", type_name(matrix), "sympy", shape=shape)


ADAPTERS: dict[type | str, Adapter] = {
    sympy.Basic: Adapter("sympy", _describe, _fingerprint, preview=_text),
    **dict.fromkeys(
        (sympy.MatrixBase, sympy.MatrixExpr, sympy.NDimArray), Adapter("sympy", _describe_matrix)
    ),
}


LIBRARY = Library(adapters=ADAPTERS)
