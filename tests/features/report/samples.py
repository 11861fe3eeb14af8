"""Namespaces that several tests report on."""

import numpy as np
import pandas as pd
import torch

AWKWARD = (
    *("</script>", "=1+1", "a|b", "größe", "<!--<script>", "<img src=x onerror=alert(1)>"),
    *("`tick`", "**bold**", "@someone", "a\\|b", "+1", "-x", 'say "a", b', "$x$ &amp;", "{0}"),
)


def model():
    inner = torch.nn.Sequential(torch.nn.Linear(3, 2))
    return torch.nn.Sequential(torch.nn.Linear(4, 3), torch.nn.BatchNorm1d(3), inner)


def frame(rows=5):
    return pd.DataFrame({"id": np.arange(rows), "score": np.ones(rows, "f4"), "tag": ["a"] * rows})


def ordinary():
    base = np.arange(2**18, dtype="f8")
    return {
        "np": np,
        "base": base,
        "tiny": base[:2],
        "turned": torch.zeros(2, 3, 4).permute(2, 1, 0),
        "vast": np.broadcast_to(np.int8(0), (2**53 + 1,)),
        "records": np.zeros(3, [("a", ">i4"), ("b", "f4", 2)]),
        "df": frame(),
        "model": model(),
        "batch": {"image": np.zeros((2, 3), "f4"), "count": 2},
        "rate": 0.25,
        "title": "first run",
    }


def awkward():
    """Each awkward name as a variable, as a column, and as a key."""
    return {
        **{name: np.zeros(2) for name in AWKWARD},
        "df": pd.DataFrame({name: [1] for name in AWKWARD}),
        "keyed": {name: np.zeros(2) for name in AWKWARD},
    }
