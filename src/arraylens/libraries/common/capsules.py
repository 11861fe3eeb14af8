"""The C pointer in a capsule, which is how Arrow and DLPack hand over their structures."""

import ctypes
from collections.abc import Callable

pointer_in: Callable[[object, bytes], int] = ctypes.PYFUNCTYPE(
    ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p
)(("PyCapsule_GetPointer", ctypes.pythonapi))
"""Takes a capsule and the name that it must have. Raises ValueError for anything else."""

is_named: Callable[[object, bytes], int] = ctypes.PYFUNCTYPE(
    ctypes.c_int, ctypes.py_object, ctypes.c_char_p
)(("PyCapsule_IsValid", ctypes.pythonapi))
