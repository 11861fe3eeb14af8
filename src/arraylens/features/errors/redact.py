"""Takes variables' contents out of a diagnosis that may be saved."""

import re
from collections.abc import Mapping

from msgspec.structs import replace

from arraylens.core.descriptor import Descriptor
from arraylens.core.operation import Raised
from arraylens.features.describe.redact import WITHHELD, Rules, descriptor, map_record
from arraylens.features.describe.secrets import CODE_WORDS, Secrets, has_word
from arraylens.features.errors.records import Diagnosis

_QUOTED = re.compile(r"""(?<!\w)b?(?:'(?:\\.|[^'\\])*(?:'|$)|"(?:\\.|[^"\\])*(?:"|$))|`[^`]*`""")

_CODE_BEFORE = re.compile(r"(ufunc |dtype\(|attribute |argument (#\d+ )?|implemented for )$")

_CODE_AFTER = (" object", " not implemented")


def diagnosis(diagnosis: Diagnosis, namespace: Mapping[str, object]) -> Diagnosis:
    """A diagnosis that quotes no variable's contents. A real error's message may quote any cell."""
    secrets = Secrets(diagnosis.code)
    secrets.add_operands(namespace)
    error = replace(diagnosis.error, message=_unquoted(diagnosis.error.message, diagnosis.code))
    rules: Rules = {
        str: secrets.replace,
        Raised: secrets.raised,
        Descriptor: lambda value: descriptor(value, secrets.names),
    }
    return map_record(replace(diagnosis, error=error), rules)


def _unquoted(message: str, code: str) -> str:
    """A message that quotes nothing but words of Python, of a library or of the failing code."""

    def quoted(match: re.Match[str]) -> str:
        word = match[0].removeprefix("b").strip("'\"`")
        is_code = _CODE_BEFORE.search(message, 0, match.start()) or word.lower() in CODE_WORDS
        is_code = is_code or message.startswith(_CODE_AFTER, match.end())
        return match[0] if is_code or has_word(code, word) else WITHHELD

    return _QUOTED.sub(quoted, message)
