"""The sentences about holders and sharing."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from arraylens.core.document import Block, Code, Text
from arraylens.core.text import bytes_text, clip, phrase
from arraylens.features.memory.records import Holder, HolderGroup, HolderKind, Sharing

MAX_NAMED = 4

MAX_GROUP = 50
"""Code to delete more variables than this at once is not offered."""

SHARING_WORDS: dict[Sharing, str] = {
    "elements": "shares elements with",
    "copy-on-write": "copy-on-write with",
    "buffer": "no element in common with",
    "unknown": "may share elements with",
}
_SHARING_SENTENCES: dict[Sharing, str] = {
    "elements": "Shares memory with {}.",
    "copy-on-write": "Shares memory with {} until one is written to (copy-on-write).",
    "buffer": "Shares a buffer with {}, but no elements.",
    "unknown": "Shares a buffer with {}, and perhaps elements.",
}
_ACTIONS: dict[HolderKind, str] = {
    "variable": "Deleting {}",
    "outputs": "Emptying IPython's {}",
    "traceback": "Dropping the {}",
    "graph": "Detaching the autograd {}",
}


def names_text(names: Sequence[str], last: str = " and ") -> str:
    """A few paths, and a count of the rest."""
    return phrase((clip(name, 60) for name in names[:MAX_NAMED]), len(names), last)


def sizes_text(sizes: Mapping[str, int]) -> str:
    """Bytes by device, such as `8 MiB` or `2 KiB on cpu, 1 GiB on cuda:0`."""
    if sizes.keys() <= {"cpu"}:
        return bytes_text(sizes.get("cpu", 0))
    return ", ".join(f"{bytes_text(nbytes)} on {device}" for device, nbytes in sizes.items())


def sharing_text(sharing: Sharing, paths: Sequence[str]) -> Text:
    """One kind of sharing, as a sentence."""
    return Text(_SHARING_SENTENCES[sharing].format(names_text(paths)))


def freeing_text(holder: Holder, at_least: bool = False) -> str:
    """The sentence on what letting go of one holder frees; `at_least` that, if read in part."""
    action = _ACTIONS[holder.kind].format(clip(holder.name, 60))
    if holder.freed:
        return f"{action} {_frees(holder, at_least)}."
    return f"{action} alone frees nothing{' of what was read' if at_least else ''}."


def _frees(released: Holder | HolderGroup, at_least: bool) -> str:
    unless = "" if released.certain else ", unless something outside this map holds it too"
    return f"frees {'at least ' if at_least else ''}{sizes_text(released.freed)}{unless}"


def advice(
    holder: Holder, group: HolderGroup | None = None, partial: Collection[str] = ()
) -> Iterator[Block]:
    """Advice on what a holder frees alone and with its group, each with its code.

    The `partial` holders were not read whole.
    """
    yield Text(freeing_text(holder, holder.name in partial))
    if holder.freed:
        yield Code(holder.code)
    if group:
        others = names_text([name for name in group.names if name != holder.name])
        at_least = any(name in partial for name in group.names)
        yield Text(f"Together with {others}, it {_frees(group, at_least)}.")
        if len(group.names) <= MAX_GROUP:
            yield Code(group.code)


def partial_text(names: Sequence[str]) -> Text:
    """The sentence that says that some variables were not read whole."""
    return Text(
        f"Only part of {names_text(names)} was read, and the rest may hold it too.", "muted"
    )
