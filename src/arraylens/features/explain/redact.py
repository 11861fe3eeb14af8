"""Takes variables' contents out of an explanation that may be saved."""

import functools
from collections.abc import Callable, Mapping

from msgspec.structs import replace

from arraylens.core.descriptor import Descriptor
from arraylens.core.operation import Argument, Raised
from arraylens.features.describe.redact import Rules, fields, map_record
from arraylens.features.describe.secrets import Secrets, reaches_only_numbers
from arraylens.features.explain.records import Explanation


def explanation(explanation: Explanation, namespace: Mapping[str, object]) -> Explanation:
    """An explanation that quotes no string variable, and no key or label that is data."""
    has_columns = explanation.result and explanation.result.columns  # as from pd.crosstab(a, b)
    if not has_columns and reaches_only_numbers(explanation.source, namespace):
        return explanation
    secrets = Secrets(explanation.source)
    secrets.add_operands(namespace)
    # to_onnx() needs these.
    equations = {
        a.literal for s in explanation.steps if s.operation == "einsum" for a in s.arguments
    }

    def described(value: Descriptor) -> Descriptor:
        # Its columns stay as `describe` gives them. They are withheld when it is printed.
        value = fields(secrets.names.with_origin(value, explanation.source))
        return replace(value, facts=map_record(value.facts, {str: secrets.replace}))

    def literal(text: str) -> str | None:
        return text if text in equations or not secrets.is_in(text) else None

    rules: Rules = {str: secrets.replace, Raised: secrets.raised, Descriptor: described}
    return map_record(
        explanation, {**rules, Argument: functools.partial(_argument, literal, rules)}
    )


def _argument(literal: Callable[[str], str | None], rules: Rules, given: Argument) -> Argument:
    return replace(
        map_record(replace(given, items=()), rules),
        literal=given.literal and literal(given.literal),
        items=tuple(_argument(literal, rules, item) for item in given.items),
    )


def mistake(message: str, source: str, namespace: Mapping[str, object]) -> str:
    """The message about an expression that cannot be read, without any variable's contents."""
    secrets = Secrets(source)
    secrets.add_operands(namespace)
    return secrets.replace(message)
