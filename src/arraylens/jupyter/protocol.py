"""The messages between a panel and the kernel. `js/protocol.ts` is generated from these types.

A panel subscribes and gets a snapshot, then a numbered update after each cell. It may call the
handlers at any time; each call gets one reply or one failure, perhaps after some progress.
Each message is one line of JSON, and several lines may travel together.
"""

from typing import Any

from arraylens.core.record import Record
from arraylens.features.describe.rows import Row
from arraylens.shell.history import Cell

TARGET = "arraylens"

LEASE = 20
"""The cells after which a silent panel is asked to renew its subscription.

A page that vanishes cannot say so, and without a lease it would be served for ever.
"""

GRACE_SECONDS = 2.0
"""How long the kernel must then sit idle, unanswered, for the subscription to lapse.

The answer waits behind every queued cell, so silence during a Run All means nothing.
"""


class Subscribe(Record, frozen=True, tag="subscribe"):
    """Asks for a snapshot, and for updates from then on."""

    viewer: str


class Renew(Record, frozen=True, tag="renew"):
    """Extends the lease."""

    viewer: str


class Unsubscribe(Record, frozen=True, tag="unsubscribe"):
    """Ends one viewer's subscription. With no viewer left, nothing runs after a cell."""

    viewer: str


class Call(Record, frozen=True, tag="call"):
    """Calls `method`, which is `<feature>.<function>` in that feature's `panel.py`."""

    id: str
    method: str
    params: dict[str, Any]


class Resume(Record, frozen=True, tag="resume"):
    """Lets a call that reported progress run for another slice."""

    id: str


class Cancel(Record, frozen=True, tag="cancel"):
    """Drops a call that reported progress."""

    id: str


class Update(Record, frozen=True, tag="update"):
    """The rows that are new or changed; in a `snapshot`, every row.

    `number` goes up by one with each update. In `rows`, a name and a position stand for a row that
    differs from that earlier one in name alone. `held` is the memory on each device, in words.
    `cell` is the last one that ran. `renew` asks for a Renew.
    """

    number: int
    snapshot: bool
    rows: tuple[Row | tuple[str, int], ...]
    removed: tuple[str, ...]
    held: tuple[str, ...]
    cell: Cell | None = None
    renew: bool = False


class Progress(Record, frozen=True, tag="progress"):
    """A long call has done this `fraction` of its work, and waits for Resume or Cancel."""

    id: str
    fraction: float


class Reply(Record, frozen=True, tag="reply"):
    """A call's result."""

    id: str
    result: Any


class Failure(Record, frozen=True, tag="failure"):
    """Why a call failed. `id` is None when the message itself could not be read."""

    id: str | None
    message: str


ToKernel = Subscribe | Renew | Unsubscribe | Call | Resume | Cancel
ToPanel = Update | Progress | Reply | Failure
