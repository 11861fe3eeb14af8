"""Runs an expression for real, and holds its explanation to what happened."""

import ast
import collections
import re
import warnings

import numpy as np

from arraylens import describe, explain
from arraylens.libraries.registry import adapter_for


def really(source, namespace):
    """The value of an expression, or what a statement leaves in its target."""
    statement = ast.parse(source).body[0]
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        if isinstance(statement, ast.Expr):
            return eval(source, namespace)
        exec(source, namespace)
    target = statement.target if isinstance(statement, ast.AugAssign) else statement.targets[0]
    return eval(ast.unparse(target), namespace) if isinstance(target, ast.Name) else ...


def error_of(source, namespace):
    """What really running it raises, if anything."""
    try:
        really(source, dict(namespace))
    except Exception as error:
        return error
    return None


def addresses(value):
    allocations = adapter_for(type(value)).allocations
    return {allocation.address for allocation in allocations(value)} if allocations else set()


def disagreement(found, namespace):
    """How an explanation differs from the real outcome; None if it does not."""
    before = list(namespace.values())
    try:
        value = really(found.source, dict(namespace))
    except Exception as error:
        if found.error:
            name = type(error).__name__
            out_of_range = found.assumes and name == "IndexError"
            return (
                None
                if found.error.type == name or out_of_range
                else f"{name}, not {found.error.type}"
            )
        return None if found.assumes else f"raises {error!r}"
    if found.error:
        return f"does not raise {found.error}"
    if value is ...:
        return None
    said, real = found.result, describe(value)
    if said.kind == "sequence":
        return None if said.length == len(value) else "length"
    fields = ["kind", "library", "dtype", "ndim", "requires_grad", "columns"]
    fields += [
        name for name in ("device", "nbytes", "writeable") if getattr(said, name) is not None
    ]
    for name in fields:
        if getattr(said, name) != getattr(real, name):
            return f"{name} is {getattr(real, name)}, not {getattr(said, name)}"
    if any(n is not None and n != m for n, m in zip(said.shape, real.shape, strict=True)):
        return f"shape is {real.shape}, not {said.shape}"
    if not real.size:
        return None
    if said.strides is not None:
        axes = zip(real.shape, real.strides, said.strides, strict=True)
        if any(length > 1 and ours != theirs for length, theirs, ours in axes):
            return f"strides are {real.strides}, not {said.strides}"
    if None not in (said.offset, real.offset) and said.offset != real.offset:
        return f"offset is {real.offset}, not {said.offset}"
    if found.steps and real.kind == "array" and found.steps[-1].result == said:
        last = found.steps[-1]
        stored = all(argument.step is None for argument in last.arguments)
        shares = any(addresses(value) & addresses(other) for other in before)
        if stored and last.copies is not None and last.copies == shares:
            return f"it is not {last.memory}"
    return None


class Tally:
    """Checks many expressions, and fails once with the first few that are wrong."""

    def __init__(self):
        self.counts, self.wrong, self.unknown = collections.Counter(), [], collections.Counter()

    def check(self, source, namespace, run_in=None):
        found = explain(source, namespace)
        self.counts["unknown" if found.unknown else "error" if found.error else "result"] += 1
        if found.unknown:
            self.unknown[found.unknown] += 1
            return
        operands = {name: describe(namespace[name]) for name in "xyz" if name in namespace}
        problem = disagreement(found, run_in or namespace)
        # A device that is not asked may raise another class of error than the CPU does.
        from_cpu = any("has the kernels that the CPU has" in text for text in found.assumes)
        is_class = from_cpu and re.fullmatch(r"\w+Error, not \w+Error", problem or "")
        if problem and not is_class:
            layouts = {
                name: (str(d.dtype), d.shape, d.strides, d.library) for name, d in operands.items()
            }
            self.wrong.append(f"{source}: {problem}; {layouts}")

    def settle(self, answered=0.98):
        assert not self.wrong, "\n".join(self.wrong[:40])
        total = self.counts.total()
        assert 1 - self.counts["unknown"] / total >= answered, self.unknown.most_common(5)
        assert self.counts["result"] > total / 10
