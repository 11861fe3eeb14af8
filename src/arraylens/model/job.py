"""Long work, as a generator that yields the fraction done and returns its result."""

import contextlib
from collections.abc import Generator
from typing import TypeVar

T = TypeVar("T")

Job = Generator[float, None, T]


def finish(job: Job[T]) -> T:
    """Run a job to its end. An interrupt closes it."""
    with contextlib.closing(job):
        try:
            while True:
                next(job)
        except StopIteration as done:
            result: T = done.value
            return result
