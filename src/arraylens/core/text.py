"""Numbers and users' text as short, printable strings."""

from collections.abc import Iterable

_UNITS = ("KiB", "MiB", "GiB", "TiB", "PiB", "EiB")
_NAMED = 3
_TITLES = {
    "numpy": "NumPy",
    "jax": "JAX",
    "cupy": "CuPy",
    "pyarrow": "Arrow",
    "builtins": "Python",
    "array_api": "Array API",
    "onnx": "ONNX",
    "c": "C",
}


def clip(text: str, limit: int = 80) -> str:
    """At most `limit` characters of `text`, with control characters and surrogates escaped."""
    if len(text) > limit:
        text = text[: limit - 1] + "…"
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def bytes_text(nbytes: int) -> str:
    """A size in binary units, such as `96 B` or `36.8 MiB`."""
    if nbytes < 1024:
        return f"{nbytes} B"
    for power, unit in enumerate(_UNITS, 1):
        if nbytes * 20 < 20479 * 1024**power:  # below 1023.95, so it does not round to 1024
            return f"{nbytes / 1024**power:.1f}".removesuffix(".0") + f" {unit}"
    return f"{nbytes // 1024 ** len(_UNITS):,} {_UNITS[-1]}"


def count_text(count: int, noun: str) -> str:
    """A count with its noun, such as `1 item` or `2,000 items`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def phrase(parts: Iterable[str], count: int = 0, last: str = " and ") -> str:
    """Join names as in `a, b and c`, without repeats. Of many, or of `count`, name only a few."""
    names = list(dict.fromkeys(parts))
    total = max(len(names), count)
    if total > min(len(names), _NAMED + 1):  # never "1 more" in place of a name
        names = [*names[:_NAMED], f"{total - len(names[:_NAMED]):,} more"]
    return last.join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def library_name(library: str) -> str:
    """How a sentence calls a library."""
    return _TITLES.get(library, library)


def tuple_text(items: Iterable[int | str | None]) -> str:
    """A shape or strides as Python writes them, with `?` for an unknown length."""
    parts = ["?" if item is None else str(item) for item in items]
    return f"({', '.join(parts)}{',' if len(parts) == 1 else ''})"
