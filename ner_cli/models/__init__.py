"""The registry. A model is a module with the names that `base.Model` lists."""

import importlib
from typing import cast

from ner_cli.errors import unknown
from ner_cli.models.base import Model

# By the name in a config. A module is imported only when it is used, to keep start-up short.
REGISTRY = {
    "crf": "ner_cli.models.crf",
    "maxent": "ner_cli.models.maxent",
    "svm": "ner_cli.models.svm",
}


def named(name: str) -> Model:
    if name not in REGISTRY:
        raise unknown("model", name, REGISTRY)
    return cast(Model, importlib.import_module(REGISTRY[name]))
