"""The diagnosis of the last error. IPython keeps that error itself, and nothing here keeps more."""

import sys

from arraylens.core.job import Job
from arraylens.features.errors.records import Diagnosis
from arraylens.shell.namespace import Namespace, last_result, running_shell


def last_error(just_now: bool = False) -> BaseException | None:
    """The last exception that a cell ended with; with `just_now`, not one before the last cell."""
    if just_now and (result := last_result()):
        return result.error_in_exec
    error = vars(sys).get("last_value")
    return error if isinstance(error, BaseException) else None


def diagnosis_of(
    error: BaseException, namespace: Namespace, trace: bool = False
) -> Job[Diagnosis | None]:
    """Why an error was raised, if it was over an array. `trace` lets it trace a model."""
    from arraylens.features.errors.diagnose import diagnose

    yield 0
    shell = running_shell()
    return (yield from diagnose(error, shell.user_global_ns if shell else namespace, trace))
