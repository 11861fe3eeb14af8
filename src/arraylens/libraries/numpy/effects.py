"""What code in a sandbox may use of NumPy: its public API, less its I/O and its global state."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np

from arraylens.libraries.common.presence import missing_bytes
from arraylens.libraries.common.sandbox.allowlist import AllowList

_BYTES_PER_MEMBER = 2**12

_EFFECTS = """-load* -save* -fromfile -fromregex -genfromtxt -recfrom* -memmap -DataSource -set_*
    -seterr* -setbufsize -printoptions -info -show_* -test -source -lookfor -who -disp -add_*doc*"""


def _array(sandbox: Any, array: Any, _: Any) -> Iterator[Any]:
    """A read-only view would not do, since `ufunc.at` writes through one."""
    if type(array) not in (np.ndarray, np.memmap) or array.dtype.hasobject or missing_bytes(array):
        return
    distinct = array[*(slice(None if stride else 1) for stride in array.strides), ...]
    if sandbox.afford(distinct.nbytes / _BYTES_PER_MEMBER):
        made = np.array(distinct, order="K")
        strides = [new if old else 0 for old, new in zip(array.strides, made.strides, strict=True)]
        yield np.lib.stride_tricks.as_strided(
            made, array.shape, strides, writeable=array.flags.writeable
        )


def _generator(sandbox: Any, generator: Any, cls: Any) -> Iterator[Any]:
    if cls is type(generator):
        yield copy.deepcopy(generator)


ALLOWED: AllowList = AllowList(
    pure={
        "numpy": f"* {_EFFECTS}",
        "numpy.dtypes": "*",
        "numpy.exceptions": "*",
        "numpy.fft": "* -test",
        "numpy.linalg": "* -test",
        "numpy.random": "Generator RandomState SeedSequence default_rng MT* PCG* Philox SFC*",
    },
    copiers={
        np.ndarray: _array,
        np.random.Generator: _generator,
        np.random.RandomState: _generator,
    },
    constants=(np.dtype, np.number, np.bool_, np.str_, np.bytes_, np.datetime64),
    impure_methods=lambda: frozenset(("ctypes", "dump", "tofile")),
    lazy_packages=("numpy",),
)
