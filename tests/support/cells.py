"""An endless run of cells that create, change and delete values."""

SETUP = "import numpy as np"

_EDITS = [
    "{v} = np.zeros(({n}, 3), 'f4')",
    "{v} = np.arange({n})[::-1]",
    "{v} = [0.5] * {n}",
    "{v} = {{'k{n}': np.ones({n})}}",
    "{v} = 'text {n}'",
    "{v} = type('Class{n}', (), {{}})()",
    "{v} = globals().get('{w}')",
    "if type(globals().get('{v}')) is list: {v}.append({n})",
    "_ = globals().pop('{v}', None)",
]


def churn(rng):
    while True:
        v, w = (f"v{rng.randrange(20)}" for _ in range(2))
        yield rng.choice(_EDITS).format(v=v, w=w, n=rng.randrange(1, 30))
