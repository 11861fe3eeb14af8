import subprocess
import sys

from arraylens import Watcher


class OnDevice:
    """Offers the CUDA array interface. Its pointer is null, so nothing may follow it."""

    def __init__(self, shape, strides=None, **changes):
        self.__cuda_array_interface__ = {
            "shape": shape,
            "strides": strides,
            "typestr": "<f4",
            "data": (0, False),
            "version": 3,
            **changes,
        }


def listed(value):
    """The value's row in the automatic pass."""
    return Watcher({"x": value}).refresh().added["x"]


def held_together(*values):
    """The bytes that these values hold on the CPU, where shared ones count once."""
    watcher = Watcher({f"v{index}": value for index, value in enumerate(values)})
    watcher.refresh()
    return watcher.held.nbytes.get("cpu", 0)


def facts(found):
    return {fact.label: fact.text for fact in found.facts}


def output_of(code, cwd=None):
    """What code prints in a fresh interpreter."""
    return subprocess.check_output([sys.executable, "-c", code], text=True, cwd=cwd).strip()
