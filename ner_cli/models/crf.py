"""The linear-chain conditional random field: p(y | x) = e^score(x, y) / Z(x)."""

from ner_cli.models import online
from ner_cli.models.linear import LinearScorer
from ner_cli.schemes import BIOES

Params = online.Params
SCHEME = BIOES
ABILITIES = frozenset({"partial", "continue"})
fit = online.fit
load = LinearScorer.load
