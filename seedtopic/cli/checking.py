"""The command `check`. It stands apart from the others, because it needs no torch."""

import json
from argparse import Namespace
from dataclasses import asdict

from seedtopic.cli import printing
from seedtopic.cli.inputs import given, seeds_and_documents
from seedtopic.core.dataset import Dataset
from seedtopic.core.files.seed_files import as_seeds
from seedtopic.core.seed_counts import count_for_seeds
from seedtopic.core.threads import limited_counting_threads
from seedtopic.evaluation.seed_check import check_seeds
from seedtopic.experiments.recipes import load_config, preprocessing_of


def run(arguments: Namespace) -> None:
    config = load_config(**given(arguments, "config", "bindings", "language", "stem"))
    preprocessing = preprocessing_of(config)
    with limited_counting_threads(getattr(arguments, "threads", None)):
        typed, documents = seeds_and_documents(arguments)
        dataset = Dataset(documents.texts)
        seeds = as_seeds(typed and typed.topics, dataset.source)
        result = check_seeds(count_for_seeds(dataset, seeds, preprocessing, config.language), seeds)
    if arguments.json:
        print(json.dumps(asdict(result)))
    else:
        printing.print_check(result)
