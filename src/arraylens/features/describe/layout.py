"""Descriptors as cards, and namespaces as tables. Neither shows a variable's contents."""

from collections.abc import Iterable, Iterator, Mapping

from arraylens.core.descriptor import Changes, Descriptor, Finding
from arraylens.core.document import Block, Code, Fact, Facts, Heading, Table, Text
from arraylens.core.dtype import Field
from arraylens.core.text import bytes_text, count_text, library_name, tuple_text
from arraylens.features.describe import summary


def card(value: Descriptor, name: str | None = None) -> Iterator[Block]:
    """Everything that a descriptor says."""
    line = "  ".join((summary.summary(value), *summary.tags(value)))
    yield Heading(name, line) if name else Heading(line)
    yield Facts((*_array_facts(value), *facts(value)))
    yield from tables(value)
    if value.columns:
        yield Table(("column", "dtype"), tuple((c.name, str(c.dtype)) for c in value.columns))
        if unlisted := (value.length or 0) - len(value.columns):
            yield Text(f"And {count_text(unlisted, 'more column')}.", "muted")
    yield from findings(value.findings)


def facts(value: Descriptor) -> Iterator[Fact]:
    """The facts that neither a row nor a table of axes shows."""
    owner = value.library not in (None, "builtins") and value.kind != "class"
    yield Fact("type", f"{value.type_name} ({value.library})" if owner else value.type_name)
    if value.offset:
        yield Fact("offset", bytes_text(value.offset))
    if value.nbytes is not None:
        yield Fact("size", bytes_text(value.nbytes))
        held = "unknown" if value.held_bytes is None else bytes_text(value.held_bytes)
        if held != bytes_text(value.nbytes) and value.kind != "scalar":
            yield Fact("holds", held)
    for answer in value.inferred:
        text = str(answer.dtype) if answer.dtype else f"no dtype: {answer.reason}"
        yield Fact(f"in {library_name(answer.library)}", text)
    yield from value.facts


def tables(value: Descriptor) -> Iterator[Block]:
    """A container's totals, and a structured dtype's fields."""
    if len(value.totals) > 1:
        rows = tuple(
            (
                str(t.dtype),
                t.device or "",
                f"{t.count:,}",
                "" if t.nbytes is None else bytes_text(t.nbytes),
            )
            for t in value.totals
        )
        unit = "columns" if value.kind == "frame" else "arrays"
        yield _without_noise(Table(("dtype", "device", unit, "size"), rows, (2, 3)))
    if value.dtype and value.dtype.fields:
        fields = value.dtype.fields
        yield Table(("field", "dtype", "offset"), tuple(_field_rows(fields, "", 0)), (2,))
        if padding := value.dtype.padding:
            yield Text(f"Each record has {bytes_text(padding)} of padding.", "muted")


def findings(findings: Iterable[Finding]) -> Iterator[Block]:
    """Lay out findings: each one's sentence, and under it its code."""
    for finding in findings:
        yield Text(finding.message, "warning")
        if finding.fix:
            yield Code(finding.fix)


def table(variables: Mapping[str, Descriptor]) -> Table:
    """One row for each variable."""
    rows = tuple(
        (
            name,
            summary.summary(value),
            "" if value.library == "builtins" else value.library or "",
            "" if value.device == "cpu" and value.nbytes is None else value.device or "",
            summary.size(value),
            ", ".join((*summary.tags(value), *map(_warning, value.findings))),
        )
        for name, value in variables.items()
    )
    return _without_noise(Table(("name", "what", "library", "device", "size", "notes"), rows, (4,)))


def _warning(finding: Finding) -> str:
    return f"⚠ {finding.code.replace('-', ' ')}"


def _without_noise(full: Table) -> Table:
    """The table without its `device` column, if that says only `cpu`."""
    at = full.header.index("device")
    if any(row[at] not in ("", "cpu") for row in full.rows):
        return full
    header, *rows = (row[:at] + row[at + 1 :] for row in (full.header, *full.rows))
    return Table(header, tuple(rows), tuple(column - 1 for column in full.numeric))


def _array_facts(value: Descriptor) -> Iterator[Fact]:
    if value.dtype and value.kind != "frame" and not value.dtype.fields:
        yield Fact("dtype", str(value.dtype))
    if value.shape:
        yield Fact("shape", tuple_text(value.shape))
    if value.shape and (strides := summary.strides(value)):
        yield Fact("strides", f"{tuple_text(strides[0])} {strides[1]}")
    if value.device and value.kind != "scalar":
        yield Fact("device", value.device)


def _field_rows(fields: Iterable[Field], prefix: str, start: int) -> Iterator[tuple[str, ...]]:
    for field in fields:
        offset = start + (field.offset or 0)
        shape = str(list(field.shape)) if field.shape else ""
        dtype = "struct" if field.dtype.fields else str(field.dtype)
        yield prefix + field.name, dtype + shape, "" if field.offset is None else str(offset)
        yield from _field_rows(field.dtype.fields, f"{prefix}{field.name}.", offset)


def _saved(value: Descriptor) -> Descriptor:
    # Imported late, since attaching must stay quick.
    from arraylens.features.describe import redact
    from arraylens.shell.privacy import names

    return redact.descriptor(value, names.Names())


def redacted_card(value: Descriptor) -> Iterator[Block]:
    """A descriptor's card, without the labels that are data."""
    return card(_saved(value))


def changes_card(changes: Changes) -> Iterator[Block]:
    """The variables that were added, changed and removed."""
    for title, variables in (("Added", changes.added), ("Changed", changes.changed)):
        if variables:
            yield from (Heading(title), table({k: _saved(v) for k, v in variables.items()}))
    if changes.removed:
        yield from (Heading("Removed"), Text(", ".join(changes.removed)))
    if not changes:
        yield Text("Nothing changed.", "muted")
