"""Every use of Dask's private layout. This module does not import Dask."""

from typing import Any

from arraylens.libraries.common.introspect import instance_dict

FRAME_CLASS = "dask.dataframe.dask_expr._collection:FrameBase"
"""The base of its frames, series and indexes."""


def chunks_of(array: object) -> Any:
    """An array's `chunks`."""
    return object.__getattribute__(array, "_Array__chunks")


def array_name(array: object) -> Any:
    """An array's `name`, which is a hash of how it is made."""
    return object.__getattribute__(array, "_Array__name")


def expression_of(frame: object) -> Any:
    """The expression that a frame, a series or an index wraps."""
    return instance_dict(frame)["_expr"]


def frame_name(frame: object) -> Any:
    """The hash of how a frame is made."""
    return expression_of(frame)._name


def meta_of(value: object) -> Any:
    """The empty example of what a collection or an expression computes."""
    return object.__getattribute__(value, "_meta")
