import array
import ctypes
import mmap

import ml_dtypes
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import as_strided, sliding_window_view

from arraylens import describe
from arraylens.core.strides import flattens_in_place, order_of
from tests.support.layouts import views

BASE = np.zeros((4, 6))


@given(views())
def test_a_view_agrees_with_numpy(pair):
    base, view = pair
    found = describe(view)
    assert (found.dtype.name, found.shape) == (view.dtype.name, view.shape)
    assert (found.strides, found.nbytes) == (view.strides, view.nbytes)
    assert (found.held_bytes, found.writeable) == (base.nbytes, view.flags.writeable)
    assert found.offset == view.ctypes.data - base.ctypes.data
    assert (found.order == "C") == view.flags.c_contiguous
    assert (found.order == "Fortran") == view.flags.fnc


@given(views())
def test_flattening_is_a_view_when_numpy_makes_one(pair):
    _, view = pair
    copied = view.size and not np.shares_memory(view.reshape(-1), view)
    assert flattens_in_place(view.shape, view.strides) != bool(copied)


@given(st.lists(st.tuples(st.integers(1, 4), st.integers(-9, 9)), min_size=1, max_size=3))
def test_overlap_is_claimed_and_denied_only_when_true(axes):
    shape, strides = zip(*axes, strict=True)
    addresses = [np.dot(index, strides) for index in np.ndindex(shape)]
    order = order_of(shape, strides, 1)
    if order != "irregular":
        assert (order in ("broadcast", "overlapping")) == (len(set(addresses)) < len(addresses))


@pytest.mark.parametrize(
    ("view", "order"),
    [
        (BASE, "C"),
        (BASE.T, "Fortran"),
        (BASE.reshape(2, 3, 4).transpose(1, 0, 2), "permuted"),
        (BASE[:, ::2], "sliced"),
        (BASE[:, :3], "sliced"),
        (BASE[::-1], "reversed"),
        (np.broadcast_to(BASE, (2, 4, 6)), "broadcast"),
        (sliding_window_view(BASE.ravel(), 3), "overlapping"),
    ],
)
def test_each_layout_has_its_name_and_holds_the_base(view, order):
    assert (describe(view).order, describe(view).held_bytes) == (order, BASE.nbytes)


@pytest.mark.parametrize(
    "lend",
    [
        lambda: np.frombuffer(bytes(800), "u1", 8, 16),
        lambda: np.frombuffer(bytearray(800), "u1", 8, 16),
        lambda: np.asarray(memoryview(bytearray(800))[16:24]),
        lambda: np.frombuffer(array.array("d", range(100)), "u1", 8, 16),
        lambda: np.asarray(memoryview(np.zeros(100)[2:3])),
        lambda: torch.zeros(200)[4:6].numpy(),
        lambda: as_strided(np.zeros(100)[2:], (1,), (8,)),
    ],
)
def test_borrowed_memory_is_traced_to_its_owner(lend):
    found = describe(lend())
    assert (found.nbytes, found.held_bytes, found.offset) == (8, 800, 16)


def test_memory_behind_a_capsule_is_unknown():
    assert describe(np.from_dlpack(torch.zeros(100)[:2])).held_bytes is None


def test_a_memory_map_says_so_and_is_no_waste(tmp_path):
    mapped = np.memmap(tmp_path / "data", "f4", "w+", shape=(2**20,))
    found = describe(mapped[:2])
    assert (found.flags, found.held_bytes, found.findings) == (("memory-mapped",), 2**22, ())


def test_a_masked_array_holds_its_mask():
    found = describe(np.ma.array(np.zeros(8), mask=np.zeros(8, bool)))
    assert (found.flags, found.nbytes, found.held_bytes) == (("masked",), 64, 72)


def test_a_record_has_fields_offsets_and_padding():
    native = np.dtype([("tag", "u1"), ("pose", "f4", (2, 2)), ("at", [("x", "i2")])], align=True)
    dtype = describe(np.zeros(3, native)).dtype
    assert [(f.name, f.offset, f.shape) for f in dtype.fields] == [
        ("tag", 0, ()),
        ("pose", 4, (2, 2)),
        ("at", 20, ()),
    ]
    assert (dtype.itemsize, dtype.padding, dtype.fields[2].dtype.fields[0].name) == (24, 5, "x")


def test_a_stride_need_not_be_whole_elements():
    found = describe(np.zeros(4, [("a", "u1"), ("b", "f8")])["b"])
    assert (found.strides, found.element_strides, found.flags) == ((9,), None, ("unaligned",))


@pytest.mark.parametrize(
    ("native", "name", "kind"),
    [
        (ml_dtypes.bfloat16, "bfloat16", "float"),
        (ml_dtypes.int4, "int4", "int"),
        (">i2", "int16", "int"),
        ("M8[ms]", "datetime64[ms]", "datetime"),
        ("U5", "<U5", "string"),
    ],
)
def test_dtype_names_are_library_neutral(native, name, kind):
    dtype = describe(np.zeros(2, native)).dtype
    assert (dtype.name, dtype.kind) == (name, kind)
    assert dtype.byteorder == ("big" if native == ">i2" else None)


def test_the_result_of_broadcast_arrays_raises_no_warning():
    assert describe(np.broadcast_arrays(np.zeros(3), np.zeros((2, 3)))[0]).order == "broadcast"


@pytest.mark.parametrize(
    "value",
    [
        bytearray(6),
        array.array("q", [1, 2]),
        memoryview(np.zeros((2, 3), ">f4").T),
        memoryview(np.zeros(4, "c8")[::-2]),
        (ctypes.c_int16 * 3 * 2)(),
        mmap.mmap(-1, 16),
    ],
)
def test_a_buffer_is_described_as_numpy_reads_it(value):
    found, expected = describe(value), describe(np.asarray(memoryview(value)))
    for field in ("shape", "strides", "nbytes", "held_bytes", "offset", "order", "writeable"):
        assert getattr(found, field) == getattr(expected, field), field
    assert (found.dtype.name, found.dtype.byteorder) == (
        expected.dtype.name,
        expected.dtype.byteorder,
    )


def test_a_buffer_can_still_be_resized_and_closed():
    growing, mapped = bytearray(4), mmap.mmap(-1, 16)
    assert (describe(growing).nbytes, describe(mapped).nbytes) == (4, 16)
    growing += b"more"
    mapped.close()
    assert (describe(growing).nbytes, describe(mapped).nbytes) == (8, None)
