"""The HTML format: one file with the panel's views, their data, and a plain form of it all."""

import base64
import functools
import hashlib
from importlib import resources

from arraylens.core.allocation import Held
from arraylens.core.document import Block, Fact
from arraylens.core.record import Record, encode
from arraylens.features.describe.rows import Details, details_of
from arraylens.features.describe.summary import devices
from arraylens.features.memory.overview import MemoryOverview, overview_of
from arraylens.features.report import layout
from arraylens.features.report.records import Member, Report
from arraylens.render import html

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>arraylens report</title>
<style>{style}</style>
</head>
<body>
<main>
<div id="panel"></div>
<div id="plain">{plain}</div>
</main>
<script id="data" type="application/json">{data}</script>
<script type="module">{script}</script>
</body>
</html>
"""

_STYLE = """
:root { color-scheme: light dark; font: 14px/1.4 system-ui, sans-serif }
body { margin: 0; background: var(--jp-layout-color1); color: var(--jp-ui-font-color1) }
main { max-width: 1040px; margin: 0 auto }
#plain { padding: 16px; overflow-wrap: anywhere }
#plain tr { break-inside: avoid }
#panel { display: none }
@media screen {
  .drawn #panel { display: block; height: 100dvh }
  .drawn #plain { display: none }
}
@media print { :root { color-scheme: light; font-size: 9pt } }
@media screen and (prefers-color-scheme: dark) {
  :root {
    --jp-ui-font-color1: #e3e3e3; --jp-content-font-color2: #b5b5b5;
    --jp-layout-color1: #1b1b1b; --jp-layout-color2: #383838;
    --jp-border-color1: #616161; --jp-border-color2: #383838;
    --jp-brand-color1: #42a5f5; --jp-content-link-color: #64b5f6;
  }
}
"""


class SavedValue(Record, frozen=True):
    """An open row's details, and the positions in `values` of its members."""

    details: Details
    members: tuple[int, ...] = ()
    statistics: tuple[Fact, ...] = ()


class SavedPage(Record, frozen=True):
    """The answer to everything that the page's views can ask. Variables lead in `values`."""

    variables: int
    values: tuple[SavedValue, ...]
    held: tuple[str, ...]
    memory: MemoryOverview
    warnings: tuple[Block, ...]
    findings: tuple[Block, ...]
    versions: tuple[Block, ...]


def render(report: Report) -> bytes:
    """A page that may load nothing, and run no script but its own."""
    script, digest = _script()
    detail = (block for part in layout.appendices(report).values() for block in part)
    return _PAGE.format(
        policy=f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'",
        style=f"{_STYLE}#plain :is(th, td) {{ {html.CELL};text-align:left }}",
        plain=html.render((*layout.outline(report), *detail), style_cells=False),
        # With no "<" in it, nothing in the data can end its element.
        data=encode(_saved(report)).decode().replace("<", "\\u003c"),
        script=script,
    ).encode()


@functools.cache
def _script() -> tuple[str, str]:
    script = (resources.files("arraylens") / "static" / "page.js").read_text(encoding="utf-8")
    return script, base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def _label(member: Member, owner: Member | None) -> str:
    """A key that has a path, as in `opt.state[model.weight]`, goes by that and not its class."""
    key = member.path.removeprefix(f"{owner.path}[" if owner else "").removesuffix("]")
    return key if owner and member.label.startswith("<") and key[:1].isalpha() else member.label


def _saved(report: Report) -> SavedPage:
    queue: list[Member] = report.trees()
    owners: list[Member | None] = [None] * len(queue)
    values = []
    for member, owner in zip(queue, owners, strict=True):
        inner = range(len(queue), len(queue) + len(member.members))
        queue += member.members
        owners += [member] * len(inner)
        in_frame = owner is not None and owner.descriptor.kind == "frame"
        label = layout.name_text(_label(member, owner))
        shown = details_of(label, member.path, member.descriptor, len(inner), in_frame=in_frame)
        statistics = report.statistics.get(member.path)
        facts = (
            tuple(fact for fact in layout.statistics(statistics) if fact.text) if statistics else ()
        )
        values.append(SavedValue(shown, tuple(inner), facts))
    in_memory = {one.device: one.held for one in report.memory.devices}
    return SavedPage(
        len(report.variables),
        tuple(values),
        devices(Held(in_memory, sum(file.nbytes for file in report.memory.files))),
        overview_of(report.memory),
        tuple(layout.warnings(report)),
        tuple(layout.problems(report)),
        (layout.versions(report),),
    )
