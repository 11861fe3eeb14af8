"""The command line: `arraylens report` and `arraylens diff`."""

import argparse
import contextlib
import io
import json
import signal
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from arraylens import __version__
from arraylens.cli import script
from arraylens.cli.run_state import RunState, Stop
from arraylens.cli.signals import Signalled
from arraylens.core.errors import InputError, one_line
from arraylens.features.report import files
from arraylens.features.report.api import diff, load_report
from arraylens.features.report.compare import KINDS
from arraylens.features.report.files import disk
from arraylens.features.report.layout import diff_card, name_text, receipt
from arraylens.features.report.records import Report, Scope
from arraylens.render import markdown

FINE, NOT_FINE, TROUBLE = 0, 1, 2

_REPORT = """\
Run a notebook or a script, and save a report of its variables: dtypes, shapes,
layouts, devices and memory. The source is never changed. The report holds no
variable's contents unless you ask for them."""

_REPORT_END = """\
examples:
  arraylens report train.ipynb -o report.html -o report.json
  arraylens report train.py -o report.md -s model -- --epochs 1
  arraylens report report.json -o report.csv

exit status:
  0  the code ran to its end
  1  a cell or a line failed, or its process died; the state so far was saved
  2  trouble, such as a missing file or kernel"""

_DIFF = """\
Compare two JSON reports, down to a column or a parameter. Values and library
versions never count as a difference."""

_DIFF_END = f"""\
kinds of change:
  {", ".join(KINDS)}
  To ignore a kind is also to ignore the change in memory that it causes.

example:
  arraylens diff expected.json actual.json --ignore shape,device

exit status:
  0  the same
  1  different
  2  trouble, such as a file that is not a report"""


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    end = words.index("--") if words[:1] == ["report"] and "--" in words else len(words)
    options = _parser().parse_args(words[:end], argparse.Namespace(arguments=words[end + 1 :]))
    try:
        status: int = options.run(options)
    except KeyboardInterrupt:
        return _die_of(signal.SIGINT)
    except Signalled as signalled:
        return _die_of(signalled.number)
    except Exception as error:  # left alone it would give status 1, which means "different"
        _say(str(error) if isinstance(error, InputError) else one_line(error))
        return TROUBLE
    return status


def _die_of(number: int) -> int:
    """End by a signal, as Python would, so that a shell's loop or a scheduler sees the cause."""
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    return 128 + number  # a container's first process does not die of its own signal


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "arraylens", description="Report on the arrays, tensors and frames that code makes."
    )
    parser.add_argument("--version", action="version", version=f"arraylens {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, summary: str, description: str, end: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=summary,
            description=description,
            epilog=end,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )

    report = command(
        "report", "run a notebook or a script, and save a report", _REPORT, _REPORT_END
    )
    report.set_defaults(run=_report)
    add = report.add_argument
    add("source", help="a .ipynb or .py file to run, or a .json report to convert")
    add(
        "-o",
        "--output",
        action="append",
        default=[],
        metavar="PATH",
        help="a .json, .html, .md or .csv file; may be repeated (default: print an outline)",
    )
    add(
        "-s",
        "--select",
        action="append",
        metavar="NAME",
        help="only this variable or path; repeat it for several",
    )
    add("-a", "--all", action="store_true", help="list modules, functions and classes too")
    add("--with-values", action="store_true", help="add scalars, strings and plain items")
    add("--with-stats", action="store_true", help="read each array, and add its statistics")
    add("--kernel", metavar="NAME", help="use this kernel, and not the notebook's own")
    add("--timeout", type=_seconds, metavar="SECONDS", help="the longest that a cell may run")
    add("-q", "--quiet", action="store_true", help="show no progress, and say only what failed")

    compare = command("diff", "compare two JSON reports", _DIFF, _DIFF_END)
    compare.set_defaults(run=_diff)
    add = compare.add_argument
    add("before", help="the earlier report")
    add("after", help="the later report")
    add(
        "-i",
        "--ignore",
        action="append",
        default=[],
        metavar="KINDS",
        help="kinds of change to leave out, with commas between",
    )
    add(
        "-f",
        "--format",
        choices=("text", "markdown", "json"),
        default="text",
        help="how to print the differences (default: text)",
    )
    return parser


def _seconds(text: str) -> float:
    with contextlib.suppress(ValueError):
        if float(text) > 0:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")


def _say(message: str) -> None:
    print(f"arraylens: {message}", file=sys.stderr)


def _print(text: str) -> None:
    with contextlib.suppress(BrokenPipeError):  # as under `| head`
        print(text, flush=True)


def _report(options: argparse.Namespace) -> int:
    for path in options.output:
        files.check(path)
    report, stop = _report_of(options.source, options)
    if stop:
        _say(f"{name_text(options.source)}: {stop.line}")
    elif not report.variables and Path(options.source).suffix.lower() == ".py":
        _say(f"{name_text(options.source)} has no global variables. A function's are not reported.")
    if not options.output:
        _print(repr(report))
    for path in options.output:
        report.save(path)
        if not options.quiet:
            print(receipt(report, path))
    return NOT_FINE if stop else FINE


def _report_of(source: str, options: argparse.Namespace) -> tuple[Report, Stop | None]:
    suffix = Path(source).suffix.lower()
    names = options.select and tuple(options.select)
    scope = Scope(names, options.all, options.with_values, options.with_stats)
    with disk.naming(source, "report on"):
        if suffix not in (".ipynb", ".py", ".json"):
            raise InputError("its name must end in .ipynb, .py or .json")
        if suffix != ".ipynb" and (options.kernel or options.timeout):
            raise InputError("--kernel and --timeout are for a notebook")
        if suffix != ".py" and options.arguments:
            raise InputError("arguments after -- are for a script")
        if suffix == ".json" and scope != Scope():
            raise InputError("a saved report can only be converted whole")
    if suffix == ".json":
        return load_report(source), None
    with disk.naming(source, "report on"), tempfile.TemporaryDirectory() as folder:
        run_state = RunState(folder)
        run_state.order(scope)
        if suffix == ".py":
            script.run(source, options.arguments, run_state, options.quiet)
        else:
            from arraylens.cli import notebook  # Jupyter's client is slow to import

            notebook.run(source, run_state, options.kernel, options.timeout, options.quiet)
        return run_state.collect()


def _diff(options: argparse.Namespace) -> int:
    found = diff(options.before, options.after, ignore=options.ignore)
    forms = {
        "text": lambda: repr(found),
        "markdown": lambda: markdown.render(diff_card(found)).rstrip(),
        "json": lambda: json.dumps(found.to_dict(), indent=2),
    }
    _print(forms[options.format]())
    return NOT_FINE if found else FINE
