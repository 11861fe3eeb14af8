import numpy as np
import pandas as pd
import pytest
import torch
from matplotlib.figure import Figure
from torch import nn

from arraylens import describe

N = 2**20


def codes(value):
    return [finding.code for finding in describe(value).findings]


@pytest.mark.parametrize(
    ("make", "code"),
    [
        (lambda: np.zeros(N)[:2], "holds-large-buffer"),
        (lambda: torch.zeros(N)[:2], "holds-large-buffer"),
        (lambda: pd.Series(np.zeros(N)).iloc[:2], "holds-large-buffer"),
        (lambda: pd.Series(np.zeros(N), index=np.arange(N) * 1.0).iloc[:2], "holds-large-buffer"),
        (lambda: pd.Series(["word"] * N, dtype="string[pyarrow]").iloc[:2], "holds-large-buffer"),
        (
            lambda: (
                pd.DataFrame({"a": np.zeros(N), "b": "word"})
                .convert_dtypes(dtype_backend="pyarrow")
                .head()
            ),
            "holds-large-buffer",
        ),
        (lambda: pd.Index(np.zeros(N))[:2], "holds-large-buffer"),
        (lambda: torch.zeros(3).expand(4, 3), "overlapping-elements"),
        (lambda: torch.arange(8).unfold(0, 3, 1), "overlapping-elements"),
        (lambda: np.arange(3, dtype=">f4"), "foreign-byte-order"),
    ],
)
def test_each_fix_ends_its_finding_and_keeps_the_values(make, code):
    value = make()
    (finding,) = describe(value, name="data").findings
    namespace = {"data": value}
    exec(finding.fix, namespace)
    assert (finding.code, codes(namespace["data"])) == (code, [])
    assert np.array_equal(namespace["data"], value)


def test_a_log_of_losses_that_keeps_their_graphs():
    weight = torch.ones(3, requires_grad=True)
    namespace = {"losses": [(weight * step).sum() for step in range(12)]}
    (finding,) = describe(namespace["losses"], name="losses").findings
    exec(finding.fix, namespace)
    assert (finding.code, codes(namespace["losses"])) == ("keeps-graphs", [])
    assert namespace["losses"] == [3 * step for step in range(12)]


def test_findings_without_a_single_fix():
    assert codes(np.array([1, "a"], object)) == ["object-dtype"]
    assert codes(nn.Sequential(nn.Linear(1, 1), nn.Linear(1, 1).half())) == ["mixed-dtypes"]
    assert codes(nn.Sequential(nn.Linear(1, 1), nn.Linear(1, 1, device="meta"))) == [
        "mixed-devices"
    ]


@pytest.mark.parametrize(
    "value",
    [
        np.zeros((100, 100)).T[::2],
        np.broadcast_to(np.zeros(3), (4, 3)),
        torch.zeros(2, 3, 4, 5).to(memory_format=torch.channels_last),
        nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2)),
        pd.DataFrame({"a": [1], "b": ["x"]}),
        pd.Series(np.zeros(N, bool), index=np.arange(N).astype(str)),
        [1, "a", None],
        Figure().subplots(2, 2),
        [torch.ones((), requires_grad=True) for _ in range(12)],
        [torch.ones((), requires_grad=True) * term for term in range(3)],
        [torch.ones(2, requires_grad=True) * layer for layer in range(12)],
    ],
    ids=type,
)
def test_an_ordinary_value_has_none(value):
    assert codes(value) == []
