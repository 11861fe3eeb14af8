"""Tokenized batches and key-value caches. Models and their outputs need nothing of their own."""

import collections
import dataclasses
from typing import Any

from arraylens.libraries.adapter import Adapter
from arraylens.libraries.builtins import containers
from arraylens.libraries.introspect import MISSING, class_attribute, instance_dict
from arraylens.model.path import Step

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
