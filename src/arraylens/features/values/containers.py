"""Scans each array in a model, a batch or another container."""

from typing import Any

from arraylens.core.errors import UnreadableError
from arraylens.core.job import Job
from arraylens.core.path import Step
from arraylens.core.text import clip
from arraylens.features.describe.api import row_for
from arraylens.features.describe.walk import Walk
from arraylens.features.values.records import Stats
from arraylens.features.values.stats import scan_source, scanning
from arraylens.libraries.common.reading import TableColumn, TableSource, source_of


def scanning_within(value: object, name: str) -> Job[Stats]:
    """The statistics of a value or, if it only holds arrays, a column of them for each."""
    about = row_for(value, name)
    holds = about.kind in ("mapping", "record", "model", "optimizer")
    bundle = about.kind == "sequence" and about.shape is None and about.totals
    arrays = list(Walk(also=_is_series).arrays(name, value)) if holds or bundle else []
    if about.kind == "optimizer":  # its parameters are the model's
        arrays = [one for one in arrays if not one.path.startswith(f"{name}.param_groups")]
    if not arrays:
        return (yield from scanning(value))

    def member(position: int) -> TableColumn:
        path, array = arrays[position][:2]
        try:
            return TableColumn((Step("item", position, path),), source_of(array))
        except UnreadableError as error:
            raise UnreadableError(f"{clip(path)}: {error}") from None

    return (yield from scan_source(TableSource(len(arrays), member, None)))


def _is_series(value: Any) -> bool:
    """Whether this is a list that starts with a number, as a history of losses does."""
    return type(value) is list and bool(value) and type(value[0]) in (int, float)
