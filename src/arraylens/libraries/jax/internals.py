"""Every private name of JAX's that is used here."""

from typing import Any

from arraylens.libraries.common.introspect import instance_dict

ARRAY_CLASS = "jax._src.array:ArrayImpl"
KEY_DTYPE_CLASS = "jax._src.dtypes:ExtendedDType"
KEY_ARRAY_CLASSES = ("jax._src.prng:PRNGKeyArray", "jax._src.random.prng:PRNGKeyArray")


def local_shards(array: Any) -> Any:
    """The single-device arrays that this process holds. The public way caches views."""
    return array._arrays


def key_bits(keys: object) -> Any:
    """The array of integers under an array of random keys."""
    return instance_dict(keys)["_base_array"]


def has_started() -> bool:
    """Whether JAX has started its devices."""
    from jax._src import xla_bridge

    return bool(xla_bridge.backends_are_initialized())
