"""An explanation as the panel shows it."""

from arraylens.core.document import Block
from arraylens.core.operation import ExplainedStep
from arraylens.core.record import Record
from arraylens.features.explain import layout
from arraylens.features.explain.records import Explanation


class LayerView(Record, frozen=True):
    """A layer in words. `output` is empty for the one in which the trace stopped."""

    path: str
    type_name: str
    output: str
    size: str


class StepView(Record, frozen=True):
    """A step in words. `outcome` is empty for the one that raises or is unknown."""

    source: str
    outcome: str
    rule: str
    drawing: str | None = None
    layers: tuple[LayerView, ...] = ()


class Explained(Record, frozen=True):
    """An explanation in words, or the `problem` with source that is perhaps still being typed.

    It is `traceable` if it stopped at a call to a model, whose code runs only when asked for.
    """

    result: str = ""
    verdict: tuple[Block, ...] = ()
    steps: tuple[StepView, ...] = ()
    problem: str | None = None
    traceable: bool = False


def step_view(step: ExplainedStep) -> StepView:
    """One step in words."""
    layers = tuple(LayerView(*row) for row in layout.layer_rows(step.layers))
    rule = step.rule if step.result else ""
    return StepView(step.source, layout.outcome(step), rule, step.drawing, layers)


def view_of(explanation: Explanation) -> Explained:
    """An explanation in words."""
    steps = map(step_view, explanation.steps)
    result = layout.brief(explanation.result) if explanation.result else ""
    return Explained(result, tuple(layout.verdict(explanation)), tuple(steps))
