"""From a command's arguments to its documents, seeds and options."""

import logging
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from seedtopic.core.files.documents import READING_OPTIONS, Documents, read_documents
from seedtopic.core.files.seed_files import SeedFile, read_seed_file
from seedtopic.core.text.inputs import Input

logger = logging.getLogger(__name__)
SIDE_FILES = ("links", "must_links", "word_vectors")


def given(arguments: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in names if name in arguments}


def other_inputs(arguments: Namespace) -> list[Path]:
    return [*given(arguments, "seeds", "sample", *SIDE_FILES).values(), *getattr(arguments, "labels", ())]


def reading_options(arguments: Namespace) -> dict[str, Any]:
    """The command's other files may lie among the documents."""
    others = [*other_inputs(arguments), *filter(None, given(arguments, "out").values())]
    return given(arguments, *READING_OPTIONS) | {"leave_out": others}


def read(arguments: Namespace, **options: Any) -> Documents:
    documents = read_documents(arguments.documents, **reading_options(arguments) | options)
    logger.info("Read %s documents from %s", f"{len(documents.ids):,}", arguments.documents)
    return documents


def seeds_and_documents(
    arguments: Namespace, reader: Callable[[Namespace], Documents] = read
) -> tuple[SeedFile | None, Documents]:
    """The seeds are read first, since a mistake in them shows at once."""
    seeds = read_seed_file(arguments.seeds) if "seeds" in arguments else None
    documents = reader(arguments)
    return seeds and seeds.settled(Input(documents.texts)), documents
