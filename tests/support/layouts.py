"""Hypothesis strategies for strided views."""

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp


@st.composite
def views(draw, reversals=True):
    """A base array, and a view of it that may be transposed, sliced, reversed and broadcast."""
    base = np.zeros(
        draw(hnp.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4)),
        draw(st.sampled_from(["u1", "i2", "f4", "f8"])),
    )
    view = base.transpose(draw(st.permutations(range(base.ndim))))
    steps = st.sampled_from([1, 1, 2, 3, -1, -2] if reversals else [1, 1, 2, 3])
    view = view[
        (*(slice(draw(st.sampled_from([None, 1])), None, draw(steps)) for _ in view.shape), ...)
    ]
    if draw(st.booleans()):
        view = np.broadcast_to(view, (draw(st.integers(1, 3)), *view.shape))
    return base, view
