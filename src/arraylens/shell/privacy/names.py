"""The one rule that tells a name from data, for the keys and labels in saved output.

A key or label is a name if it does not look like a value, and code chose it:

- a mapping's key that the user's source uses as one, or that is a state dict's or a library's;
- an attribute, a field or a column, unless the frame's labels were made from cells.

Any other is data, unless the request itself spells it. Data goes by position, in code that runs.
"""

import collections
import functools
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from arraylens.core.descriptor import PIVOTED, Column, Descriptor
from arraylens.core.dtype import DType
from arraylens.core.path import Step
from arraylens.libraries.common.introspect import (
    MISSING,
    class_attribute,
    instance_dict,
    is_a,
    package_of,
)
from arraylens.libraries.registry import adapter_for, library
from arraylens.shell.privacy.source import Reshape, Source, keys_in

MAX_KEYS = 5000
"""No explanation or conversion reads further into a mapping, and so none can quote a later key."""

_VALUE = re.compile(
    r"""^(?=\D*\d)[\W\d_]+$ | ^-?\d[\d.]*e[-+]\d+$   # a number, a date, a phone number
    | \w@[^\W\d] | \w@[\w-]+\.[^\W\d]                # an email address
    | :// | ^[/~][\w/] | ^\w:\\                      # a URL or a path
    | \d{5} | \d[-/:]\d+[-/:]\d | (\d+\.){3}\d+$     # an id, a date or an address within text
    | (\d+[a-zA-Z]+){4}                              # a hash or a token
    """,
    re.VERBOSE,
)
_PARAMETER = re.compile(
    r"(?:^|[./])(?:\w*(?:weight|bias)\w*|kernel|scale|embedding|running_\w+|num_batches_tracked)$"
)
_FLAX_LEAVES = frozenset(("kernel", "bias", "scale", "embedding"))
_LIBRARY_KEYS = frozenset(
    """weight bias kernel scale embedding running_mean running_var num_batches_tracked batch_stats
    state state_dict param_groups params step exp_avg exp_avg_sq max_exp_avg_sq momentum_buffer
    square_avg grad_avg acc_delta exp_inf input_ids attention_mask token_type_ids position_ids
    special_tokens_mask offset_mapping decoder_input_ids decoder_attention_mask pixel_values
    pixel_mask input_values input_features label labels loss logits last_hidden_state pooler_output
    hidden_states attentions past_key_values boxes scores masks fit_time score_time test_score
    train_score""".split()  # noqa: SIM905
)
"""The keys of the plain dicts that libraries give, or that a record becomes when it is copied."""

_CLASS = re.compile(r"<\w+>")
_POSITION = re.compile(r"#\d+")
_QUESTIONS = ("is", "has")
_SAMPLE = 100
_LABELS = {
    "pandas": "{0}.columns[%d]",
    "polars": "{0}.columns[%d]",
    "pyarrow": "{0}.column_names[%d]",
    "xarray": "[*{0}.variables][%d]",
    "numpy": "{0}.dtype.names[%d]",
}
"""By library, the code for a column's label."""

Children = Iterable[tuple[Step, object]]


class Withheld(NamedTuple):
    """The replacement for a key that is data: a step by position, and the key's code."""

    step: Step
    key: str


def looks_like_value(text: str) -> bool:
    """Whether text is a number, a date, an address or an id, which nobody would call a name."""
    return bool(_VALUE.search(text))


def position_label(position: int) -> str:
    """The label of a member whose key is withheld."""
    return f"#{position}"


def is_withheld(step: Step) -> bool:
    """Whether a step goes by position because its key is data."""
    return bool(step.title and _POSITION.fullmatch(step.title))


