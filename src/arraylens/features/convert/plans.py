"""Weighs the routes for one value by what is known of its elements, and picks those to show."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from arraylens.core.dtype import OBJECT, DType
from arraylens.core.dtype.base import INEXACT_KINDS
from arraylens.core.job import Job
from arraylens.features.convert import losses
from arraylens.features.convert.losses import Loss, Subject
from arraylens.features.convert.planner import Route, routes, trap_for
from arraylens.libraries.common.convert.fallbacks import contains, is_number
from arraylens.libraries.common.convert.state import Form
from arraylens.libraries.common.convert.steps import Goal

MAX_SUGGESTIONS = 4

RANKS = {True: 0, None: 1, False: 2}

_OWN_COPY = "Copies it, so that the result can be written to on its own."


class Verdict(NamedTuple):
    """Whether every value survives a route, and the sentences on those that do not, or may not."""

    exact: bool | None
    losses: tuple[str, ...]


@dataclass(slots=True)
class Case:
    """A value's form and goal, with what reading it has shown.

    `nans` is whether some NaN is a value, and not a gap.
    """

    form: Form
    goal: Goal
    losses: dict[DType, Loss] = field(default_factory=dict)
    nans: bool | None = None

    def of_row(self) -> "Case | None":
        """The case of each of the ragged rows, which an array library can take only one by one."""
        rows = self.form.inner or self.form
        if not (rows.longest and rows.shape and self.goal.wants_array):
            return None
        row = rows.row or rows.but(longest=0).minus("ragged")
        row = row.but(shape=(None, *rows.shape[2:]))
        goal = self.goal._replace(encodes=False)  # each row would get codes of its own
        return None if row.holder == "stack" else Case(row, goal, self.losses, self.nans)

    def routes(self) -> list[Route]:
        """The routes, given what is known."""
        return routes(self.form, self.goal)

    def reading(self, value: object) -> Job[list[Route]]:
        """The routes, once the elements have been read for all that they hang on."""
        subject = Subject(value, self.form, self.goal.source)
        if self.form.has("unread"):
            missing = yield from losses.finding_missing(subject)
            self.form = self.form.minus("unread", "missing").plus_those(missing=missing)
        form, asked = self.form, self.goal.dtype
        if asked and is_number(asked) and form.numeric and not contains(asked, form.dtypes):
            yield from self._checking(subject, [asked])  # every route ends in it
        trap, known = trap_for(form, self.goal), None
        while known != self.goal.changes:
            known, found, row = self.goal.changes, self.routes(), self.of_row()
            casts = [d for route in found + (row.routes() if row else []) for d in route.casts]
            yield from self._checking(subject, filter(None, (*casts, trap and trap.through)))
        if any(map(self._conflates, found)):
            self.nans = yield from losses.finding_nan(subject)
        return found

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
        if not route.form.has("as-nan") or self.goal.source.nan_is_missing:
            return False
        return bool((self.form.inner or self.form).kinds & {*INEXACT_KINDS})

    def verdict(self, route: Route) -> Verdict:
        """What a route does to the values."""
        sure = [move.loses for move in route.moves if move.loses]
        unsure = [move.may_lose for move in route.moves if move.may_lose]
        read = [self.losses[dtype] for dtype in route.casts if dtype in self.losses]
        if (worst := max(read, key=lambda loss: loss.changed, default=None)) and worst.changed:
            sure.append(f"{worst.dtype} {worst}.")
        if self.form.has("sampled") and route.moves:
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
        if exact and OBJECT not in first.form.dtypes:
            chosen = [pair for pair in chosen if self.goal.changes.isdisjoint(pair[0].casts)]
        if exact is not False and self._shares(first):
            apart = self.goal._replace(refuses={**self.goal.refuses, "shared": _OWN_COPY})
            twins = (r for r in routes(self.form, apart) if r.outcome == first.outcome and r.copies)
            chosen += self._ranked(twins)[:1]
        return sorted(chosen, key=_rank)[:MAX_SUGGESTIONS]

    def _ranked(self, options: Iterable[Route]) -> list[tuple[Route, Verdict]]:
        return sorted(((route, self.verdict(route)) for route in options), key=_rank)

    def _shares(self, route: Route) -> bool:
        """Whether a write to a route's result, or to its source, might reach the other."""
        goal = self.goal
        viewed = route.copies is False or (route.copies is None and goal.wants_array)
        writable = goal.target.mutable or self.form.library == "numpy"
        return bool(route.moves) and viewed and writable


def _rank(judged: tuple[Route, Verdict]) -> tuple[int, bool, int, bool, int]:
    route, verdict = judged
    alters = sum(bool(move.loses or move.may_lose) for move in route.moves)
    boxed = OBJECT in route.form.dtypes
    return RANKS[verdict.exact], route.copies is not False, alters, boxed, route.cost
