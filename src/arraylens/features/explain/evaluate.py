"""Walks an expression's syntax tree, from the operands up, and records each operation."""

import ast
import builtins
from collections.abc import Mapping
from typing import Any, NamedTuple

from arraylens.core.errors import InputError
from arraylens.features.explain import accessors, mappings, members, terms
from arraylens.features.explain.calls import Callee, call_for, callee_of
from arraylens.features.explain.indexing import column_call, index_call
from arraylens.features.explain.invoking import invocation_for
from arraylens.features.explain.operations import ATTRIBUTES, FAMILIES, OPERATORS
from arraylens.features.explain.predict import predict
from arraylens.features.explain.terms import term_for
from arraylens.libraries.common.introspect import MISSING
from arraylens.libraries.common.standin import Call, Term, UnpredictableError, WouldRaiseError
from arraylens.shell.paths import look_up

MAX_DEPTH = 100

_SYNTAX = {
    ast.BoolOp: "`and` and `or` depend on the values",
    ast.IfExp: "Which branch is taken depends on the values",
    ast.Compare: "A chained comparison, `in` and `is` are not predicted",
    ast.UnaryOp: "`not` depends on the values",
}


class Applied(NamedTuple):
    """An operation that was reached. It has no result if it raised or was unknown."""

    source: str
    node: ast.AST
    call: Call
    result: Term | None


