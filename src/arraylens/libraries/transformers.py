"""Hugging Face transformers: its batches and caches. Its models are torch's like any other."""

import collections
import dataclasses
from typing import Any

from arraylens.core.path import Step
from arraylens.libraries.builtins import containers
from arraylens.libraries.common.adapter import Adapter
from arraylens.libraries.common.introspect import MISSING, class_attribute, instance_dict
from arraylens.libraries.common.sandbox.allowlist import AllowList
from arraylens.libraries.library import Library

_MAPPING = containers.ADAPTERS[collections.UserDict]
_TREE: Any = _MAPPING.tree


def _batch_child(batch: object, step: Step) -> object:
    """A batch's `__getattr__` gives its items, so `batch.input_ids` is `batch['input_ids']`."""
    name = str(step.key)
    own = name in instance_dict(batch) or class_attribute(type(batch), name) is not MISSING
    return _TREE.child(batch, Step("item", name) if step.kind == "attribute" and not own else step)


_BATCH = dataclasses.replace(_MAPPING, tree=dataclasses.replace(_TREE, child=_batch_child))
_CACHE = containers.record_from("transformers")

ADAPTERS: dict[type | str, Adapter] = {
    "transformers.tokenization_utils_base:BatchEncoding": _BATCH,
    "transformers.feature_extraction_utils:BatchFeature": _BATCH,
    "transformers.cache_utils:Cache": _CACHE,
    "transformers.cache_utils:CacheLayerMixin": _CACHE,
}


ALLOWED: AllowList = AllowList(
    # These look for installed packages, which reads files.
    pure={"transformers.utils.import_utils": "is_*_available is_*_greater_or_equal is_*_less_*"},
    lazy_packages=("transformers",),
)


LIBRARY = Library(adapters=ADAPTERS, allow_list=ALLOWED)
