"""The steps to and from SciPy's sparse arrays. This module does not import SciPy."""

from collections.abc import Iterator

from arraylens.core.dtype import DType
from arraylens.core.dtype.spellings import STANDARD
from arraylens.libraries.common.convert.shared_steps import densifying
from arraylens.libraries.common.convert.state import Form
from arraylens.libraries.common.convert.steps import Converter, Goal, Move, Trap
from arraylens.libraries.numpy import convert as numpy
from arraylens.libraries.torch.convert import stays_sparse

_KEEPS_SPARSE = "Stays sparse: only the stored entries move."


def _holds(dtype: DType) -> bool:
    return dtype.name != "float16" and (dtype.name in STANDARD or dtype.name in numpy.LONG)


def _cast(form: Form, goal: Goal) -> Iterator[Move]:
    yield from numpy.casting(form, goal, _holds)


def _to_numpy(form: Form, goal: Goal) -> Iterator[Move]:
    if goal.target is not CONVERTER:
        fortran = goal.order == "Fortran"
        dense = form.into("numpy").copied().but(order="Fortran" if fortran else None)
        code = "$x.toarray(order='F')" if fortran else "$x.toarray()"
        yield densifying(code, dense)


def _from_numpy(form: Form, goal: Goal) -> Iterator[Move]:
    if form.ndim > 0 and goal.takes(form) and (form.ndim == 2 or form.size()):
        layout = "csr" if form.ndim == 2 else "coo"
        sparse = form.into("scipy", "sparse", layout).copied()
        yield Move(
            f"$sp.{layout}_array($x)", sparse, "Stores the elements that are not zero.", True
        )


def _to_torch(form: Form, goal: Goal) -> Iterator[Move]:
    usable = stays_sparse(form.dtype) and stays_sparse(goal.dtype) and not goal.order
    if goal.target.name == "torch" and usable and goal.takes(form.minus("shared")):
        coo = "$x" if form.has("coo") else "$x.tocoo()"
        data = "$x.data" if form.has("coo", "csr", "csc") else f"{coo}.data"
        arguments = f"$np.stack({coo}.coords), {data}, $x.shape, check_invariants=True"
        sparse = form.into("torch", "sparse", "coo").copied()
        yield Move(f"$torch.sparse_coo_tensor({arguments})", sparse, _KEEPS_SPARSE, True)


def _from_torch(form: Form, goal: Goal) -> Iterator[Move]:
    if form.device != "cpu" or form.has("grad", "hybrid") or not goal.takes(form) or form.ndim != 2:
        return
    parts = {
        "coo": "$x._values().numpy(), $x._indices().numpy()",
        "csr": "$x.values(), $x.col_indices(), $x.crow_indices()",
        "csc": "$x.values(), $x.row_indices(), $x.ccol_indices()",
    }
    for layout in parts.keys() & form.traits:
        code = f"$sp.{layout}_array(({parts[layout]}), shape=$x.shape)"
        yield Move(code, form.into("scipy", "sparse", layout), _KEEPS_SPARSE, None)


def _trap(form: Form, goal: Goal) -> Trap | None:
    if form.library == "scipy" and goal.target.name == "numpy":
        return Trap("$np.asarray($x)", "wraps the sparse object in an array with no axes")
    return None


CONVERTER: Converter = Converter(
    "scipy",
    "SciPy sparse",
    {"sp": "scipy.sparse"},
    _holds,
    {
        ("scipy", "sparse"): (numpy.real, _cast, _to_torch, _to_numpy),
        ("numpy", "array"): (_from_numpy,),
        ("torch", "sparse"): (_from_torch,),
    },
    holders=("sparse",),
    synonyms=("sparse", "scipy.sparse"),
    refuses=("swapped", "missing"),
    trap=_trap,
)
