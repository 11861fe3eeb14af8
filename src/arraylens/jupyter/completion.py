"""Tab completion for `%describe`. IPython itself completes keys and attributes."""

from collections.abc import Iterable

from IPython.core.completer import (
    CompletionContext,
    SimpleCompletion,
    SimpleMatcherResult,
    context_matcher,
)
from IPython.core.interactiveshell import InteractiveShell

from arraylens.shell.namespace import variables_in
from arraylens.shell.options import Option

_ID = "arraylens.options"


def add_completion(shell: InteractiveShell, options: Iterable[Option]) -> None:
    """Offer the flags after a dash, an option's choices after its flag, and else variables."""
    by_flag = {flag: option for option in options for flag in option.flags}

    def match(context: CompletionContext) -> SimpleMatcherResult:
        *words, last = context.text_until_cursor.lstrip().split(" ")
        before = by_flag.get(words[-1]) if words else None
        choices: Iterable[str]
        if words[:1] != ["%describe"]:
            choices = ()
        elif last.startswith("-"):
            choices = by_flag
        else:
            choices = before.choices if before and before.metavar else variables_in(shell.user_ns)
        found = [SimpleCompletion(text) for text in sorted(choices) if text.startswith(last)]
        return {"completions": found, "suppress": bool(found), "matched_fragment": last}

    matchers = shell.Completer.custom_matchers
    matchers[:] = [m for m in matchers if getattr(m, "matcher_identifier", None) != _ID]
    matchers.append(context_matcher(identifier=_ID)(match))
