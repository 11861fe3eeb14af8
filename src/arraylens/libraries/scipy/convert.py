"""The steps to and from SciPy's sparse arrays. This module does not import SciPy."""

from collections.abc import Iterator

from arraylens.core.dtype import DType
from arraylens.core.dtype.spellings import STANDARD
from arraylens.libraries.common.convert.shared_steps import densifying
from arraylens.libraries.common.convert.state import ValueState
from arraylens.libraries.common.convert.steps import ConversionStep, Converter, Goal, KnownPitfall
from arraylens.libraries.numpy import convert as numpy
from arraylens.libraries.torch.convert import stays_sparse

_KEEPS_SPARSE = "Stays sparse: only the stored entries move."


def _holds(dtype: DType) -> bool:
    return dtype.name != "float16" and (dtype.name in STANDARD or dtype.name in numpy.LONG)


def _cast(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    yield from numpy.casting(state, goal, _holds)


def _to_numpy(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if goal.target is not CONVERTER:
        fortran = goal.order == "Fortran"
        dense = state.into("numpy").copied().replace(order="Fortran" if fortran else None)
        code = "$x.toarray(order='F')" if fortran else "$x.toarray()"
        yield densifying(code, dense)


def _from_numpy(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if state.ndim > 0 and goal.takes(state) and (state.ndim == 2 or state.size()):
        layout = "csr" if state.ndim == 2 else "coo"
        sparse = state.into("scipy", "sparse", layout).copied()
        yield ConversionStep(
            f"$sp.{layout}_array($x)", sparse, "Stores the elements that are not zero.", True
        )


def _to_torch(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    usable = stays_sparse(state.dtype) and stays_sparse(goal.dtype) and not goal.order
    if goal.target.name == "torch" and usable and goal.takes(state.minus("shared")):
        coo = "$x" if state.has("coo") else "$x.tocoo()"
        data = "$x.data" if state.has("coo", "csr", "csc") else f"{coo}.data"
        arguments = f"$np.stack({coo}.coords), {data}, $x.shape, check_invariants=True"
        sparse = state.into("torch", "sparse", "coo").copied()
        yield ConversionStep(f"$torch.sparse_coo_tensor({arguments})", sparse, _KEEPS_SPARSE, True)


def _from_torch(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if (
        state.device != "cpu"
        or state.has("grad", "hybrid")
        or not goal.takes(state)
        or state.ndim != 2
    ):
        return
    parts = {
        "coo": "$x._values().numpy(), $x._indices().numpy()",
        "csr": "$x.values(), $x.col_indices(), $x.crow_indices()",
        "csc": "$x.values(), $x.row_indices(), $x.ccol_indices()",
    }
    for layout in parts.keys() & state.traits:
        code = f"$sp.{layout}_array(({parts[layout]}), shape=$x.shape)"
        yield ConversionStep(code, state.into("scipy", "sparse", layout), _KEEPS_SPARSE, None)


def _pitfall(state: ValueState, goal: Goal) -> KnownPitfall | None:
    if state.library == "scipy" and goal.target.name == "numpy":
        return KnownPitfall("$np.asarray($x)", "wraps the sparse object in an array with no axes")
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
    pitfall=_pitfall,
)