class Evaluation:
    """One walk. It raises what `predict` does, and `applied` then ends with the culprit.

    Only with `trace` does it run a model's `forward`.
    """

    def __init__(self, source: str, namespace: Mapping[str, object], trace: bool = False) -> None:
        self.source, self.namespace, self.trace = source, namespace, trace
        self.applied: list[Applied] = []
        self._bytes = source.encode()
        self._lines = self._bytes.splitlines(keepends=True)
        self._depth = 0

    def span(self, node: Any) -> tuple[int, int]:
        """Where a node lies in the source's UTF-8 bytes."""
        lines = self._lines
        if len(lines) == 1:
            return node.col_offset, node.end_col_offset
        start, stop = (sum(map(len, lines[: n - 1])) for n in (node.lineno, node.end_lineno))
        return start + node.col_offset, stop + node.end_col_offset

    def text(self, node: ast.AST) -> str:
        """A node's source."""
        start, stop = self.span(node)
        return self._bytes[start:stop].decode()

    def statement(self, node: ast.stmt) -> Term:
        """The value of an expression, or what an assignment leaves in its target."""
        match node:
            case ast.Expr(value) | ast.Assign([ast.Name() | ast.Tuple()], value):
                return self.term(value)
            case ast.Return(ast.expr() as value):
                return self.term(value)
            case ast.Assign([ast.Subscript(base, key)], value):
                return self._assign(node, self.term(value), self.term(base), self.term(key))
            case ast.AugAssign(target, op, value):
                name, _, function = OPERATORS[type(op)]
                left = self.term(target)
                result = self._operator(node, name, function, [left, self.term(value)], left)
                if result.memory == "in place" or not isinstance(target, ast.Subscript):
                    return result
                if not terms.is_array(array := self.term(target.value)):
                    return result
                return self._assign(node, result, array, self.term(target.slice))
        raise InputError("Only an expression or a simple assignment can be explained.")

    def term(self, node: ast.expr) -> Term:
        """The term for an expression."""
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise InputError(f"The expression nests more than {MAX_DEPTH} deep.")
        term = self._evaluate(node)
        self._depth -= 1
        term.source, term.node = self.text(node), node
        return term

    def _evaluate(self, node: ast.expr) -> Term:
        match node:
            case ast.Name(name):
                builtin = name not in self.namespace and name in vars(builtins)
                return term_for(look_up(name, vars(builtins) if builtin else self.namespace), name)
            case ast.Constant(value):
                return term_for(value, "")
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if (
                type(op) in OPERATORS
            ):
                name, function, _ = OPERATORS[type(op)]
                return self._operator(node, name, function, [self.term(left), self.term(right)])
            case ast.UnaryOp(op, operand) if type(op) in OPERATORS:
                name, function, _ = OPERATORS[type(op)]
                return self._operator(node, name, function, [self.term(operand)])
            case ast.Attribute(base, name):
                return self._attribute(node, self.term(base), name)
            case ast.Subscript(base, key):
                return self._subscript(node, base, key)
            case ast.Call():
                return self._call(node)
            case ast.Slice(lower, upper, step):
                ends = (part and terms.constant(self.term(part)) for part in (lower, upper, step))
                return term_for(slice(*ends), "")
            case ast.List(parts) | ast.Tuple(parts):
                items, cls = self._terms(parts), list if isinstance(node, ast.List) else tuple
                known = all(item.value is not MISSING for item in items)
                whole = cls(item.value for item in items) if known else MISSING
                return Term("", cls, whole, items=items)
            case ast.Dict(keys, values):
                return self._dict(keys, values)
        reason = _SYNTAX.get(type(node), "This kind of expression is not predicted")
        raise UnpredictableError(f"{reason}.")

    def _dict(self, keys: list[ast.expr | None], values: list[ast.expr]) -> Term:
        entries: dict[str, Term] = {}
        for key, value in zip(keys, values, strict=True):
            if key is None:
                entries |= mappings.spread(self.term(value))
            else:
                entries[mappings.key_of(self.term(key))] = self.term(value)
        return mappings.mapping(entries)

    def _terms(self, nodes: list[ast.expr]) -> list[Term]:
        found = []
        for node in nodes:
            if not isinstance(node, ast.Starred):
                found.append(self.term(node))
                continue
            spread = self.term(node.value)
            listed = spread.items is not None and issubclass(spread.cls, list | tuple)
            if not (listed or members.is_indexable(spread)):
                raise UnpredictableError(f"{spread.source} is not iterated over.")
            found += terms.items_of(spread)
        return found

    def _apply(self, node: ast.AST, call: Call | Term) -> Term:
        if isinstance(call, Term):
            return call
        applied = Applied(self.text(node), node, call, None)
        self.applied.append(applied)
        if call.family not in ("index", "invoke"):
            terms.sort_arguments(call)
        result: Term = call.function(call) if call.family == "invoke" else predict(call)
        self.applied[-1] = Applied(applied.source, node, call, result)
        result.source = applied.source
        result.step = len(self.applied) - 1
        for position, part in enumerate(result.items or ()):
            part.source, part.step = f"{applied.source}[{position}]", result.step
        return result

    def _operator(
        self, node: ast.AST, name: str, function: Any, given: list[Term], target: Term | None = None
    ) -> Term:
        arrays = list(filter(terms.is_array, given))
        # A NumPy scalar beside `pl.col('a')` is only a part of that constant.
        builds = any(term.built and term not in arrays for term in given)
        if not arrays or (builds and all(term.is_known for term in arrays)):
            if all(term.value is not MISSING for term in given) or name in ("power", "left_shift"):
                if target is not None and target.cls is list:
                    raise UnpredictableError(f"{target.source} is a list, and not an array.")
                return terms.computed(name, function, given)
            if not all(map(terms.is_number, given)):
                raise UnpredictableError("It depends on values that are not read.")
        if given[0].cls in (str, bytes) or (name == "multiply" and given[-1].cls in (str, bytes)):
            raise UnpredictableError("Python's own operators on text are not predicted.")
        call = Call(name, FAMILIES[name], function, given, is_operator=True, target=target)
        return self._apply(node, call)

    def _attribute(self, node: ast.expr, base: Term, name: str) -> Term:
        if name in ATTRIBUTES and terms.is_array(base) and members.defines(base, name):
            call = Call(name, FAMILIES[name], lambda array: getattr(array, name), [base])
            return self._apply(node, call)
        if accessors.is_accessor(base):
            return self._apply(node, accessors.follow(base, name, None, {}))
        if accessors.offers(base, name):
            return accessors.start(base, name, None, {})
        if members.is_predicted_column(base, name):
            return self._apply(node, index_call(base, term_for(name, repr(name))))
        return members.attribute(base, name)

    def _subscript(self, node: ast.expr, base_node: ast.expr, key_node: ast.expr) -> Term:
        accessor = None
        if isinstance(base_node, ast.Attribute) and base_node.attr in ("iloc", "loc"):
            accessor, base_node = base_node.attr, base_node.value
        base, key = self.term(base_node), self.term(key_node)
        if accessor is None and accessors.is_accessor(base):
            return self._apply(node, accessors.follow(base, None, [key], {}))
        if accessor is None and (member := members.item(base, key)):
            return member
        if not terms.is_array(base) or (accessor and not members.defines(base, accessor)):
            raise UnpredictableError(f"Indexing {base.source} would run its own code.")
        return self._apply(node, index_call(base, key, accessor=accessor))

    def _assign(self, node: ast.stmt, value: Term, base: Term, key: Term) -> Term:
        if terms.is_array(base) and base.descriptor.kind == "frame" and key.cls is str:
            return self._apply(node, column_call(base, key, value))
        if not terms.is_array(base) or base.descriptor.kind != "array":
            raise UnpredictableError(f"Assigning into {base.source} is not predicted.")
        return self._apply(node, index_call(base, key, value))

    def _call(self, node: ast.Call) -> Term:
        callee = self._callee(node.func)
        arguments = self._terms(node.args)
        keywords: dict[str, Term] = {}
        for keyword in node.keywords:
            term = self.term(keyword.value)
            more = {keyword.arg: term} if keyword.arg else mappings.spread(term)
            for name in more.keys() & keywords.keys():
                raise WouldRaiseError("TypeError", f"got multiple values for keyword {name!r}")
            keywords |= more
        if callee.term.value is dict and not callee.method and len(arguments) < 2:
            return mappings.mapping((mappings.spread(*arguments) if arguments else {}) | keywords)
        found = call_for(callee, arguments, keywords)
        if found is None:
            found = invocation_for(callee, arguments, keywords, self.trace)
        return self._apply(node, found)

    def _callee(self, node: ast.expr) -> Callee:
        if not isinstance(node, ast.Attribute):
            return Callee(self.text(node), self.term(node))
        base = self.term(node.value)
        return callee_of(self.text(node), base, node.attr)
