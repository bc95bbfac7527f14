from typing import Any

import click

from ner_cli.cli import options


@options.subcommand("convert")
@click.argument("paths", metavar="[INPUT]...", nargs=-1, type=options.INPUT)
@options.reading
@options.writing
def command(
    paths: tuple[str, ...], output: str, to: str | None, scheme: Any, **reading: Any
) -> None:
    """Convert labelled data between formats and schemes.

    \b
    ner convert train.conll --scheme bioes -o train.bioes.conll
    """
    from ner_cli import formats
    from ner_cli.formats.options import WriteOptions

    with (
        options.reporting() as report,
        formats.writing(output, WriteOptions(to, scheme, report)) as writer,
    ):
        for batch in formats.Stream(paths, options.read_options(report, **reading)):
            writer.write(batch)
