"""The sentences about holders and sharing."""

from collections.abc import Iterator, Mapping, Sequence

from arraylens.model.document import Block, Code, Text
from arraylens.model.memory import Holder, HolderGroup, HolderKind, Sharing
from arraylens.model.text import bytes_text, clip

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
    """A few names, and a count of the rest."""
    named = [clip(name, 60) for name in names[:MAX_NAMED]]
    named += [f"{len(names) - MAX_NAMED:,} more"] if names[MAX_NAMED:] else []
    return last.join(filter(None, (", ".join(named[:-1]), *named[-1:])))


def sizes_text(sizes: Mapping[str, int]) -> str:
    """Bytes by device, such as `8 MiB` or `2 KiB on cpu, 1 GiB on cuda:0`."""
    if sizes.keys() <= {"cpu"}:
        return bytes_text(sizes.get("cpu", 0))
    return ", ".join(f"{bytes_text(nbytes)} on {device}" for device, nbytes in sizes.items())


def sharing_text(sharing: Sharing, paths: Sequence[str]) -> Text:
    """One kind of sharing, as a sentence."""
    return Text(_SHARING_SENTENCES[sharing].format(names_text(paths)))


def freeing_text(holder: Holder) -> str:
    """What letting go of a holder alone gives back."""
    action = _ACTIONS[holder.kind].format(clip(holder.name, 60))
    return f"{action} {_frees(holder)}." if holder.freed else f"{action} alone frees nothing."


def _frees(released: Holder | HolderGroup) -> str:
    unless = "" if released.certain else ", unless something outside this map holds it too"
    return f"frees {sizes_text(released.freed)}{unless}"


def advice(holder: Holder, group: HolderGroup | None) -> Iterator[Block]:
    """What a holder frees alone and with its group, each with its code."""
    yield Text(freeing_text(holder))
    if holder.freed:
        yield Code(holder.code)
    if group:
        others = names_text([name for name in group.names if name != holder.name])
        yield Text(f"Together with {others}, it {_frees(group)}.")
        if len(group.names) <= MAX_GROUP:
            yield Code(group.code)
