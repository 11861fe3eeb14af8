"""Pairs the members of two reports where either withholds keys.

One report may name what the other withholds: it has values, or came from other code or version.
A report holds no digest of a key, since an address or an id can be guessed from one.
"""

from collections import defaultdict

from msgspec.structs import replace

from arraylens.features.report.records import Member
from arraylens.shell.privacy.names import position_label

Key = tuple[str, int]
"""A label, and which of its namesakes is meant."""

Members = dict[Key, Member]


def paired(before: Members, after: Members, path: str, in_order: bool) -> tuple[Members, Members]:
    """Both sets of members, with one key for each withheld member and its counterpart.

    Members that are alike pair first, unless they are as many and their order counts (`in_order`).
    """
    hidden = [sum(member.withheld for member in side.values()) for side in (before, after)]
    if not any(hidden):
        return before, after
    old = [k for k, m in before.items() if m.withheld or (hidden[1] > hidden[0] and k not in after)]
    new = [k for k, m in after.items() if m.withheld or (hidden[0] > hidden[1] and k not in before)]
    partners: dict[Key, Key] = {}
    if not (in_order and len(old) == len(new)):
        waiting = defaultdict(list)
        for key in reversed(old):
            waiting[_outline(before[key])].append(key)
        partners = {key: alike.pop() for key in new if (alike := waiting[_outline(after[key])])}
    taken = set(partners.values())
    rest = [key for key in new if key not in partners], [key for key in old if key not in taken]
    partners |= zip(*rest, strict=False)
    keys = {theirs: ours for ours, theirs in partners.items()}
    first, second = {}, dict(after)
    for position, (key, member) in enumerate(before.items()):
        if ours := keys.get(key):
            # The differences give the path that has no key in it.
            shown = after[ours] if after[ours].withheld else member
            first[ours], second[ours] = _moved(member, shown.path), _moved(after[ours], shown.path)
        elif member.withheld:
            first[key[0], -key[1]] = member  # not to be taken for the one now in its position
        elif key not in after and not hidden[0]:
            first[key] = _moved(member, f"{path}[{position_label(position)}]")
        else:
            first[key] = member
    return first, second


def _outline(member: Member) -> object:
    """The key that members have in common if they are alike in all but their own keys."""
    value = member.descriptor
    dtypes = sorted(
        (total.dtype.kind, total.dtype.itemsize or 0, total.count) for total in value.totals
    )
    dtype = value.dtype and (value.dtype.kind if value.dtype.fields else value.dtype)
    layout = value.shape, value.length, value.strides, value.offset, value.nbytes, value.held_bytes
    flags = value.flags, value.writeable, value.requires_grad
    inner = frozenset(map(_outline, member.members))
    return value.type_name, value.device, dtype, tuple(dtypes), layout, flags, inner


def _moved(member: Member, path: str) -> Member:
    """A member and all under it, at another path."""

    def move(one: Member) -> Member:
        inner = tuple(map(move, one.members))
        return replace(one, path=one.path.replace(member.path, path), members=inner)

    return member if member.path == path else move(member)
