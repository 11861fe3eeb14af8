"""Classes, such as `pd.Int64Dtype`, that stand for a dtype."""

from arraylens.libraries.introspect import class_name
from arraylens.libraries.pandas.dtypes import from_spelling
from arraylens.model.dtype import DType


def dtype_of_class(cls: type) -> DType | None:
    """The dtype that a class of pandas stands for. One that needs parameters stands for none."""
    return from_spelling(name) if (name := class_name(cls)).endswith("Dtype") else None
