"""Searches the libraries' steps for the cheapest routes from a form to a goal.

It never sees a value, so it costs the same at any size.
"""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

from arraylens.core.dtype import DType
from arraylens.features.convert.goals import libraries
from arraylens.libraries.common.convert.fallbacks import contains
from arraylens.libraries.common.convert.state import Form
from arraylens.libraries.common.convert.steps import Converter, Goal, Move, Trap

_HUB = "numpy"
_COSTS = {True: 11, None: 6, False: 1}


class Route(NamedTuple):
    """Moves, and the form in which they end.

    `casts` are the dtypes on the way that might not hold the source's values. `cost` counts the
    steps, and the copies ten times over.
    """

    form: Form
    moves: tuple[Move, ...] = ()
    casts: tuple[DType, ...] = ()
    cost: int = 0

    @property
    def copies(self) -> bool | None:
        """Whether a step copies."""
        found = {move.copies for move in self.moves}
        return True if True in found else None if None in found else False

    @property
    def copied_bytes(self) -> int | None:
        """What the copies amount to, if each one's size is known. Python lists do not count."""
        if not self.copies:
            return None if self.copies is None else 0
        copied = (move.form for move in self.moves if move.copies)
        sizes = [_nbytes(form) for form in copied if form.holder not in ("list", "stack")]
        return sum(filter(None, sizes)) if sizes and None not in sizes else None

    @property
    def outcome(self) -> object:
        """What sets a result apart from another, for someone who chooses between them."""
        form, losses = self.form, tuple(move.loses for move in self.moves if move.loses)
        return form.holder, form.dtypes, form.has("missing"), frozenset(losses)


def routes(start: Form, goal: Goal) -> list[Route]:
    """The cheapest route for each outcome, way of sharing and set of doubtful casts."""
    source = start.inner or start
    found: dict[object, Route] = {}
    seen = set()
    # Among routes of one cost, the order in which the steps are declared decides.
    frontier: list[tuple[int, tuple[int, ...], Route]] = [(0, (), Route(start))]
    while frontier:
        _, turns, route = heapq.heappop(frontier)
        key = route.outcome, route.copies, route.casts
        if (route.form, key) in seen:
            continue
        seen.add((route.form, key))
        if _arrived(route, goal):
            found.setdefault(key, route)
            continue
        moves = _moves(route.form, goal)
        computes = start.has("deferred") and not route.form.has("deferred")
        for turn, move in enumerate(map(_naming_once, moves) if computes else moves):
            casts, dtype = route.casts, _new_dtype(route.form, move.form)
            if dtype and dtype not in casts and _may_change(dtype, source):
                casts += (dtype,)
            # A step that names its value twice does the work so far twice.
            cost = route.cost * move.code.count("$x") + _COSTS[move.copies]
            longer = Route(move.form, (*route.moves, move), casts, cost)
            heapq.heappush(frontier, (cost, (*turns, turn), longer))
    return list(found.values())


def trap_for(start: Form, goal: Goal) -> Trap | None:
    """The line that people try first on such a value, if it goes wrong."""
    traps = (library.trap(start, goal) for library in _deciding(start, goal))
    return next((t for t in traps if t and not (t.through and goal.dtype)), None)


def _deciding(form: Form, goal: Goal) -> tuple[Converter, ...]:
    own = libraries()[form.library]
    return (own,) if own is goal.target else (goal.target, own)


def _moves(form: Form, goal: Goal) -> Iterator[Move]:
    """The steps that stay in a library, or go on to NumPy or to the target."""
    onward = {form.library, goal.target.name}
    if form.library != goal.target.name or form.holder not in goal.target.holders:
        onward |= {_HUB, (form.inner or form).library}
    for library in _deciding(form, goal):
        for key in ((form.library, form.holder), ("*", form.holder)):
            for step in library.steps.get(key, ()):
                yield from (move for move in step(form, goal) if move.form.library in onward)


def _naming_once(move: Move) -> Move:
    """The same step, for a value that would be computed each time that it is named."""
    if move.code.count("$x") == 1:
        return move
    return move._replace(code=f"(lambda whole: {move.code.replace('$x', 'whole')})($x)")


def _new_dtype(before: Form, after: Form) -> DType | None:
    numbers = after.numbers if after.dtypes != before.dtypes else ()
    return next(iter(numbers)) if len(numbers) == 1 else None


def _may_change(dtype: DType, source: Form) -> bool:
    return source.has("huge") or not contains(dtype, source.numbers)


def _arrived(route: Route, goal: Goal) -> bool:
    form, target = route.form, goal.target
    if form.library != target.name or form.holder not in target.holders or goal.objections(form):
        return False
    if not goal.is_on(form.device) or goal.new_order(form):
        return False
    if goal.dtype is None:
        return goal.source is target or all(map(target.holds, form.dtypes))
    kinds_only = goal.dtype.kind == "categorical" and form.kinds == {"categorical"}
    return kinds_only or form.castable(goal.dtype).dtype == goal.dtype


def _nbytes(form: Form) -> int | None:
    size, itemsize = form.size(), form.dtype and form.dtype.itemsize
    return None if size is None or not itemsize or form.holder == "sparse" else size * itemsize