class Names:
    """Applies the rule for one request, whose own code is `asked`. It must not be kept.

    With `values`, the user has asked for contents, and nothing is withheld.
    """

    def __init__(self, *asked: str, values: bool = False) -> None:
        self.values = values
        self._asked = frozenset(key for code in asked for key in keys_in(code))
        self._withheld: dict[int, tuple[object, dict[Step, Withheld]]] = {}
        self._state_dicts: dict[int, tuple[object, bool]] = {}

    def children(self, container: object, children: Children) -> Children:
        """A container's first children, with a step by position for each key that is data."""
        if self.values or is_a(container, (list, tuple, collections.deque)):
            return children
        if self._is_table(container):
            return [(self.step(container, step), child) for step, child in children]
        return (
            (stand_in.step if (stand_in := self._member(container, step, at)) else step, child)
            for at, (step, child) in enumerate(children)
        )

    def step(self, container: object, step: Step) -> Step:
        """The step to one member, by position if its key is data."""
        stand_in = self.withheld(container).get(step)
        return stand_in.step if stand_in else step

    def withheld(self, container: object, about: Descriptor | None = None) -> dict[Step, Withheld]:
        """The replacement for each of a value's steps whose key is data.

        `about` is the value's descriptor, if the caller has it.
        """
        tree = adapter_for(type(container)).tree
        if self.values or not tree or is_a(container, (list, tuple, collections.deque)):
            return {}
        if id(container) not in self._withheld:
            if self._is_table(container):
                stand_ins = self._table(container, about)
            else:
                page = enumerate(tree.children(container, 0, MAX_KEYS))
                pairs = ((step, self._member(container, step, at)) for at, (step, _) in page)
                stand_ins = {step: stand_in for step, stand_in in pairs if stand_in}
            self._withheld[id(container)] = container, stand_ins
        return self._withheld[id(container)][1]

    def data_columns(self, frame: Descriptor, columns: Sequence[Column]) -> set[int]:
        """The positions of the columns whose labels are data."""
        if self.values:
            return set()
        valued = {
            at
            for at, one in enumerate(columns)
            if one.name != str(at) and looks_like_value(one.name)
        }
        # A pivot's columns have one dtype, so where most labels are values, the others are too.
        counts = collections.Counter(str(columns[at].dtype) for at in valued)
        totals = collections.Counter(str(one.dtype) for one in columns if counts)
        pivoted = {
            dtype for dtype, count in counts.items() if count > 1 and 2 * count > totals[dtype]
        }
        doubtful = _dummies(columns) | {
            at
            for at, one in enumerate(columns)
            if PIVOTED in frame.facts
            or one.name in self._cells
            or (pivoted and str(one.dtype) in pivoted)
        }
        unwritten = {at for at in doubtful - valued if not self._source.has_key(columns[at].name)}
        asked = set(map(str, self._asked))
        return {at for at in valued | unwritten if columns[at].name not in (*asked, str(at))}

    def with_origin(self, frame: Descriptor, code: str) -> Descriptor:
        """The descriptor of an expression's value, marked if that is a frame made by a pivot."""
        pivots = frame.columns and PIVOTED not in frame.facts and "" in self._source.reshaped(code)
        return replace(frame, facts=(*frame.facts, PIVOTED)) if pivots else frame

    def is_state_dict(self, mapping: object) -> bool:
        """Whether a mapping's keys are the names of a model's parts."""
        if id(mapping) not in self._state_dicts:
            self._state_dicts[id(mapping)] = mapping, _is_state_dict(mapping)
        return self._state_dicts[id(mapping)][1]

    def _member(self, container: object, step: Step, at: int) -> Withheld | None:
        title = position_label(at)
        if step.kind == "attribute":
            key = f"[*vars({{0}})][{at}]"
            is_data = looks_like_value(step.label) and step.key in instance_dict(container)
            return (
                Withheld(Step("position", f"getattr({{0}}, {key})", title), key)
                if is_data
                else None
            )
        if step.kind == "nth":
            is_name = bool(_CLASS.fullmatch(step.label))
        else:
            is_name = self._is_key_name(container, step.key, at)
        return None if is_name else Withheld(Step("nth", at, title), f"[*{{0}}][{at}]")

    def _is_key_name(self, container: object, key: object, at: int) -> bool:
        if (
            key in self._asked
            or key is None
            or type(key) is bool
            or (type(key) is int and key == at)
        ):
            return True
        if type(key) is tuple:
            return all(self._is_key_name(container, part, -1) for part in key)
        if type(key) is not str or (looks_like_value(key) and key != str(at)):
            return False
        is_known = key in _LIBRARY_KEYS or key == str(at) or _is_record(container)
        return is_known or self.is_state_dict(container) or self._source.has_key(key)

    def _is_table(self, value: object) -> bool:
        return adapter_for(type(value)).library in _LABELS

    def _table(self, table: Any, about: Descriptor | None) -> dict[Step, Withheld]:
        adapter = adapter_for(type(table))
        if not adapter.tree or not (count := adapter.tree.count(table)):
            return {}
        about = about or _descriptor(table)
        if about.kind == "array" and about.library == "xarray":  # its members are its coordinates
            return {}
        if len(about.columns) == count and not self.data_columns(about, about.columns):
            return {}
        steps, columns = _columns(table, about)
        stand_ins = {}
        for at in self.data_columns(about, columns):
            key, title = _LABELS[str(adapter.library)] % at, position_label(at)
            if about.type_name == "DataTree":
                key = f"[*{{0}}.to_dataset(inherit=False).variables, *{{0}}.children][{at}]"
            step = Step("position", f"{{0}}[{key}]", title)
            if adapter.library == "pandas":
                step = Step("column", at, title)
            elif type(steps[at].key) is int:
                step = steps[at]._replace(title=title)
            stand_ins[steps[at]] = Withheld(step, key)
        return stand_ins

    @functools.cached_property
    def _source(self) -> Source:
        return Source()

    @functools.cached_property
    def _cells(self) -> set[str]:
        """The labels that only pivoted variables have. polars and Arrow leave no other trace."""
        reshaped = self._source.reshaped()
        labels: dict[Reshape | None, set[str]] = collections.defaultdict(set)
        for name, value in list(self._source.variables.items()) if reshaped else ():
            if type(name) is str and name[:1] != "_" and self._is_table(value):
                about, how = _descriptor(value), reshaped.get(name)
                if about.kind in ("frame", "mapping") and (how or PIVOTED not in about.facts):
                    own = {column.name for column in _columns(value, about)[1]}
                    prefixed = (
                        {label for label in own if "_" in label} if how == "dummies" else None
                    )
                    labels[how] |= prefixed or own
        return (labels["pivot"] | labels["dummies"]) - labels[None]


