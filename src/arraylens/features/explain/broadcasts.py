"""Shapes that are aligned by position: their drawing, and where they clash."""

import functools
import itertools

from arraylens.core.descriptor import Shape
from arraylens.core.text import clip
from arraylens.features.explain.rules import name_of
from arraylens.libraries.common.standin import Call, Term


def broadcasting(call: Call) -> list[Term]:
    """The operands whose shapes are aligned by position, if they are not all alike."""
    if call.family != "elementwise" or len(call.operands) < 2:
        return []
    shaped = [term for term in call.operands if term.shape]
    labelled = sum(term.library == "pandas" for term in shaped) > 1
    return shaped if not labelled and len({term.shape for term in shaped}) > 1 else []


def drawing_for(call: Call, result: Term | None) -> str | None:
    """The shapes one above another, aligned at the right, with a mark under any that clash."""
    shaped = broadcasting(call)
    if not shaped:
        return None
    rows = [(clip(name_of(term), 14), term.shape) for term in shaped]
    return _aligned(
        *rows, *[("=", result.shape)] if result and result.library and result.shape else ()
    )


@functools.lru_cache(maxsize=256)
def _aligned(*rows: tuple[str, Shape]) -> str:
    depth = max(len(shape) for _, shape in rows)
    cells = [
        [name, *[""] * (depth - len(shape)), *(str(n) if type(n) is int else "?" for n in shape)]
        for name, shape in rows
    ]
    if marked := clashes([shape for _, shape in rows]):
        cells.append(["", *("^" * (axis in marked) for axis in range(-depth, 0))])
    name_width, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    lines = ([name.ljust(name_width), *map(str.rjust, rest, widths)] for name, *rest in cells)
    return "\n".join("  ".join(line).rstrip() for line in lines)


def clashes(shapes: list[Shape]) -> list[int]:
    """The axes, counted from the right, on which shapes do not broadcast."""
    columns = itertools.zip_longest(*map(reversed, shapes), fillvalue=1)
    return [-at for at, lengths in enumerate(columns, 1) if len(set(lengths) - {1}) > 1]


def column_and_vector(call: Call) -> tuple[Term, Term] | None:
    """Operands of shapes `(..., n, 1)` and `(..., n)`, unless that axis was added on purpose."""
    for column, vector in itertools.permutations(broadcasting(call)[:3], 2):
        shape = column.shape
        if shape == (*(vector.shape), 1) and shape[-2] not in (0, 1):
            deliberate = ("None", "newaxis", "unsqueeze", "expand_dims", "reshape", "view")
            if column.step is None or not any(word in column.source for word in deliberate):
                return column, vector
    return None
