"""A value's dtype and shape, written as code for another tool."""

from collections.abc import Callable, Iterable, Iterator

from arraylens.core.descriptor import Descriptor
from arraylens.core.document import Block, Code, Text
from arraylens.core.dtype import DType
from arraylens.core.dtype.spellings import STANDARD
from arraylens.core.path import is_name
from arraylens.core.record import Record
from arraylens.core.text import tuple_text


class Declaration(Record, frozen=True):
    """A value's dtype and shape as `code` in one `form`, with the `imports` that it needs."""

    form: str
    code: str
    imports: tuple[str, ...] = ()

    def _layout(self) -> Iterable[Block]:
        return listing([self])


_IMPORTS = {
    "np": "import numpy as np",
    "jnp": "import jax.numpy as jnp",
    "pl": "import polars as pl",
    "pa": "import pyarrow as pa",
}
_ARRAY_CLASSES = {
    "numpy": "np.ndarray",
    "torch": "torch.Tensor",
    "jax": "jax.Array",
    "cupy": "cupy.ndarray",
}
_JAXTYPING = {
    name.lower(): name
    for name in (
        *("Bool", "BFloat16", "Float16", "Float32", "Float64", "Complex64", "Complex128"),
        *(f"{family}{bits}" for family in ("Int", "UInt") for bits in (2, 4, 8, 16, 32, 64)),
        *(f"Float8{form}" for form in ("e4m3fn", "e4m3fnuz", "e4m3b11fnuz", "e5m2", "e5m2fnuz")),
    )
}
_SCALAR_TYPES = {
    "string": "np.str_",
    "bytes": "np.bytes_",
    "struct": "np.void",
    "object": "np.object_",
    "datetime": "np.datetime64",
    "timedelta": "np.timedelta64",
}
# The libraries whose dtypes print as their descriptors spell them.
_PRINTED = ("numpy", "scipy", "cupy", "dask", "xarray", "pandas", "jax", "pyarrow")


def declarations(value: Descriptor, name: str) -> tuple[Declaration, ...]:
    """The declarations of the value called `name`, in each form that can express it."""
    if value.shape is None or value.kind not in ("array", "series", "index", "frame"):
        return ()
    return tuple(filter(None, (write(value, name) for write in _WRITERS)))


def _import_for(code: str) -> str:
    module = code.partition(".")[0]
    return _IMPORTS.get(module, f"import {module}")


def _jaxtyping(value: Descriptor, name: str) -> Declaration | None:
    array = _ARRAY_CLASSES.get(value.library or "")
    dense = not any(flag.startswith("sparse") for flag in value.flags) or value.library == "torch"
    if not array or not value.dtype or not dense or "abstract" in value.flags:
        return None
    dtype = _JAXTYPING.get(value.dtype.name.replace("_", ""), "Shaped")
    axes = (str(n) if isinstance(n, int) or (n and is_name(n)) else "_" for n in value.shape or ())
    imports = (_import_for(array), f"from jaxtyping import {dtype}")
    return Declaration("jaxtyping", f'{dtype}[{array}, "{" ".join(axes)}"]', imports)


def _numpy_typing(value: Descriptor, name: str) -> Declaration | None:
    dtype = value.dtype
    if value.library != "numpy" or not dtype or dtype.name.startswith("StringDType"):
        return None
    plain = DType(dtype.name, dtype.kind, dtype.itemsize)
    scalar = _SCALAR_TYPES.get(dtype.kind) or plain.equivalents.get("numpy") or "np.generic"
    imports = (_import_for(scalar), "import numpy.typing as npt")
    return Declaration("numpy.typing", f"npt.NDArray[{scalar}]", imports)


def _dace(value: Descriptor, name: str) -> Declaration | None:
    dtype, strided = value.dtype, value.order not in (None, "C")
    if not dtype or dtype.name not in STANDARD or dtype.byteorder or value.kind != "array":
        return None
    if (strided and value.element_strides is None) or any("sparse" in f for f in value.flags):
        return None
    element = f"dace.{dtype.name}"
    lengths = [
        n if isinstance(n, int) else f"dace.symbol({n if n and is_name(n) else f'N{axis}'!r})"
        for axis, n in enumerate(value.shape or ())
    ]
    options = [f"strides={value.element_strides}"] if strided else []
    if (value.device or "").startswith("cuda"):
        options.append("storage=dace.StorageType.GPU_Global")
    if not lengths:
        code = f"dace.data.Scalar({', '.join((element, *options))})"
    elif options:
        code = f"dace.data.Array({', '.join((element, tuple_text(lengths), *options))})"
    else:
        code = f"{element}[{', '.join(map(str, lengths))}]"
    return Declaration("DaCe", code, ("import dace",))


def _onnx(value: Descriptor, name: str) -> Declaration | None:
    element = value.dtype and value.dtype.equivalents.get("onnx")
    if not element or len(value.totals) > 1:
        return None
    code = f"helper.make_tensor_value_info({name!r}, {element}, {list(value.shape or ())})"
    return Declaration("ONNX", code, ("from onnx import TensorProto, helper",))


def _assert(value: Descriptor, name: str) -> Declaration | None:
    library, dtype = value.library or "", value.dtype
    if library not in (*_PRINTED, "torch", "polars"):
        return None
    arrow = library == "pyarrow" and value.kind == "array" and value.strides is None
    checks, imports = [], []
    if value.lengths is not None:
        checks.append(f"len({name}) == {value.size}" if arrow else f"{name}.shape == {value.shape}")
    elif value.kind == "array":
        checks.append(f"{name}.ndim == {value.ndim}")
    if dtype and value.kind != "frame":
        attribute = f"{name}.{'type' if library == 'pyarrow' else 'dtype'}"
        code = dtype.equivalents.get(library if library != "pandas" else "")
        exact = library == "torch" or dtype.format or (library == "polars" and dtype.unit)
        if code and exact:
            checks.append(f"{attribute} == {code}")
            imports.append(_import_for(code))
        elif library in _PRINTED and "…" not in str(dtype):
            checks.append(f"str({attribute}) == {str(dtype)!r}")
    if library == "torch" and value.device != "cpu":
        checks.append(f"str({name}.device) == {value.device!r}")
    return Declaration("assert", f"assert {' and '.join(checks)}", (*imports,)) if checks else None


_WRITERS: tuple[Callable[[Descriptor, str], Declaration | None], ...] = (
    _assert,
    _jaxtyping,
    _numpy_typing,
    _dace,
    _onnx,
)


def listing(declarations: Iterable[Declaration]) -> Iterator[Block]:
    """Lay out declarations: each form's name, and its code."""
    for declaration in declarations:
        yield from (
            Text(declaration.form, "muted"),
            Code("\n".join((*declaration.imports, declaration.code))),
        )
