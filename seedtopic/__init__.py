"""Seed-guided topic modelling: name each topic with a few words, get every document sorted."""

import importlib
from typing import TYPE_CHECKING, Any

from seedtopic.errors import SeedTopicError, SeedTopicWarning

if TYPE_CHECKING:
    from seedtopic.core.dataset import Dataset
    from seedtopic.core.files.documents import read_documents
    from seedtopic.core.files.label_files import read_labels, write_labels
    from seedtopic.core.files.tables import write_table
    from seedtopic.estimator import SeededTopicModel
    from seedtopic.experiments.grid import list_cells, run_grid
    from seedtopic.experiments.studies import explore, seeds_from_labels
    from seedtopic.workbench.server import serve, serving

__version__ = "0.3.0"
__all__ = [
    "Dataset",
    "SeedTopicError",
    "SeedTopicWarning",
    "SeededTopicModel",
    "explore",
    "list_cells",
    "read_documents",
    "read_labels",
    "run_grid",
    "seeds_from_labels",
    "serve",
    "serving",
    "write_labels",
    "write_table",
]
_HOMES = {
    "Dataset": "core.dataset",
    "SeededTopicModel": "estimator",
    "explore": "experiments.studies",
    "list_cells": "experiments.grid",
    "read_documents": "core.files.documents",
    "read_labels": "core.files.label_files",
    "run_grid": "experiments.grid",
    "seeds_from_labels": "experiments.studies",
    "serve": "workbench.server",
    "serving": "workbench.server",
    "write_labels": "core.files.label_files",
    "write_table": "core.files.tables",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `seedtopic --help` does not wait for torch.
    if name in _HOMES:
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
