"""Long work, as a generator that yields the fraction done and returns its result."""

import contextlib
from collections.abc import Callable, Generator
from typing import TypeVar

T = TypeVar("T")

Job = Generator[float, None, T]


def finish(job: Job[T], report: Callable[[float], None] = lambda fraction: None) -> T:
    """Run a job to its end, and `report` its progress. An interrupt closes it."""
    with contextlib.closing(job):
        try:
            while True:
                report(next(job))
        except StopIteration as done:
            result: T = done.value
            return result


def portion(job: Job[T], number: int, count: int) -> Job[T]:
    """A job whose progress is that of one among `count` equal ones."""
    with contextlib.closing(job):
        try:
            while True:
                yield (number + next(job)) / count
        except StopIteration as done:
            result: T = done.value
            return result
