"""Sums the entries of a sparse array that share a key, in bounded memory and n log n time."""

import itertools
import math
import os
import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

import numpy as np

Part = tuple[Any, Any]
"""Keys, and for each a value or a dense row of values."""

_Run = list[int]
"""Where in the file each part of an ascending series starts."""

_HELD = 2**16  # the values that may wait in memory
_FAN = 32  # the runs that are merged at once


def summed(parts: Iterable[Part], lowest: Sequence[int]) -> Iterator[Part]:
    """Sum entries by key, ascending, given the lowest key of each part. Empty parts mark time.

    Entries that are nearly in order stream through. Others are merge-sorted through a temporary
    file that has no name, since a sort in memory would take a copy of them all.
    """
    # The lowest key that is still to come after each part.
    floors = list(itertools.accumulate([2**63 - 1, *lowest[:0:-1]], min))[::-1]
    held: list[Part] = []
    runs: list[_Run] = []
    with tempfile.SpooledTemporaryFile(_HELD * 16) as file:
        for part, floor in zip(parts, floors, strict=False):
            keys, data = _coalesced([*held, part])
            settled = 0 if runs else keys.searchsorted(floor)
            yield keys[:settled], data[:settled]
            held = [(keys[settled:], data[settled:])]
            if data[settled:].size > _HELD:
                runs.append(_written(held.pop(), file))
        if runs:
            runs += [_written(part, file) for part in held]
            yield from _merged_in_rounds(runs, file)


def _merged_in_rounds(runs: list[_Run], file: IO[bytes]) -> Iterator[Part]:
    while len(runs) > _FAN:
        count = min(_FAN, len(runs) - _FAN + 1)
        longer: _Run = []
        for keys, data in _merged(runs[:count], file):
            longer += _written((keys, data), file)
            yield keys[:0], data[:0]
        runs = [*runs[count:], longer]
    yield from _merged(runs, file)


def _merged(runs: list[_Run], file: IO[bytes]) -> Iterator[Part]:
    """Holds a part of each run. No key up to the earliest end among them can come again."""
    readers = [_read(run, file) for run in runs if run]
    heads = {reader: next(reader) for reader in readers}
    while heads:
        ceiling = min(keys[-1] for keys, _ in heads.values())
        taken = []
        for reader, (keys, data) in list(heads.items()):
            cut = keys.searchsorted(ceiling, "right")
            taken.append((keys[:cut], data[:cut]))
            if cut < len(keys):
                heads[reader] = keys[cut:], data[cut:]
            elif following := next(reader, None):
                heads[reader] = following
            else:
                del heads[reader]
        yield _coalesced(taken)


def _written(part: Part, file: IO[bytes]) -> _Run:
    """Append a part, in pieces so small that one from each run of a merge can be held."""
    keys, data = part
    step = max(2 * _HELD // _FAN // math.prod(data.shape[1:]), 1)
    run = []
    for start in range(0, len(keys), step):
        run.append(file.seek(0, os.SEEK_END))
        pickle.dump((keys[start : start + step], data[start : start + step]), file)
    return run


def _read(run: _Run, file: IO[bytes]) -> Iterator[Part]:
    for position in run:
        file.seek(position)
        yield pickle.load(file)


def _coalesced(parts: list[Part]) -> Part:
    keys, data = (np.concatenate(column) for column in zip(*parts, strict=True))
    if (keys[1:] > keys[:-1]).all():
        return keys, data
    order = keys.argsort(kind="stable")
    keys, data = keys[order], data[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    if len(starts) == len(keys):
        return keys, data
    with np.errstate(all="ignore"):
        return keys[starts], np.add.reduceat(data, starts, dtype=data.dtype)
