"""Explanations and diagnoses as cards. The panel shows the same blocks."""

from collections.abc import Iterable, Iterator

from arraylens.model.descriptor import Descriptor, Fact, Finding
from arraylens.model.document import Block, Code, Facts, Heading, Text
from arraylens.model.explanation import Diagnosis, ExplainedStep, Explanation, Raised
from arraylens.model.text import bytes_text, clip
from arraylens.reports import summary
from arraylens.reports.layouts.descriptor import findings


def brief(value: Descriptor, tags: bool = True) -> str:
    """What a value is, without its size: such as `float32[2, 3]  cuda:0  permuted`."""
    what = summary.summary(value)
    if value.kind == "scalar":
        what = (
            f"Python {value.type_name}" if value.library == "builtins" else f"{value.dtype} scalar"
        )
    device = value.device if value.device != "cpu" else None
    return "  ".join(filter(None, (what, device, *summary.tags(value)))) if tags else what


def outcome(step: ExplainedStep) -> str:
    """A step's result on one line: what it is, where it is, and what it costs."""
    found = step.result
    if found is None:
        return ""
    size = "" if found.nbytes is None else bytes_text(found.nbytes)
    place = "cpu" if found.device == "cpu" and found.kind != "scalar" else ""
    parts = (f"{fact.label} {fact.text}" for fact in found.facts if found.kind == "sequence")
    cost = " ".join(filter(None, (size, step.memory)))
    return "  ".join(filter(None, (", ".join(parts) or brief(found), place, cost)))


def _raised(error: Raised) -> Text:
    return Text(f"{error.type}: {error.message}", "error")


def _fixes(fixes: Iterable[Finding]) -> Iterator[Block]:
    for fix in fixes:
        yield from (Text(fix.message), Code(fix.fix or ""))


def _step(step: ExplainedStep) -> Iterator[Block]:
    yield Heading(clip(" ".join(step.source.split()), 200), outcome(step))
    if step.rule and step.result:
        yield Text(step.rule)
    if step.drawing:
        yield Code(step.drawing, runs=False)


def verdict(found: Explanation) -> Iterator[Block]:
    """Why there is no result, what to beware of, and what to do about either."""
    if found.error:
        yield _raised(found.error)
        if found.error.cause:
            yield Text(found.error.cause)
        yield from _fixes(found.fixes)
    if found.unknown:
        yield Text(f"Unknown. {found.unknown}")
        yield Text("%describe --run evaluates it for real.", "muted")
    yield from findings(h for h in found.hazards if not found.error)
    for assumption in found.assumes if found.result else ():
        yield Text(f"Assumed: {assumption}", "muted")


def card(found: Explanation) -> Iterator[Block]:
    """Each step, and then the verdict."""
    for step in found.steps:
        yield from _step(step)
    last = found.steps[-1] if found.steps else None
    if last is None or (last.result is not None and last.result != found.result):
        yield Heading(clip(found.source, 200), brief(found.result) if found.result else "")
    yield from verdict(found)


def particulars(found: Diagnosis) -> Iterator[Block]:
    """The failing operation, its operands, the cause and the fixes."""
    if found.inside:
        yield Text(f"It failed inside {found.inside}, at:", "muted")
    if found.operation != found.code:
        yield Code(found.operation, runs=False)
    yield Facts(tuple(Fact(name, brief(value)) for name, value in found.operands.items()))
    if found.drawing:
        yield Code(found.drawing, runs=False)
    if found.error.cause:
        yield Text(found.error.cause)
    yield from _fixes(found.fixes)


def _diagnosis(found: Diagnosis) -> Iterator[Block]:
    yield from (Heading(found.code, found.place), _raised(found.error))
    yield from particulars(found)


LAYOUTS = {Explanation: card, ExplainedStep: _step, Diagnosis: _diagnosis}
