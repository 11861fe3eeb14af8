"""Follows a path such as `model.fc.weight` through a namespace, running no user code."""

import ast
from collections.abc import Mapping
from typing import cast

from arraylens.core.errors import InputError, did_you_mean
from arraylens.core.path import Step
from arraylens.core.quiet import ignoring_warnings
from arraylens.core.text import clip
from arraylens.libraries.common.introspect import is_a, stored_attributes, type_name
from arraylens.libraries.registry import adapter_for

MAX_SOURCE = 2000
"""The characters in a path or an expression."""

_SEARCHED = 10_000
_NOT_STORED = "This is an expression, and not a stored value. Assign it to a name first."


class NotAPathError(InputError):
    """The source is valid Python, but more than the name of a stored value."""


def parse(source: str) -> ast.Module:
    """The syntax tree of a short piece of the user's Python."""
    if len(source) > MAX_SOURCE:
        raise InputError(f"The expression is longer than {MAX_SOURCE:,} characters.")
    try:
        with ignoring_warnings():
            return ast.parse(source.strip())
    except (SyntaxError, ValueError) as error:
        reason = error.msg if isinstance(error, SyntaxError) else error
        raise InputError(f"{clip(source.strip())!r} is not valid Python: {reason}.") from None
    except (RecursionError, MemoryError):
        raise InputError("The expression nests too deeply.") from None


def resolve(source: str, namespace: Mapping[str, object]) -> object:
    """The value at a path. Raises InputError if there is none."""
    match parse(source).body:
        case [ast.Expr(node)]:
            return resolve_node(node, namespace)
    raise NotAPathError(f"{clip(source)!r} does not name a value.")


def resolve_node(node: ast.expr, namespace: Mapping[str, object]) -> object:
    """The value at a path that is already parsed."""
    steps = []
    while not isinstance(node, ast.Name):
        node, step = _last_step(node)
        steps.append(step)
    value, path = look_up(node.id, namespace), node.id
    for step in reversed(steps):
        if isinstance(step, Step):
            value, path = follow(value, step, path), step.code(path)
        else:
            value, path = _under_key(value, step, namespace), f"{path}[{ast.unparse(step)}]"
    return value


def _under_key(mapping: object, key: ast.expr, namespace: Mapping[str, object]) -> object:
    """The item whose key is the value at a path, as in `opt.state[model.fc.weight]`."""
    if is_a(mapping, dict):
        wanted = resolve_node(key, namespace)
        for found, item in list(dict.items(cast(dict[object, object], mapping))):
            if found is wanted:  # since hashing or comparing it could run the user's code
                return item
    raise NotAPathError(_NOT_STORED)


def look_up(name: str, namespace: Mapping[str, object]) -> object:
    """A variable's value. The error for an unknown name offers the nearest one."""
    if name not in namespace:
        names = (key for key in list(namespace) if type(key) is str and not key.startswith("_"))
        raise InputError(f"No variable is named {name!r}.{did_you_mean(name, names)}")
    return namespace[name]


def follow(value: object, step: Step, path: str) -> object:
    """The member that one step leads to from `value`, which `path` names."""
    tree = adapter_for(type(value)).tree
    try:
        if tree and tree.child:
            return tree.child(value, step)
        for found, child in children(value, 0, _SEARCHED):
            if found[:2] == step[:2]:
                return child
    except LookupError:
        pass
    if step.kind == "attribute" and step.key in (stored := stored_attributes(value)):
        return stored[str(step.key)]
    from arraylens.shell.privacy.names import Names, is_withheld  # attaching must stay quick

    named = Names().children(value, children(value, 0, 1000))
    labels = (found.label for found, _ in named if not is_withheld(found))
    raise NotAPathError(
        f"{path} ({type_name(value)}) stores no {step.key!r}.{did_you_mean(step.label, labels)}"
    )


def count_children(value: object) -> int:
    """The number of members that a value opens to."""
    tree = adapter_for(type(value)).tree
    return tree.count(value) if tree else 0


def children(value: object, start: int, stop: int) -> list[tuple[Step, object]]:
    """One page of a value's members, each with the step that leads to it."""
    tree = adapter_for(type(value)).tree
    return list(tree.children(value, start, stop)) if tree else []


def _last_step(node: ast.expr) -> tuple[ast.expr, Step | ast.expr]:
    """Undo `Step.code`. A key that is no literal is given as it stands."""
    match node:
        case ast.Attribute(base, name):
            return base, Step("attribute", name)
        case ast.Call(ast.Name("getattr"), [base, ast.Constant(str(name))], []):
            return base, Step("attribute", name)
        case ast.Subscript(
            ast.List([ast.Starred(ast.Call(ast.Attribute(base, "values"), [], []))]),
            ast.Constant(int(position)),
        ):
            return base, Step("nth", position)
        case ast.Subscript(
            ast.Attribute(base, "iloc"),
            ast.Tuple([ast.Slice(None, None, None), ast.Constant(int(position))]),
        ):
            return base, Step("column", position)
        case ast.Subscript(base, key):
            try:
                literal = ast.literal_eval(key)
                hash(literal)
            except (ValueError, TypeError):
                return base, key
            return base, Step("item", literal)
    raise NotAPathError(_NOT_STORED)
