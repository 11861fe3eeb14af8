"""Scans each array in a model, a batch or another container."""

from arraylens.analysis.describe import row_for
from arraylens.analysis.values.stats import scan_source, scanning
from arraylens.analysis.walk import Walk
from arraylens.libraries.reading import Member, Table, source_of
from arraylens.model.job import Job
from arraylens.model.path import Step
from arraylens.model.values import Stats


def scanning_within(value: object, name: str) -> Job[Stats]:
    """The statistics of a value or, if it only holds arrays, a column of them for each."""
    about = row_for(value, name, thorough=True)
    if about.shape is not None or not about.totals or about.kind == "frame":
        return (yield from scanning(value))
    found = list(Walk().arrays(name, value))
    if about.kind == "optimizer":  # its parameters are the model's
        found = [one for one in found if not one.path.startswith(f"{name}.param_groups")]

    def member(position: int) -> Member:
        path, array = found[position][:2]
        return Member((Step("item", position, path),), source_of(array))

    return (yield from scan_source(Table(len(found), member, None)))