def _descriptor(value: object) -> Descriptor:
    """A value's descriptor. One that cannot be described has no labels to withhold."""
    try:
        return adapter_for(type(value)).describe(value, False)
    except Exception:
        return Descriptor("error", "")


def _columns(table: object, about: Descriptor) -> tuple[list[Step], list[Column]]:
    """The step to every column, field or variable of a table, and its label and dtype."""
    tree = adapter_for(type(table)).tree
    if tree is None:
        return [], list(about.columns)
    if describe_columns := library(about.library).describe_columns:
        pairs = describe_columns(table)
    else:
        pairs = [(s, _descriptor(child)) for s, child in tree.children(table, 0, tree.count(table))]
    unknown = DType("unknown", "other", None)
    return [s for s, _ in pairs], [Column(s.label, one.dtype or unknown) for s, one in pairs]


def _dummies(columns: Sequence[Column]) -> set[int]:
    """The positions of one-hot columns: flags that share a prefix, or that are all there is."""
    flags: dict[str, set[int]] = collections.defaultdict(set)
    for at, column in enumerate(columns):
        prefix, underscore, _ = column.name.partition("_")
        if column.dtype.name in ("bool", "uint8") and prefix.lower() not in _QUESTIONS:
            flags[prefix * bool(underscore)].add(at)
    if len(flags[""]) < len(columns):
        del flags[""]
    return {at for group in flags.values() if len(group) > 1 for at in group}


def _is_record(mapping: object) -> bool:
    """Whether a mapping is a library's, and gives its keys as attributes too."""
    cls = type(mapping)
    hooks = (class_attribute(cls, name) for name in ("__getattr__", "__dataclass_fields__"))
    return package_of(cls) != "__main__" and any(hook is not MISSING for hook in hooks)


def _is_state_dict(mapping: object) -> bool:
    """Whether a mapping is a state dict.

    torch marks its own. Of any other, most keys must end in a parameter's name.
    """
    if is_a(mapping, collections.OrderedDict) and "_metadata" in instance_dict(mapping):
        return True
    tree = adapter_for(type(mapping)).tree
    labels = [step.label for step, _ in tree.children(mapping, 0, _SAMPLE)] if tree else []
    parameters = sum(bool(_PARAMETER.search(label)) for label in labels)
    return 2 * parameters > len(labels) or _is_flax_tree(mapping, 8)


def _is_flax_tree(node: Any, depth: int) -> bool:
    """Whether nested dicts all end in Flax's parameters."""
    if type(node) is not dict or not depth or not 0 < len(node) <= _SAMPLE:
        return False
    return all(
        _is_flax_tree(item, depth - 1) or (type(key) is str and key in _FLAX_LEAVES)
        for key, item in list(node.items())
    )
