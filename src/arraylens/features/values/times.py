"""Times and durations as text, to their last digit."""

import contextlib
import datetime
from typing import Any

import numpy as np

_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def time_text(time: Any, zone: datetime.tzinfo | None = None) -> str:
    """A `datetime64`, which is in UTC if it has a zone, or a `timedelta64`."""
    if np.isnat(time):
        return "NaT"
    unit, multiple = np.datetime_data(time.dtype)
    if unit not in _PER_SECOND:
        return str(time).replace("T", " ")
    ticks, per_second = int(time.astype(np.int64)) * multiple, _PER_SECOND[unit]
    duration = time.dtype.kind == "m"
    seconds, rest = divmod(abs(ticks) if duration else ticks, per_second)
    fraction = f".{str(per_second + rest)[1:].rstrip('0')}" if rest else ""
    if duration:
        days, seconds = divmod(seconds, 86_400)
        clock = str(datetime.timedelta(seconds=seconds))
        return f"{'-' * (ticks < 0)}{f'{days}d ' if days else ''}{clock}{fraction}"
    if zone:
        with contextlib.suppress(OverflowError):  # a year that Python's datetime lacks
            epoch = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
            local = (epoch + datetime.timedelta(seconds=seconds)).astimezone(zone).isoformat(" ")
            return local[:19] + fraction + local[19:]
    text = str(np.datetime64(seconds, "s")).replace("T", " ")
    return f"{text}{fraction}{'+00:00' if zone else ''}"
