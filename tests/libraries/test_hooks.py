"""How a class opts in, and the protocols."""

import ctypes
import dataclasses
import gc
import pickle
import types
import weakref

import dace
import msgspec
import numpy as np
import pytest
import torch
from msgspec.structs import replace

import arraylens
from arraylens import Watcher, describe, register
from arraylens.core.errors import InputError
from arraylens.libraries import registry
from arraylens.libraries.common import hooks
from arraylens.libraries.common.hooks import protocols
from tests.libraries.support import OnDevice, facts, held_together, listed, output_of
from tests.support.versions import since

CUDA = "__cuda_array_interface__"


def giving(answer):
    class Grid:
        def __descriptor__(self):
            return answer

    return Grid()


@pytest.mark.parametrize(
    "answer",
    [
        {"dtype": "f4", "shape": [np.int64(2), 3]},
        {"dtype": torch.float32, "shape": torch.Size((2, 3)), "facts": {"tiles": 4}},
        describe(np.zeros((2, 3), "f4")),
        dace.float32[2, 3],
        torch.zeros(2, 3),
        giving(np.zeros((2, 3), "f4")),
    ],
    ids=type,
)
def test_a_hook_may_answer_in_any_form(answer):
    for found in (describe(giving(answer)), listed(giving(answer))):
        assert (found.type_name, found.library, found.kind) == ("Grid", "tests", "array")
        assert (found.dtype, found.shape, found.nbytes) == (arraylens.dtype("f4"), (2, 3), 24)


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (None, "It is a NoneType"),
        ("float32", "It is a str"),
        ({"shap": (2,)}, "Did you mean 'shape'"),
        ({"shape": (-1,)}, "negative"),
        ({"shape": (1.5,)}, r"got `float` - at `shape\[0\]`"),
        ({"shape": (1,) * 65}, "more than 64 axes"),
        ({"shape": (2,), "strides": (1, 1)}, "2 strides for 1 axes"),
        ({"dtype": "flaot32"}, "Did you mean 'float32'"),
        ({"kind": "thing"}, "kind"),
        ({"device": object()}, "object"),
        (replace(describe(1), nbytes="many"), "nbytes"),
    ],
)
def test_a_bad_answer_is_refused_and_costs_one_row(answer, reason):
    with pytest.raises(InputError, match=f"__descriptor__ of Grid gave a bad .*{reason}"):
        describe(giving(answer))
    found = Watcher({"bad": giving(answer), "good": 1}).refresh().added
    assert (found["bad"].kind, found["good"].kind) == ("error", "scalar")


def test_a_hook_that_gives_itself_ends():
    class Loop:
        def __descriptor__(self):
            return self

    with pytest.raises(InputError, match="circle"):
        describe(Loop())


def test_register_reaches_subclasses_and_an_open_watcher():
    class Box:
        data = np.zeros(100)

    class Crate(Box):
        pass

    watcher = Watcher({"x": (crate := Crate())})
    assert watcher.refresh().added["x"].kind == "object"
    register(Box, lambda box: box.data)
    assert watcher.refresh().changed["x"].shape == (100,)
    assert not watcher.refresh()
    assert held_together(crate, Box.data) == describe([crate, crate]).nbytes == 800
    crate.data = np.zeros(2)
    assert watcher.refresh().changed["x"].shape == (2,)


def test_register_wins_over_a_librarys_support_and_keeps_no_class_alive():
    class Tagged(np.ndarray):
        pass

    register(Tagged, lambda _: {"shape": ("batch",)})
    assert describe(np.zeros(1).view(Tagged)).shape == ("batch",)
    alive = weakref.ref(Tagged)
    del Tagged
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("arguments", [(3, len), (object, len), (OnDevice, "len")])
def test_register_checks_its_arguments(arguments):
    with pytest.raises(InputError):
        register(*arguments)


def test_findings_are_not_repeated_through_a_hook():
    answer = describe(np.zeros(2, object))
    assert describe(answer) is answer
    assert [f.code for f in describe(giving(answer)).findings] == ["object-dtype"]


def test_a_descriptor_in_a_variable_is_listed_as_an_object():
    assert (listed(describe(np.zeros(9))).kind, listed(describe(1)).nbytes) == ("object", None)


