"""A report as a document: what Markdown, the printed page and a cell's output show."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from arraylens.model.descriptor import Fact
from arraylens.model.document import Block, Document, Facts, Heading, Table, Text
from arraylens.model.report import Contents, Member, flatten
from arraylens.model.text import clip, count_text
from arraylens.reports.layouts.descriptor import findings, table


def outline(report: Contents, members: bool) -> Document:
    """The variables, findings, memory and versions; with `members`, each variable's too."""
    return Document(tuple(_blocks(report, members)))


def name_text(name: str) -> str:
    """A variable's name or a path, fit to be shown."""
    return clip(name, 200)


def receipt(report: Contents, path: str) -> str:
    """The sentence that confirms a save, and says whether contents went into the file."""
    asked = {"values": report.scope.values, "statistics": report.scope.statistics}
    held = " and ".join(filter(asked.get, asked))
    what = count_text(len(report.variables), "variable")
    return f"Saved {what} to {name_text(path)}, with {held or 'no values'}."


def versions(report: Contents) -> Facts:
    """The version of each library."""
    return Facts(tuple(Fact(clip(name), clip(text)) for name, text in report.libraries.items()))


def warnings(report: Contents) -> Iterator[Block]:
    """What a reader must know before trusting the report."""
    if report.failure:
        yield Text(f"The run stopped early. {report.failure}", "error")


def problems(report: Contents) -> Iterator[Block]:
    """The findings of the variables and of their members, each under its owner's name."""
    for member in flatten(report.trees()):
        name = name_text(member.path)
        yield from findings(
            replace(one, message=f"{name}: {one.message}") for one in member.descriptor.findings
        )


def _blocks(report: Contents, members: bool) -> Iterator[Block]:
    trees = report.trees()
    yield Heading("arraylens report", count_text(len(trees), "variable"))
    yield from warnings(report)
    if trees:
        yield _table(trees, report.scope.values)
    if found := list(problems(report)):
        yield from (Heading("Findings"), *found)
    yield from (Heading("Versions"), versions(report))
    for tree in trees if members else ():
        if tree.members:
            yield Heading(name_text(tree.path))
            yield _table(list(flatten(tree.members)), report.scope.values)


def _table(members: Sequence[Member], values: bool) -> Table:
    described = {name_text(member.path): member.descriptor for member in members}
    plain = table(described)
    previews = [found.preview or "" for found in described.values()]
    if not values or not any(previews):
        return plain
    rows = tuple((*row, preview) for row, preview in zip(plain.rows, previews, strict=True))
    return replace(plain, header=(*plain.header, "value"), rows=rows)
