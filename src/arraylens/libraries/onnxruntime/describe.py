"""Inference sessions, with their inputs and outputs."""

import onnxruntime

from arraylens.libraries.adapter import Adapter
from arraylens.libraries.introspect import type_name
from arraylens.libraries.onnxruntime.sessions import signature_of
from arraylens.model.descriptor import Descriptor


def _describe(session: object, thorough: bool) -> Descriptor:
    facts = signature_of(session).facts() if thorough else ()
    return Descriptor("model", type_name(session), "onnxruntime", facts=facts)


ADAPTERS: dict[type | str, Adapter] = {
    onnxruntime.InferenceSession: Adapter("onnxruntime", _describe, id)
}