def test_the_descriptor_attribute_is_read_on_request_and_can_be_turned_off():
    calls = []

    class Field:
        @property
        def descriptor(self):
            calls.append(1)
            return dace.int8[4]

    assert listed(Field()).shape is describe(Field(), hooks=False).shape is None
    assert calls == []
    assert describe(Field()).shape == (4,)
    register(Field, None)
    assert (describe(Field()).shape, calls) == (None, [1])
    assert describe(giving(np.zeros(2)), hooks=False).kind == "object"


@pytest.mark.parametrize("unrelated", [np.zeros(128), {"shape": (1,)}, property(lambda _: 1 / 0)])
def test_an_unrelated_descriptor_attribute_is_passed_over(unrelated):
    found = describe(type("Keypoint", (), {"descriptor": unrelated})())
    assert (found.kind, found.shape) == ("object", None)


def test_only_a_request_for_a_foreign_class_gets_the_hint():
    class Mystery:
        pass

    assert "arraylens.register" in facts(describe(Mystery()))["hint"]
    assert listed(Mystery()).facts == describe(iter([])).facts == ()


def test_the_cuda_interface_in_full():
    found = listed(OnDevice((2, 3), (-12, 4), typestr=">i4", data=(0, True), mask=OnDevice((2, 3))))
    assert (str(found.dtype), found.strides, found.order) == (">i4", (-12, 4), "reversed")
    assert (found.device, found.writeable, found.flags) == ("cuda", False, ("masked",))
    assert (found.nbytes, found.held_bytes) == (24, None)
    fields = [("a", "<i4"), ("b", "<f8")]
    record = listed(OnDevice((0,), typestr="|V12", descr=fields))
    assert (record.dtype, record.nbytes) == (arraylens.dtype(fields), 0)


@pytest.mark.parametrize(
    "changes",
    [
        {"stream": 0},
        {"typestr": "float32"},
        {"data": None},
        {"strides": (4, 4)},
        {"shape": (None,)},
    ],
    ids=str,
)
def test_a_cuda_interface_against_the_specification_is_refused(changes):
    with pytest.raises(InputError, match="__cuda_array_interface__ of OnDevice"):
        describe(OnDevice(**{"shape": (2,), **changes}))


def test_a_changed_cuda_interface_is_noticed():
    watcher = Watcher({"x": (value := OnDevice((2,)))})
    watcher.refresh()
    value.__cuda_array_interface__["shape"] = (3,)
    assert watcher.refresh().changed["x"].shape == (3,)


def test_a_cuda_interface_as_a_property_may_decline():
    @dataclasses.dataclass
    class Wrapper:
        inner: object
        __cuda_array_interface__ = property(lambda self: self.inner.__cuda_array_interface__)

    assert describe(Wrapper(OnDevice((5,)))).shape == (5,)
    assert describe(Wrapper(np.zeros(2))).kind == "record"
    register(Wrapper, CUDA)
    assert listed(Wrapper(OnDevice((5,)))).shape == (5,)
    assert listed(Wrapper(np.zeros(2))).kind == "object"
    assert describe(Wrapper(OnDevice((5,))), hooks=False).kind == "object"


def test_a_buffer_of_the_standard_library_is_an_array():
    source = np.zeros((2, 3), "i2")
    found = listed(pickle.PickleBuffer(source))
    assert (found.dtype.name, found.shape, found.strides) == ("int16", (2, 3), (6, 2))
    assert listed(ctypes.c_double(1)).dtype.name == "float64"


def test_another_librarys_buffer_is_exported_only_on_request():
    raw = msgspec.Raw(b"1234").copy()
    assert (listed(raw).kind, held_together(raw)) == ("object", 0)
    assert (describe(raw).shape, arraylens.scan(raw).max) == ((4,), ord("4"))
    assert arraylens.conversions(raw, "numpy")[0].code == "np.asarray(memoryview(x))"
    assert listed(np.frombuffer(raw, "u1", count=1)).held_bytes == 4


def test_a_registered_buffer_is_listed_and_counts(monkeypatch):
    monkeypatch.setattr(hooks, "_registered", {})
    monkeypatch.setattr(registry, "_by_class", {})
    register(msgspec.Raw, memoryview)
    raw = msgspec.Raw(b"1234").copy()
    assert (listed(raw).shape, held_together(raw), arraylens.scan(raw).max) == ((4,), 4, ord("4"))


