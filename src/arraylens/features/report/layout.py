"""A report as a document: what Markdown, the printed page and a cell's output show."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from arraylens.core.document import Block, Fact, Facts, Heading, Table, Text
from arraylens.core.text import bytes_text, clip, count_text
from arraylens.features.describe.layout import findings, table
from arraylens.features.memory.layout import map_blocks
from arraylens.features.memory.overview import findings_of
from arraylens.features.report.records import Diff, Member, Report, Statistics, flatten

_STATISTICS = {
    **{name: name for name in ("min", "max", "mean", "std")},
    **{label: f"{label.lower()}_count" for label in ("NaN", "inf", "missing", "zero")},
}


def outline(report: Report) -> Iterator[Block]:
    """The variables, their findings and statistics, the memory by device, and the versions."""
    trees = report.trees()
    yield Heading("arraylens report", count_text(len(trees), "variable"))
    yield from warnings(report)
    if trees:
        yield _table(trees, report.scope.values)
    if found := list(problems(report)):
        yield from (Heading("Findings"), *found)
    if report.statistics:
        yield from (Heading("Statistics"), _statistics(report))
    if held := [Fact(one.device, bytes_text(one.held)) for one in report.memory.devices]:
        yield from (Heading("Memory"), Facts(tuple(held)))
    yield from (Heading("Versions"), versions(report))


def appendices(report: Report) -> dict[str, Iterator[Block]]:
    """The detail that follows the outline in a file, by title."""
    return {
        "Columns, parameters and items": _members(report),
        "Memory map": map_blocks(report.memory, with_findings=False),
    }


def name_text(name: str) -> str:
    """A variable's name or a path, fit to be shown."""
    return clip(name, 200)


def receipt(report: Report, path: str) -> str:
    """The sentence that confirms a save, and says whether contents went into the file."""
    asked = {"values": report.scope.values, "statistics": report.scope.statistics}
    held = " and ".join(filter(asked.get, asked))
    what = count_text(len(report.variables), "variable")
    return f"Saved {what} to {name_text(path)}, with {held or 'no values'}."


def versions(report: Report) -> Facts:
    """The version of each library."""
    return Facts(tuple(Fact(clip(name), clip(text)) for name, text in report.libraries.items()))


def warnings(report: Report) -> Iterator[Block]:
    """The warnings that a reader must see before trusting the report."""
    if report.failure:
        yield Text(f"The run stopped early. {report.failure}", "error")


def problems(report: Report) -> Iterator[Block]:
    """The findings of each variable and member, under its name, and those of the memory map."""
    for member in flatten(report.trees()):
        name = name_text(member.path)
        yield from findings(
            replace(one, message=f"{name}: {one.message}") for one in member.descriptor.findings
        )
    yield from findings(findings_of(report.memory))


def statistics(statistics: Statistics) -> tuple[Fact, ...]:
    """Each statistic, to six figures."""
    numbers = ((label, getattr(statistics, field)) for label, field in _STATISTICS.items())
    return tuple(Fact(label, _number_text(number)) for label, number in numbers)


def _number_text(number: float | str | None) -> str:
    return f"{number:.6g}" if isinstance(number, float) else "" if number is None else str(number)


def _statistics(report: Report) -> Table:
    rows = tuple(
        (name_text(path), *(fact.text for fact in statistics(found)))
        for path, found in report.statistics.items()
    )
    return Table(("name", *_STATISTICS), rows, tuple(range(1, len(_STATISTICS) + 1)))


def _members(report: Report) -> Iterator[Block]:
    for tree in report.trees():
        if tree.members:
            yield Heading(name_text(tree.path))
            yield _table(list(flatten(tree.members)), report.scope.values)


def _table(members: Sequence[Member], values: bool) -> Table:
    described = {name_text(member.path): member.descriptor for member in members}
    plain = table(described)
    previews = [descriptor.preview or "" for descriptor in described.values()]
    if not values or not any(previews):
        return plain
    rows = tuple((*row, preview) for row, preview in zip(plain.rows, previews, strict=True))
    return replace(plain, header=(*plain.header, "value"), rows=rows)


def diff_card(diff: Diff) -> Iterator[Block]:
    """The differences between two reports."""
    rows = tuple(
        (name_text(one.path), one.kind, clip(one.before, 200), clip(one.after, 200))
        for one in diff.differences
    )
    if rows:
        yield Table(("name", "change", "before", "after"), rows)
    groups = {"changed": diff.changed, "added": diff.added, "removed": diff.removed}
    counts = [f"{count_text(len(of), 'variable')} {verb}" for verb, of in groups.items() if of]
    yield Text(f"{', '.join(counts) or 'No differences'}.", "muted")
    if diff.libraries:
        moves = (clip(f"{name} {old} → {new}") for name, (old, new) in diff.libraries.items())
        yield Text(f"Versions differ: {', '.join(moves)}.", "muted")
