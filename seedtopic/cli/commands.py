"""What each command does."""

import json
import logging
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from seedtopic.cli import printing
from seedtopic.core.files.documents import Documents, read_documents
from seedtopic.core.files.publishing import publishing, require_writable
from seedtopic.core.files.tables import writer_for
from seedtopic.core.results import RESULT_FILES
from seedtopic.core.seeds import read_seeds
from seedtopic.errors import SeedTopicError
from seedtopic.estimator import SeededTopicModel
from seedtopic.experiments.recipes import config_summary, shipped_configs
from seedtopic.experiments.scipy_docstrings import SEEDS, scipy_docstrings
from seedtopic.registry import entries, load_plugin

logger = logging.getLogger(__name__)


def run(arguments: Namespace) -> None:
    for plugin in arguments.plugin:
        load_plugin(plugin)
    commands = (demo, fit, predict, evaluate, components, configs)
    {command.__name__: command for command in commands}[arguments.command](arguments)


def demo(arguments: Namespace) -> None:
    if arguments.out:
        require_writable(arguments.out, RESULT_FILES, overwrite=arguments.overwrite)
    documents = scipy_docstrings()
    model = SeededTopicModel(SEEDS, unseeded=0, device=arguments.device, threads=arguments.threads)
    assignments = model.fit_assign(documents.texts)
    if arguments.out:
        model.save_results(arguments.out, assignments.table(documents.ids), overwrite=arguments.overwrite)
    printing.print_topics(assignments, model.top_words(), SEEDS)
    right = int((assignments.topics() == documents.labels).sum())
    print(
        f"\nFrom three seeds a topic and no labels, {right:,} of {len(documents.ids):,} SciPy docstrings "
        f"({right / len(documents.ids):.0%}) went to the right subpackage."
    )


def fit(arguments: Namespace) -> None:
    _check_output(arguments, arguments.out, RESULT_FILES)
    seeds = read_seeds(arguments.seeds)
    documents = _read(arguments)
    options = ("config", "unseeded", "bindings", "language", "random_state", "device", "threads")
    model = SeededTopicModel(seeds, **{option: getattr(arguments, option) for option in options})
    if arguments.split_column:
        assignments = model.fit(documents.for_training().texts).assign(documents.texts)
    else:
        assignments = model.fit_assign(documents.texts)
    model.save_results(arguments.out, assignments.table(documents.ids), overwrite=arguments.overwrite)
    logger.info("Wrote documents.csv, topics.csv and model/ to %s", arguments.out)
    printing.print_topics(assignments, model.top_words())


def predict(arguments: Namespace) -> None:
    folder, name, write = arguments.out.parent, arguments.out.name, writer_for(arguments.out)
    _check_output(arguments, folder, [name])
    model, documents = _load(arguments), _read(arguments)
    assignments = model.assign(documents.texts)
    with publishing(folder, [name], overwrite=arguments.overwrite) as staging:
        write(assignments.table(documents.ids), staging / name)
    logger.info("Wrote %s", arguments.out)
    printing.print_topics(assignments, model.top_words())


def evaluate(arguments: Namespace) -> None:
    model, documents = _load(arguments), _read(arguments)
    splits = documents.by_split() or {"all": documents}
    metrics = {name: model.evaluate(split.texts, split.labels) for name, split in splits.items()}
    if arguments.json:
        print(json.dumps(metrics if arguments.split_column else metrics["all"]))
    else:
        printing.print_metrics(metrics)


def components(arguments: Namespace) -> None:
    printing.print_components(entries())


def configs(arguments: Namespace) -> None:
    printing.print_table(
        ["config", "what it is"], [[name, config_summary(file)] for name, file in shipped_configs().items()]
    )


def _read(arguments: Namespace) -> Documents:
    options = {name: value for name, value in vars(arguments).items() if name.endswith("_column")}
    documents = read_documents(arguments.documents, encoding=arguments.encoding, **options)
    logger.info("Read %s documents from %s", f"{len(documents.ids):,}", arguments.documents)
    return documents


def _load(arguments: Namespace) -> SeededTopicModel:
    return SeededTopicModel.load(arguments.model, device=arguments.device, threads=arguments.threads)


def _check_output(arguments: Namespace, folder: Path, names: Sequence[str]) -> None:
    if any((folder / name).resolve() == arguments.documents.resolve() for name in names):
        raise SeedTopicError(
            f"The results would replace the input, {arguments.documents}. Choose another --out."
        )
    require_writable(folder, names, overwrite=arguments.overwrite)
