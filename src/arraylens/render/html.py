"""Blocks as static HTML. It is built as a tree, so users' text can only ever be text."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, tostring

from arraylens.core.document import Block, Code, Facts, Heading, Table, Text

# Styles are inline because a notebook that is not trusted loses its style elements.
_MUTED = "color:var(--jp-content-font-color2,#616161)"
_MONO = "font-family:var(--jp-code-font-family,monospace)"
CELL = "padding:2px 12px 2px 0;white-space:pre-wrap;vertical-align:top"
_BAR = "padding-left:8px;border-left:3px solid"
_TONES = {
    "plain": "",
    "muted": _MUTED,
    "warning": f"{_BAR} var(--jp-warn-color1,#f57c00)",
    "error": f"{_BAR} var(--jp-error-color1,#d32f2f)",
}


def render(blocks: Iterable[Block], style_cells: bool = True) -> str:
    """One element. Its classes tell MathJax to leave dollar signs alone.

    A page with a style sheet of its own turns `style_cells` off, and is half the size for it.
    """
    root = Element("div", {"class": "arraylens tex2jax_ignore mathjax_ignore"})
    root.set("style", "font-size:var(--jp-ui-font-size1,13px)")
    for block in blocks:
        _add_block(root, block, style_cells)
    return tostring(root, encoding="unicode", method="html")


def _add(parent: Element, tag: str, style: str, text: str | None = None) -> Element:
    element = SubElement(parent, tag, {"style": style} if style else {})
    element.text = text
    return element


def _add_block(root: Element, block: Block, style_cells: bool) -> None:
    match block:
        case Heading(text, detail):
            line = _add(
                root, "div", f"{_MONO};white-space:pre-wrap;margin:{12 * bool(len(root))}px 0 4px"
            )
            _add(line, "strong", "margin-right:12px", text).tail = detail
        case Text(text, tone):
            _add(root, "div", f"margin:6px 0;{_TONES[tone]}", text)
        case Code(text):
            _add(root, "pre", f"{_MONO};margin:4px 0 8px 11px", text)
        case Facts(facts):
            body = _add_table(root, "tbody")
            for fact in facts:
                row = _add(body, "tr", "background:none")
                _add(row, "th", f"{CELL};{_MUTED};text-align:left;font-weight:normal", fact.label)
                _add(row, "td", f"{CELL};{_MONO};text-align:left", fact.text)
        case Table(header, rows, numeric):
            cell = f"{CELL};padding:2px 6px;" if style_cells else ""  # clear of a stripe's edge
            plain = f"{cell}text-align:left" if style_cells else ""
            right = f"{cell}text-align:right;white-space:pre"
            styles = [right if i in numeric else plain for i in range(len(header))]
            head = SubElement(_add_table(root, "thead"), "tr")
            for style, title in zip(styles, header, strict=True):
                _add(head, "th", style, title)
            body = SubElement(root[-1], "tbody", style=_MONO)
            for cells in rows:
                row = SubElement(body, "tr")
                for style, text in zip(styles, cells, strict=True):
                    _add(row, "td", style, text)


def _add_table(root: Element, section: str) -> Element:
    return SubElement(_add(root, "table", "margin:0 0 8px;border-collapse:collapse"), section)
