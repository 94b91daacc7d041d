"""The `eigenrig` command.

Each module in `COMMANDS` has `add_commands(add)`, which declares arguments under the names that the
job of the same name takes. Those modules import nothing heavy, so that `--help` is instant.
"""

import argparse
import glob
import io
import json
import os
import signal
import sys
from collections.abc import Sequence

from .. import jobs
from ..errors import InputError, describe
from . import appearance, convert, eigenpoints, inbetween, morph, track
from .console import ConsoleProgress

COMMANDS = (track, appearance, eigenpoints, morph, inbetween, convert)
INPUT_LISTS = ("inputs", "footage", "sources", "keys", "points")
"""Arguments that may list files to read."""


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="eigenrig", description="Turn footage into points, models and morphs."
    )
    commands = parser.add_subparsers(dest="job", required=True, metavar="COMMAND")

    def add(name: str, summary: str) -> argparse.ArgumentParser:
        # Options that are left out are not passed on, so each default stands once, in the job.
        command = commands.add_parser(
            name, help=summary, description=summary, argument_default=argparse.SUPPRESS
        )
        command.add_argument("--json", action="store_true", help="print the report as JSON")
        return command

    for module in COMMANDS:
        module.add_commands(add)
    return parser


def _expanded(name: str) -> list[str]:
    """Return the files that a name such as *.jpg stands for, which Windows' shells leave to the program."""
    pattern = glob.escape(name).replace("[*]", "*")
    return [name] if "*" not in name or os.path.lexists(name) else sorted(glob.glob(pattern)) or [name]  # noqa: PTH207


def main(argv: Sequence[str] | None = None) -> int:
    arguments = vars(build_parser().parse_args(argv))
    job, as_json = arguments.pop("job"), arguments.pop("json", False)
    for key in INPUT_LISTS:
        if isinstance(arguments.get(key), list):
            arguments[key] = [file for name in arguments[key] for file in _expanded(name)]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a log's encoding may lack a name's letters
    # A scheduler's request to stop cleans up as Ctrl+C does.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if argv is None:
            jobs.start_process(job)
        with ConsoleProgress(sys.stderr if as_json else sys.stdout) as progress:
            report = jobs.run(job, arguments, progress)
    except (InputError, OSError, MemoryError) as error:
        print(f"eigenrig {job}: {describe(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"eigenrig {job}: cancelled", file=sys.stderr)
        return 130
    finally:
        signal.signal(signal.SIGTERM, previous)
    print(json.dumps(report) if as_json else report["message"])
    return 0
