"""Weighs the routes for one value by what is known of its elements, and picks those to show."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from arraylens.core.dtype import OBJECT, DType
from arraylens.core.dtype.base import INEXACT_KINDS
from arraylens.core.job import Job
from arraylens.features.convert import losses
from arraylens.features.convert.losses import Loss, Subject
from arraylens.features.convert.planner import Route, known_pitfall, routes
from arraylens.libraries.common.convert.fallbacks import contains, is_number
from arraylens.libraries.common.convert.state import ValueState
from arraylens.libraries.common.convert.steps import Goal

MAX_SUGGESTIONS = 4

RANKS = {True: 0, None: 1, False: 2}

_OWN_COPY = "Copies it, so that the result can be written to on its own."


class Verdict(NamedTuple):
    """Whether every value survives a route, and the sentences on those that do not, or may not."""

    exact: bool | None
    losses: tuple[str, ...]


@dataclass(slots=True)
class Plan:
    """A value's state and goal, with what reading it has shown.

    `nans` is whether some NaN is a value, and not a gap.
    """

    state: ValueState
    goal: Goal
    losses: dict[DType, Loss] = field(default_factory=dict)
    nans: bool | None = None

    def of_row(self) -> "Plan | None":
        """The case of each of the ragged rows, which an array library can take only one by one."""
        rows = self.state.inner or self.state
        if not (rows.longest and rows.shape and self.goal.wants_array):
            return None
        row = rows.row or rows.replace(longest=0).minus("ragged")
        row = row.replace(shape=(None, *rows.shape[2:]))
        goal = self.goal._replace(encodes=False)  # each row would get codes of its own
        return None if row.holder == "stack" else Plan(row, goal, self.losses, self.nans)

    def routes(self) -> list[Route]:
        """The routes, given what is known."""
        return routes(self.state, self.goal)

    def reading(self, value: object) -> Job[list[Route]]:
        """The routes, once the elements have been read for all that they hang on."""
        subject = Subject(value, self.state, self.goal.source)
        if self.state.has("unread"):
            missing = yield from losses.finding_missing(subject)
            self.state = self.state.minus("unread", "missing").plus_those(missing=missing)
        state, asked = self.state, self.goal.dtype
        if asked and is_number(asked) and state.numeric and not contains(asked, state.dtypes):
            yield from self._checking(subject, [asked])  # every route ends in it
        pitfall, known = known_pitfall(state, self.goal), None
        while known != self.goal.changes:
            known, routes, row = self.goal.changes, self.routes(), self.of_row()
            casts = [d for route in routes + (row.routes() if row else []) for d in route.casts]
            yield from self._checking(subject, filter(None, (*casts, pitfall and pitfall.through)))
        if any(map(self._conflates, routes)):
            self.nans = yield from losses.finding_nan(subject)
        return routes

    def _checking(self, subject: Subject, dtypes: Iterable[DType]) -> Job[None]:
        if pending := set(dtypes) - self.losses.keys():
            self.losses |= yield from losses.checking(subject, pending)
            changes = [loss for loss in self.losses.values() if loss.changed]
            self.goal = self.goal._replace(
                changes=frozenset(loss.dtype for loss in changes),
                overflows=frozenset(loss.dtype for loss in changes if loss.overflows),
            )

    def _conflates(self, route: Route) -> bool:
        """Whether a route puts NaN for missing values where NaN may be a value already."""
        if not route.state.has("as-nan") or self.goal.source.nan_is_missing:
            return False
        return bool((self.state.inner or self.state).kinds & {*INEXACT_KINDS})

    def verdict(self, route: Route) -> Verdict:
        """Judge whether every value survives a route."""
        sure = [step.loses for step in route.steps if step.loses]
        unsure = [step.may_lose for step in route.steps if step.may_lose]
        read = [self.losses[dtype] for dtype in route.casts if dtype in self.losses]
        if (worst := max(read, key=lambda loss: loss.changed, default=None)) and worst.changed:
            sure.append(f"{worst.dtype} {worst}.")
        if self.state.has("sampled") and route.steps:
            unsure.append("Only a sample of the items was read, and the others may differ.")
        elif len(read) < len(route.casts):
            unsure.append(f"{route.casts[-1]} may change some values; they were not read.")
        if self._conflates(route) and self.nans is not False:
            which, sentences = ("the", sure) if self.nans else ("any", unsure)
            sentences.append(
                f"The missing values can no longer be told from {which} NaN that was there."
            )
        return Verdict(False if sure else None if unsure else True, (*sure, *unsure))

    def chosen(self, options: list[Route]) -> list[tuple[Route, Verdict]]:
        """The best route to each outcome, and after a first that shares memory, a copy."""
        best: dict[object, tuple[Route, Verdict]] = {}
        for route, verdict in self._ranked(options):
            best.setdefault(route.outcome, (route, verdict))
        if not best:
            return []
        chosen = list(best.values())
        first, (exact, _) = chosen[0]
        if exact and OBJECT not in first.state.dtypes:
            chosen = [pair for pair in chosen if self.goal.changes.isdisjoint(pair[0].casts)]
        if exact is not False and self._shares(first):
            apart = self.goal._replace(refuses={**self.goal.refuses, "shared": _OWN_COPY})
            copying = (
                r for r in routes(self.state, apart) if r.outcome == first.outcome and r.copies
            )
            chosen += self._ranked(copying)[:1]
        return sorted(chosen, key=_rank)[:MAX_SUGGESTIONS]

    def _ranked(self, options: Iterable[Route]) -> list[tuple[Route, Verdict]]:
        return sorted(((route, self.verdict(route)) for route in options), key=_rank)

    def _shares(self, route: Route) -> bool:
        """Whether a write to a route's result, or to its source, might reach the other."""
        goal = self.goal
        viewed = route.copies is False or (route.copies is None and goal.wants_array)
        writable = goal.target.mutable or self.state.library == "numpy"
        return bool(route.steps) and viewed and writable


def _rank(judged: tuple[Route, Verdict]) -> tuple[int, bool, int, bool, int]:
    route, verdict = judged
    alters = sum(bool(step.loses or step.may_lose) for step in route.steps)
    boxed = OBJECT in route.state.dtypes
    return RANKS[verdict.exact], route.copies is not False, alters, boxed, route.cost