class Lender:
    """Lends an array through the named attributes, and notes each use."""

    def __new__(cls, array, *names):
        def lend(name):
            return property(lambda self: self.calls.append(name) or getattr(array, name))

        return type("Lender", (), {"calls": [], **{name: lend(name) for name in names}})()


DLPACK = ("__dlpack__", "__dlpack_device__")


@pytest.mark.parametrize("names", [("__array_interface__",), DLPACK], ids=["interface", "dlpack"])
@pytest.mark.parametrize(
    "array",
    [
        *(np.zeros((2, 3), code) for code in "?bHiqefdD"),
        *(np.zeros((4, 6))[::2, ::-3].T, np.array(1.0), np.broadcast_to(np.zeros(3), (2, 3))),
    ],
    ids=lambda array: f"{array.dtype}{array.strides}",
)
def test_the_host_protocols_agree_with_numpy_on_request(array, names):
    # NumPy 1 has the DLPack from before version 1, which has no flag for read-only data.
    flagged = names != DLPACK or since("numpy", "2.1")
    if not (flagged or array.flags.writeable):
        pytest.skip("NumPy refuses to export it")
    lender = Lender(array, *names)
    assert (listed(lender).kind, lender.calls) == ("object", [])
    found, truth = describe(lender), describe(array)
    for field in ("dtype", "shape", "strides", "order", "nbytes", "device"):
        assert getattr(found, field) == getattr(truth, field)
    assert found.writeable == (truth.writeable if flagged else None)


@pytest.mark.parametrize(
    ("names", "view"), [(("__array_interface__",), np.asarray), (DLPACK, torch.from_dlpack)]
)
def test_what_a_host_protocol_lends_counts_once_its_class_is_registered(names, view):
    lender = Lender(array := np.zeros(100), *names)
    assert (held_together(lender), lender.calls) == (0, [])
    register(type(lender), view)
    assert held_together(lender) == held_together(lender, array) == 800
    (buffer,) = arraylens.memory({"lender": lender, "array": array}).buffers
    assert (buffer.nbytes, set(buffer.holders)) == (800, {"lender", "array"})


@pytest.mark.parametrize(
    ("source", "names"),
    [
        (OnDevice((5,)), (CUDA,)),
        (np.zeros(5), ("__array_interface__",)),
        (np.zeros(5), DLPACK),
        (types.SimpleNamespace(descriptor=describe(np.zeros(5))), ("descriptor",)),
    ],
    ids=["cuda", "interface", "dlpack", "descriptor"],
)
def test_a_protocols_property_runs_only_on_request(source, names):
    lender = Lender(source, *names)
    namespace = {"x": lender, "items": [lender], "keyed": {"k": lender, "a": np.zeros(1)}}
    watcher = Watcher(namespace)
    assert watcher.refresh().added["x"].kind == "object"
    assert not watcher.refresh()
    arraylens.memory(namespace)
    arraylens.explain("x + items", namespace)
    with hooks.protocols_skipped() as skipped:
        arraylens.report(namespace)
    assert (lender.calls, skipped) == ([], {names[0]})
    assert describe(lender).shape == (5,)
    assert sorted(lender.calls) == sorted(names)
    assert arraylens.report(namespace).variables["x"].shape == (5,)


def test_numbas_cuda_property_is_read_once_after_a_cell_but_not_a_subclasss():
    array = Lender(OnDevice((5,)), CUDA)
    type(array).__module__ = "numba.cuda.cudadrv.devicearray"
    own = object.__new__(type("Own", (type(array),), {}))
    assert (listed(own).kind, array.calls) == ("object", [])
    watcher = Watcher({"x": array})
    assert watcher.refresh().added["x"].shape == (5,)
    array.calls.clear()
    watcher.refresh()
    assert array.calls == [CUDA]


