"""What the classifiers share: they score each token alone, and the decoder joins the tags."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ner_cli import chain
from ner_cli.schemes import TagSet
from ner_cli.settings import setting


@dataclass(frozen=True)
class PerToken:
    """The base of a classifier's `Params`."""

    decode: Literal["legal", "independent"] = setting(
        "legal", "the best sequence that the scheme allows, or each token's own best tag"
    )

    def transitions(self, tag_set: TagSet) -> np.ndarray:
        if self.decode == "legal":
            return chain.only_legal(tag_set)
        return np.zeros(tag_set.legal.shape, np.float32)
