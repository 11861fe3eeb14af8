"""Asks the real kernels what fake tensors do not: whether they take these dtypes and devices.

Each operator is applied to real tensors of one element. Only those known to check their shapes
are, since a kernel that trusts its caller could read past so small a tensor. A GPU is given
only what cannot assert there, which would end its context. The CPU answers for the rest.
"""

import re
from typing import Any

import torch

from arraylens.libraries.common.standin import UnpredictableError
from arraylens.libraries.torch.devices import for_stand_in
from arraylens.libraries.torch.internals import no_autocast, schema_of
from arraylens.libraries.torch.tensors import for_real

_DEVICE_SAFE = frozenset(
    """_adaptive_avg_pool2d _adaptive_avg_pool3d _batch_norm_no_update _batch_norm_with_update
    _log_softmax _native_batch_norm_legit _native_batch_norm_legit_no_training _prelu_kernel
    _safe_softmax _scaled_dot_product_flash_attention_for_cpu _softmax adaptive_max_pool2d addbmm
    addmm addmv amax amin argmax argmin avg_pool2d avg_pool3d baddbmm
    binary_cross_entropy_with_logits bmm cat convolution copy cudnn_batch_norm cumsum dot elu fill
    gelu hardsigmoid hardswish hardtanh huber_loss leaky_relu linalg_vector_norm log_sigmoid_forward
    masked_fill max max_pool2d_with_indices max_pool3d_with_indices mean min mm mse_loss mv
    native_batch_norm native_group_norm native_layer_norm prod reflection_pad1d reflection_pad2d
    replication_pad1d replication_pad2d silu smooth_l1_loss softplus sort stack std sum topk
    upsample_bicubic2d upsample_bilinear2d upsample_linear1d upsample_nearest1d upsample_nearest2d
    upsample_nearest3d upsample_trilinear3d var where
    """.split()  # noqa: SIM905
)
"""The operators, beside pointwise ones, that neither index by an element nor assert on one."""

_CHECKED = _DEVICE_SAFE | frozenset(
    """binary_cross_entropy embedding gather grid_sampler_2d index index_add index_put index_select
    nll_loss2d_forward nll_loss_forward scatter scatter_add
    """.split()  # noqa: SIM905
)
_SHRUNK = {
    **dict.fromkeys(("padding", "output_padding"), 0),
    **dict.fromkeys(("groups", "group", "kernel_size", "normalized_shape", "output_size"), 1),
    **dict.fromkeys(("N", "C", "HxW", "k"), 1),
}
"""What each argument that says a length becomes, by its name in the operator's schema."""

_REFUSAL = re.compile(
    r"type|device|implemented for|\bcast\b|bool|float|double|\blong\b|\bhalf\b", re.IGNORECASE
)


def name_of(operator: Any) -> str:
    """An operator's name, which is the same for its in-place form."""
    return str(operator.overloadpacket.__name__).removesuffix("_")


def check(operator: Any, arguments: Any, keywords: Any, tensors: list[torch.Tensor]) -> Any:
    """The dtype of the real operator's first result, for those of its fake `tensors`.

    It is None if that cannot be told. If it refused their dtypes or devices, this raises that.
    """
    name = name_of(operator)
    is_pointwise = torch.Tag.pointwise in operator.tags
    if name not in _CHECKED and not is_pointwise:
        floats = {str(t.dtype).removeprefix("torch.") for t in tensors if t.is_floating_point()}
        if len(floats) > 1:
            mixture = " with ".join(sorted(floats))
            raise UnpredictableError(f"Only the real {name} can show whether it takes {mixture}.")
        return None
    # An empty axis has no element 0, and does not match the lengths that are shrunk to 1.
    is_safe = (is_pointwise or name in _DEVICE_SAFE) and not any(0 in t.shape for t in tensors)
    devices = {str(tensor.device) for tensor in tensors}
    places = {d: for_stand_in(d) if is_safe or d == "meta" else "cpu" for d in devices}
    if any(place != device for device, place in places.items()):
        _check_devices(name, tensors)
    given = dict(zip((a.name for a in schema_of(operator).arguments), arguments, strict=False))

    def small(value: Any, length: int | None) -> Any:
        if isinstance(value, list | tuple):
            return [small(part, length) for part in value]
        if isinstance(value, torch.Tensor):
            shape = [min(n, 1) for n in value.shape]
            fill = int(value.dtype.is_floating_point)
            return torch.full(shape, fill, dtype=value.dtype, device=places[str(value.device)])
        return length if length is not None and type(value) is int else value

    try:
        with for_real(), no_autocast():
            result = operator(
                *[small(value, _SHRUNK.get(key)) for key, value in given.items()],
                **{key: small(value, _SHRUNK.get(key)) for key, value in keywords.items()},
            )
    except Exception as error:
        if is_refusal(error):
            raise
        return None
    return getattr(result[0] if isinstance(result, list | tuple) else result, "dtype", None)


def is_refusal(error: Exception) -> bool:
    """Whether an error is over a dtype or a device. Any other may come from the shrinking."""
    return bool(_REFUSAL.search(str(error)))


def check_lstm(operator: Any, arguments: Any) -> None:
    """Raise what oneDNN does if this CPU lacks the instructions for an LSTM of this dtype."""
    x, hidden, gates = (1, 1, 1), (1, 1), (4,)
    shapes = (x, (*gates, 1), (*gates, 1), gates, gates, hidden, hidden)
    with for_real(), no_autocast():
        pairs = zip(shapes, arguments, strict=False)
        tensors = [torch.zeros(shape, dtype=given.dtype, device="cpu") for shape, given in pairs]
        options = {"reverse": False, "batch_sizes": [], "hidden_size": 1, "num_layers": 1}
        flags = {"has_biases": True, "bidirectional": False, "batch_first": False}
        operator(*tensors, mode=arguments[9], train=arguments[15], **options, **flags)


def _check_devices(name: str, tensors: list[torch.Tensor]) -> None:
    """Refuse a mixture of devices, which stand-ins that all lie on the CPU cannot show."""
    devices = dict.fromkeys(str(t.device) for t in tensors if t.ndim or t.device.type != "cpu")
    if len(devices) > 1 and name not in ("copy", "index", "index_put"):
        found = f"found at least two devices, {' and '.join(devices)}!"
        raise RuntimeError(f"Expected all tensors to be on the same device, but {found}")