def test_a_stored_cuda_interface_is_read_unasked_only_if_it_is_plain_data():
    interface, calls = getattr(OnDevice((np.int64(5),)), CUDA), []
    slotted = type("Slotted", (), {"__slots__": (CUDA,)})()
    assert listed(slotted).kind == "object"
    setattr(slotted, CUDA, interface)
    assert listed(slotted).shape == listed(type("Shared", (), {CUDA: interface})()).shape == (5,)

    class Lazy(dict):
        def __getitem__(self, key):
            calls.append(key)
            return super().__getitem__(key)

    class Pointer:
        def __bool__(self):
            calls.append("bool")
            return False

    setattr(slotted, CUDA, Lazy(interface))
    values = slotted, OnDevice((5,), data=(0, Pointer()))
    assert ([listed(value).kind for value in values], calls) == (["object"] * 2, [])
    assert [describe(value).shape for value in values] == [(5,)] * 2


class Exposed:
    """Offers the CUDA interface of another value, as a device array of numba does its own."""

    def __init__(self, inner):
        self.inner = inner

    __cuda_array_interface__ = property(lambda self: self.inner.__cuda_array_interface__)


register(Exposed, CUDA)


def test_the_cuda_interface_counts_where_the_driver_knows_the_address(monkeypatch):
    whole = Exposed(OnDevice((100,), data=(4096, False)))
    namespace = {"whole": whole, "part": Exposed(OnDevice((10,), (-8,), data=(4196, False)))}
    assert arraylens.memory(namespace).buffers == ()
    monkeypatch.setattr(protocols, "device_at", lambda address: 1)
    watcher = Watcher(namespace)
    watcher.refresh()
    assert watcher.held.nbytes == {"cuda:1": 400}
    whole.inner = OnDevice((100,), data=(8192, False))
    watcher.refresh()
    assert watcher.held.nbytes == {"cuda:1": 476}


@pytest.mark.gpu
def test_the_cuda_interface_of_a_tensor_shares_its_memory():
    x = torch.ones(1024, device="cuda")
    (buffer,) = arraylens.memory({"x": x, "exposed": Exposed(x)}).buffers
    assert (buffer.device, buffer.nbytes, set(buffer.holders)) == ("cuda:0", 4096, {"x", "exposed"})


def test_dlpack_knows_the_newer_floats_and_gives_the_export_back():
    for dtype in (torch.bfloat16, torch.float8_e4m3fn, torch.float8_e5m2):
        tensor = torch.zeros(2, dtype=dtype)
        assert describe(Lender(tensor, *DLPACK)).dtype == arraylens.dtype(dtype)
        assert tensor._use_count() == 1


def test_an_exporter_from_before_dlpack_1():
    class Old:
        def __dlpack__(self):
            return np.zeros(3).__dlpack__()

        def __dlpack_device__(self):
            return 1, 0

    assert (describe(Old()).shape, describe(Old()).writeable) == ((3,), None)


def test_a_refusal_to_export_is_noted():
    found = describe(Lender(np.zeros(2, "U1"), *DLPACK))
    assert (found.kind, facts(found)["__dlpack__"]) == ("object", "raises BufferError")


PLUGINS = """
import sys, arraylens
arraylens.Watcher({"a": [1], "b": iter([]), "c": type("Local", (), {})()}).refresh()
print("importlib.metadata" in sys.modules)
import grids, broken
found = arraylens.Watcher({"grid": grids.Grid(), "broken": broken.Grid()}).refresh().added
print(found["grid"].shape, found["broken"].error)
print({"numpy", "unused"} & set(sys.modules))
"""


def test_an_entry_point_runs_when_its_packages_first_value_turns_up(tmp_path):
    (tmp_path / "lens-1.dist-info").mkdir()
    files = {
        "lens-1.dist-info/METADATA": "Name: lens\nVersion: 1",
        "lens-1.dist-info/entry_points.txt": "[arraylens.libraries]\n"
        "grids = lens:install\nbroken = lens:absent\nunused = unused:install",
        **dict.fromkeys(("grids.py", "broken.py", "unused.py"), "class Grid: pass"),
        "lens.py": "import arraylens, grids\n"
        "def install(): arraylens.register(grids.Grid, lambda _: {'dtype': 'int8', 'shape': (4,)})",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    early, described, imported = output_of(PLUGINS, tmp_path).splitlines()
    assert described.startswith("(4,) InputError: The entry point lens:absent failed")
    assert (early, imported) == ("False", "set()")
