"""Explanations as cards. The panel shows the same blocks."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from arraylens.core.descriptor import Descriptor, Finding
from arraylens.core.document import Block, Code, Heading, Table, Text
from arraylens.core.operation import ExplainedStep, Layer, Raised
from arraylens.core.signature import as_declared
from arraylens.core.text import bytes_text, clip
from arraylens.features.describe import summary
from arraylens.features.describe.layout import findings
from arraylens.features.explain.records import Explanation

MAX_LAYERS = 400


def brief(value: Descriptor, tags: bool = True) -> str:
    """A value in a few words, without its size: such as `float32[2, 3]  cuda:0  permuted`."""
    what = value.preview or summary.summary(as_declared(value))
    if value.kind == "scalar":
        what = (
            f"Python {value.type_name}" if value.library == "builtins" else f"{value.dtype} scalar"
        )
    device = value.device if value.device != "cpu" else None
    return "  ".join(filter(None, (what, device, *summary.tags(value)))) if tags else what


def outcome(step: ExplainedStep) -> str:
    """A step's result on one line: what it is, where it is, and what it costs."""
    descriptor = step.result
    if descriptor is None:
        return ""
    size = "" if descriptor.nbytes is None else bytes_text(descriptor.nbytes)
    cost = " ".join(filter(None, (size, step.memory)))
    return "  ".join(filter(None, (_parts(descriptor) or brief(descriptor), cost)))


def _parts(descriptor: Descriptor) -> str:
    """The arrays among several results."""
    several = descriptor.kind in ("sequence", "mapping", "record")
    return ", ".join(f"{fact.label} {fact.text}" for fact in descriptor.facts if several)


class _Row(NamedTuple):
    path: str
    type_name: str
    output: str
    nbytes: int


def _folded(layers: tuple[Layer, ...]) -> list[_Row]:
    """A row for each layer, but only one for the blocks of a list that repeat the one before."""
    rows: list[_Row] = []
    before: dict[str, tuple[object, int, _Row]] = {}  # by list: its last block, and where that ends
    for layer in layers:
        path, descriptor = layer.path, layer.output
        output = _parts(descriptor) or brief(descriptor, tags=False) if descriptor else ""
        start = len(rows)
        while start and rows[start - 1].path.startswith((f"{path}.", f"{path}[")):
            start -= 1
        rows.append(_Row(path, layer.type_name, output, layer.activation_bytes))
        owner, bracket, position = path.rpartition("[")
        if not (bracket and position.endswith("]") and len(rows) - start > 1):
            continue
        block = [(r.path.removeprefix(path), *r[1:]) for r in rows[start:]]
        earlier, end, run = before.get(owner, (None, -1, rows[-1]))
        if (block, start) == (earlier, end):
            nbytes = sum(row.nbytes for row in rows[start:]) + run.nbytes
            first = run.path.partition(" to ")[0]
            name = f"{first} to [{position}" if first else path
            run = _Row(name, layer.type_name, "as the one before", nbytes)
            rows[start - bool(first) :] = [run]
        else:
            run = _Row("", "", "", 0)
        before[owner] = block, len(rows), run
    return rows


def layer_rows(layers: tuple[Layer, ...]) -> list[tuple[str, str, str, str]]:
    """Each layer's path, class, output and new bytes. Of very many, the middle is left out."""
    rows = [(*row[:3], bytes_text(row.nbytes) if row.nbytes else "") for row in _folded(layers)]
    if (unlisted := len(rows) - MAX_LAYERS) > 1:
        rows[MAX_LAYERS // 2 : -MAX_LAYERS // 2] = [("…", "", f"{unlisted:,} more layers", "")]
    return rows


def error_text(error: Raised) -> Text:
    """An error's class and message."""
    return Text(f"{error.type}: {error.message}", "error")


def fix_blocks(fixes: Iterable[Finding]) -> Iterator[Block]:
    """Lay out fixes: each one's sentence, and under it its code."""
    for fix in fixes:
        yield from (Text(fix.message), Code(fix.fix or ""))


def step_card(step: ExplainedStep) -> Iterator[Block]:
    """A step's result, its rule, and its drawing or layers."""
    yield Heading(clip(" ".join(step.source.split()), 200), outcome(step))
    if step.rule and step.result:
        yield Text(step.rule)
    if step.drawing:
        yield Code(step.drawing, runs=False)
    if step.layers:
        rows = ((p, c, out or "(stops here)", n) for p, c, out, n in layer_rows(step.layers))
        yield Table(("layer", "type", "output", "new"), tuple(rows), (3,))


def verdict(explanation: Explanation) -> Iterator[Block]:
    """Why there is no result, what to beware of, and what to do about either."""
    if explanation.error:
        yield error_text(explanation.error)
        if explanation.error.cause:
            yield Text(explanation.error.cause)
        yield from fix_blocks(explanation.fixes)
        if not explanation.fixes and (partial := [m.fix for m in explanation.mismatches if m.fix]):
            yield Text("Converting fixes part of it:")
            yield from map(Code, partial)
    if explanation.unknown:
        yield Text(f"Unknown. {explanation.unknown}")
        yield Text("%describe --run evaluates it for real.", "muted")
    yield from findings(h for h in explanation.hazards if not explanation.error)
    for assumption in explanation.assumes if explanation.result else ():
        yield Text(f"Assumed: {assumption}", "muted")


def card(explanation: Explanation) -> Iterator[Block]:
    """An explanation's card: each step, and then the verdict."""
    for step in explanation.steps:
        yield from step_card(step)
    last = explanation.steps[-1] if explanation.steps else None
    if last is None or (last.result is not None and last.result != explanation.result):
        yield Heading(
            clip(explanation.source, 200), brief(explanation.result) if explanation.result else ""
        )
    yield from verdict(explanation)
