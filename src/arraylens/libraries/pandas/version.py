"""What differs between pandas 2 and 3, found without importing pandas."""

import functools
import sys
from importlib import metadata


@functools.cache
def is_3() -> bool:
    """Whether pandas is 3 or later, as one that is yet to be installed will be."""
    found = next(iter(metadata.distributions(name="pandas")), None)
    return found is None or int(found.version.partition(".")[0]) >= 3


def copies_on_write() -> bool:
    """Whether constructors copy and exported arrays are read-only. pandas 2 has an option."""
    pandas = sys.modules.get("pandas")
    return is_3() or (pandas is not None and pandas.options.mode.copy_on_write is True)
