"""Searches the libraries' steps for the cheapest routes from a state to a goal.

It never sees a value, so it costs the same at any size.
"""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

from arraylens.core.dtype import DType
from arraylens.features.convert.goals import libraries
from arraylens.libraries.common.convert.fallbacks import contains
from arraylens.libraries.common.convert.state import ValueState
from arraylens.libraries.common.convert.steps import ConversionStep, Converter, Goal, KnownPitfall

_HUB = "numpy"
_COSTS = {True: 11, None: 6, False: 1}


class Route(NamedTuple):
    """Steps, and the state in which they end.

    `casts` are the dtypes on the way that might not hold the source's values. `cost` counts the
    steps, and the copies ten times over.
    """

    state: ValueState
    steps: tuple[ConversionStep, ...] = ()
    casts: tuple[DType, ...] = ()
    cost: int = 0

    @property
    def copies(self) -> bool | None:
        """Whether a step copies."""
        found = {step.copies for step in self.steps}
        return True if True in found else None if None in found else False

    @property
    def copied_bytes(self) -> int | None:
        """The bytes of all the copies, if each one's size is known. Python lists do not count."""
        if not self.copies:
            return None if self.copies is None else 0
        copied = (step.state for step in self.steps if step.copies)
        sizes = [_nbytes(state) for state in copied if state.holder not in ("list", "stack")]
        return sum(filter(None, sizes)) if sizes and None not in sizes else None

    @property
    def outcome(self) -> object:
        """The key that tells a route's result from another's, for someone who must choose."""
        state, losses = self.state, tuple(step.loses for step in self.steps if step.loses)
        return state.holder, state.dtypes, state.has("missing"), frozenset(losses)


def routes(start: ValueState, goal: Goal) -> list[Route]:
    """The cheapest route for each outcome, way of sharing and set of doubtful casts."""
    source = start.inner or start
    found: dict[object, Route] = {}
    seen = set()
    # Among routes of one cost, the order in which the steps are declared decides.
    frontier: list[tuple[int, tuple[int, ...], Route]] = [(0, (), Route(start))]
    while frontier:
        _, turns, route = heapq.heappop(frontier)
        key = route.outcome, route.copies, route.casts
        if (route.state, key) in seen:
            continue
        seen.add((route.state, key))
        if _arrived(route, goal):
            found.setdefault(key, route)
            continue
        steps = _steps(route.state, goal)
        computes = start.has("deferred") and not route.state.has("deferred")
        for turn, step in enumerate(map(_naming_once, steps) if computes else steps):
            casts, dtype = route.casts, _new_dtype(route.state, step.state)
            if dtype and dtype not in casts and _may_change(dtype, source):
                casts += (dtype,)
            # A step that names its value twice does the work so far twice.
            cost = route.cost * step.code.count("$x") + _COSTS[step.copies]
            longer = Route(step.state, (*route.steps, step), casts, cost)
            heapq.heappush(frontier, (cost, (*turns, turn), longer))
    return list(found.values())


def known_pitfall(start: ValueState, goal: Goal) -> KnownPitfall | None:
    """The line that people try first on such a value, if it goes wrong."""
    pitfalls = (library.pitfall(start, goal) for library in _deciding(start, goal))
    return next((t for t in pitfalls if t and not (t.through and goal.dtype)), None)


def _deciding(state: ValueState, goal: Goal) -> tuple[Converter, ...]:
    own = libraries()[state.library]
    return (own,) if own is goal.target else (goal.target, own)


def _steps(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    """The steps that stay in a library, or go on to NumPy or to the target."""
    onward = {state.library, goal.target.name}
    if state.library != goal.target.name or state.holder not in goal.target.holders:
        onward |= {_HUB, (state.inner or state).library}
    for library in _deciding(state, goal):
        for key in ((state.library, state.holder), ("*", state.holder)):
            for rule in library.rules.get(key, ()):
                yield from (step for step in rule(state, goal) if step.state.library in onward)


def _naming_once(step: ConversionStep) -> ConversionStep:
    """Rewrite a step to name its value once, since a lazy one is computed each time it is named."""
    if step.code.count("$x") == 1:
        return step
    return step._replace(code=f"(lambda whole: {step.code.replace('$x', 'whole')})($x)")


def _new_dtype(before: ValueState, after: ValueState) -> DType | None:
    numbers = after.numbers if after.dtypes != before.dtypes else ()
    return next(iter(numbers)) if len(numbers) == 1 else None


def _may_change(dtype: DType, source: ValueState) -> bool:
    return source.has("huge") or not contains(dtype, source.numbers)


def _arrived(route: Route, goal: Goal) -> bool:
    state, target = route.state, goal.target
    if state.library != target.name or state.holder not in target.holders or goal.objections(state):
        return False
    if not goal.is_on(state.device) or goal.new_order(state):
        return False
    if goal.dtype is None:
        return goal.source is target or all(map(target.holds, state.dtypes))
    kinds_only = goal.dtype.kind == "categorical" and state.kinds == {"categorical"}
    return kinds_only or state.castable(goal.dtype).dtype == goal.dtype


def _nbytes(state: ValueState) -> int | None:
    size, itemsize = state.size(), state.dtype and state.dtype.itemsize
    return None if size is None or not itemsize or state.holder == "sparse" else size * itemsize
