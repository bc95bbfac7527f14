from typing import Any

import click

from ner_cli.cli import options
from ner_cli.cli.options import option


@options.subcommand("tag")
@click.argument("paths", metavar="[INPUT]...", nargs=-1, type=options.INPUT)
@option(
    "-m",
    "--model",
    required=True,
    type=options.MODEL,
    metavar="MODEL",
    help="A file that `ner train` wrote.",
)
@options.jobs
@options.reading
@options.writing
@option(
    "--confidence", group="Decoding", is_flag=True, help="Add the probability of each whole entity."
)
@option(
    "--min-confidence",
    group="Decoding",
    type=click.FloatRange(0, 1),
    default=0.0,
    metavar="P",
    help="Leave out entities that are less probable.",
)
@option(
    "--marginals",
    group="Decoding",
    is_flag=True,
    help="Add the probabilities of each token's tags.",
)
@option(
    "--n-best",
    group="Decoding",
    type=click.IntRange(1, 100),
    default=1,
    metavar="N",
    help="Add each sentence's N best tag sequences.",
)
@option(
    "--probability",
    group="Decoding",
    is_flag=True,
    help="Add each sentence's probability under an HMM.",
)
@option(
    "--fixed",
    group="Decoding",
    is_flag=True,
    help="Keep the input's tags, and predict only those that are `?`.",
)
def command(
    paths: tuple[str, ...],
    model: str,
    jobs: int,
    output: str,
    to: str | None,
    scheme: Any,
    confidence: bool,
    min_confidence: float,
    marginals: bool,
    n_best: int,
    probability: bool,
    fixed: bool,
    **reading: Any,
) -> None:
    """Find the entities in text or columns.

    \b
    echo "Ada Lovelace was born in London." | ner tag -m model.ner
    ner tag -m model.ner test.conll | ner eval
    ner tag -m model.ner news.jsonl --confidence -o tagged.jsonl
    """
    from ner_cli import files
    from ner_cli.chain import Decoding
    from ner_cli.formats.options import WriteOptions
    from ner_cli.tagger import Tagger
    from ner_cli.tagging import Job

    files.check_output(output, [model])
    with options.reporting() as report:
        job = Job(
            options.read_options(report, **reading),
            WriteOptions(to, scheme, report),
            Decoding(fixed, confidence, marginals, n_best, probability),
            min_confidence,
        )
        job.run(Tagger.load(model), paths, output, jobs)
