"""The `ner` command. Each subcommand is a module here, and imports the heavy parts as it runs."""

import contextlib
import gc
import importlib
import os
import signal
import sys
from typing import Any, NoReturn

import click

from ner_cli import __version__
from ner_cli.errors import NerError, unknown

COMMANDS = ("train", "tag", "eval", "convert", "compare", "inspect", "config")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            return importlib.import_module(f"{__name__}.{cmd_name}").command
        if ctx.resilient_parsing:
            return None
        raise unknown("command", cmd_name, COMMANDS)

    def invoke(self, ctx: click.Context) -> Any:
        """The one place where an error becomes a message and an exit status."""
        try:
            return super().invoke(ctx)
        except NerError as error:
            _fail(ctx, str(error), error.exit_status)
        except BrokenPipeError:
            ctx.exit(0)
        except OSError as error:
            mistyped = isinstance(error, FileNotFoundError | IsADirectoryError | NotADirectoryError)
            place = f"{error.filename}: " if error.filename else ""
            _fail(ctx, f"{place}{error.strerror or error}", 2 if mistyped else 1)
        except MemoryError:
            _fail(ctx, "out of memory", 1)
        except KeyboardInterrupt:
            _fail(ctx, "interrupted", 130)


def _fail(ctx: click.Context, message: str, status: int) -> NoReturn:
    click.echo(f"ner: {message}", err=True)
    ctx.exit(status)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="ner-cli")
def ner() -> None:
    """Train named-entity taggers, tag text with them, and score the result.

    \b
    ner train train.conll --dev dev.conll -o model.ner
    ner tag -m model.ner test.conll | ner eval
    echo "Ada Lovelace was born in London." | ner tag -m model.ner
    """


def main() -> NoReturn:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin on our cores
    gc.set_threshold(200_000)  # importing makes many objects and no garbage
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that no partial file is left
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        ner(prog_name="ner")
    except SystemExit as leaving:
        status = leaving.code
    with contextlib.suppress(OSError):
        sys.stdout.flush()
    # Every file is closed by now, and tearing the interpreter down takes longer than a small job.
    os._exit(status if isinstance(status, int) else 1)
