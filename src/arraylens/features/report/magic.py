"""`%describe -o` saves a report, and `%describe --diff` compares the namespace with one."""

from msgspec.structs import replace

from arraylens.core.document import Document, Text
from arraylens.core.errors import InputError, did_you_mean
from arraylens.features.describe.magic import ALL
from arraylens.features.report import files
from arraylens.features.report.compare import compare, kinds
from arraylens.features.report.files import json_file
from arraylens.features.report.layout import receipt
from arraylens.features.report.records import Diff, Scope
from arraylens.features.report.snapshot import existing, take
from arraylens.shell.options import MagicCall, Mode, Option

OUTPUT = Option(("-o", "--output"), "Save a report, as .json, .html, .md or .csv.", "PATH")
VALUES = Option(("--with-values",), "Let the report hold scalars, strings and plain items.")
STATISTICS = Option(("--with-stats",), "Let the report hold each array's statistics.")
DIFF = Option(("--diff",), "Show what changed since a saved JSON report.", "PATH")
IGNORE = Option(("--ignore",), "Kinds of change to leave out, such as shape,memory.", "KINDS")


def save(call: MagicCall) -> Document:
    """Save the namespace, or the targets."""
    options, path = call.options, call.options[OUTPUT]
    files.check(path)
    scope = Scope(call.targets or None, ALL in options, VALUES in options, STATISTICS in options)
    report = take(call.namespace, scope)
    report.save(path)
    return Document((Text(receipt(report, path), "muted"),))


def diff(call: MagicCall) -> Diff:
    """Compare the targets, or else whatever the saved report was taken of."""
    ignored = kinds(call.options.get(IGNORE, ""))
    before = json_file.load(call.options[DIFF])
    targets = call.targets
    names = existing(targets or before.scope.names, call.namespace)
    for name in targets:
        if name not in before.variables and name not in call.namespace:
            hint = did_you_mean(name, before.variables)
            raise InputError(f"The report has no variable named {name!r}.{hint}")
    if targets:
        kept = {
            name: descriptor for name, descriptor in before.variables.items() if name in targets
        }
        before = replace(before, variables=kept)
    scope = Scope(names, before.scope.everything)
    after = take(call.namespace, scope, mapped=False)
    return compare(before, after, ignored)


MODES = (Mode((OUTPUT,), save, (ALL, VALUES, STATISTICS)), Mode((DIFF,), diff, (IGNORE,)))
