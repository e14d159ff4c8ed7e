"""What each command does."""

import json
import logging
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

import seedtopic
from seedtopic.cli import printing
from seedtopic.cli.inputs import SIDE_FILES, given, other_inputs, read, reading_options, seeds_and_documents
from seedtopic.core.files.documents import READING_OPTIONS, Documents
from seedtopic.core.files.label_files import require_no_labels, write_labels
from seedtopic.core.files.protection import require_apart, require_no_pipe_from, require_outside
from seedtopic.core.files.publishing import require_writable
from seedtopic.core.files.seed_files import SeedFile, format_json
from seedtopic.core.files.tables import writer_for
from seedtopic.core.names import name_key
from seedtopic.core.runtime import limited_threads
from seedtopic.errors import SeedTopicError, warn
from seedtopic.evaluation import summary
from seedtopic.evaluation.report.confusion import REPORT, add_evaluation
from seedtopic.evaluation.results import RESULT_FILES
from seedtopic.experiments import studies
from seedtopic.experiments.recipes import declared_columns, shipped_configs, shipped_grids, summary_line
from seedtopic.experiments.scipy_docstrings import SEEDS, scipy_docstrings
from seedtopic.registry import entries
from seedtopic.topic_model import TopicModel

logger = logging.getLogger(__name__)
_CHOICES = ("config", "unseeded", "passages", "bindings", "language", "stem", "random_state", "device")


def run(arguments: Namespace) -> None:
    commands = (
        demo,
        fit,
        serve,
        predict,
        shares,
        review,
        audit,
        evaluate,
        suggest,
        explore,
        grid,
        data,
        components,
        configs,
    )
    with limited_threads(getattr(arguments, "threads", None)):
        {command.__name__: command for command in commands}[arguments.command](arguments)


def demo(arguments: Namespace) -> None:
    if arguments.out:
        require_writable(arguments.out, RESULT_FILES, overwrite=arguments.overwrite)
    documents = scipy_docstrings()
    model = TopicModel(SEEDS, unseeded=0, track=False, **given(arguments, "device"))
    assignments = model.fit_assign(documents)
    if arguments.out:
        model.save_results(arguments.out, assignments, overwrite=arguments.overwrite)
    printing.print_topics(assignments.sizes(), model.top_words(), SEEDS)
    right = int((assignments.topics() == documents.labels).sum())
    print(
        f"\nFrom three seeds a topic and no labels, {right:,} of {len(documents.ids):,} SciPy docstrings "
        f"({right / len(documents.ids):.0%}) went to the right subpackage."
    )


def fit(arguments: Namespace) -> None:
    model = TopicModel(**given(arguments, "seeds", "track", *_CHOICES))
    options = given(arguments, "overwrite", "cluster", "labels", *SIDE_FILES, *READING_OPTIONS)
    printing.print_topics(model.fit_files(arguments.documents, arguments.out, **options), model.top_words())


def serve(arguments: Namespace) -> None:
    from seedtopic.workbench import folder, server  # no other command needs a web framework

    folder.require_apart_from(arguments.documents, arguments.out)
    documents = _read(arguments, keep="all")
    logger.info("Open this address in a browser. Edits are saved in %s. Ctrl-C stops it.", arguments.out)
    logging.getLogger("seedtopic").setLevel(logging.WARNING)  # the page shows each refit
    options = given(arguments, "seeds", "out", "port", "threads", *_CHOICES)
    server.serve(documents, title=arguments.documents.name, **options)


def predict(arguments: Namespace) -> None:
    if "cluster" not in arguments:
        writer_for(arguments.out)
    model, options = (
        _load(arguments),
        given(arguments, "overwrite", "cluster", "per_passage", *READING_OPTIONS),
    )
    printing.print_topics(
        model.predict_files(arguments.documents, arguments.out, **options), model.top_words()
    )


def shares(arguments: Namespace) -> None:
    from seedtopic.evaluation.shares.groups import DATE_COLUMN  # pandas is slow to import
    from seedtopic.evaluation.shares.tables import share_files

    writer_for(arguments.out)
    names = share_files(arguments.out)
    _check_output(arguments, arguments.out.parent, names)
    require_no_pipe_from(arguments.documents, arguments.out)
    model, by = _load(arguments), getattr(arguments, "by", DATE_COLUMN if "every" in arguments else None)
    pictures = [arguments.out.with_name(name) for name in names]
    others = [*pictures, *other_inputs(arguments)]
    documents = _read(arguments, model, keep=[] if by is None else [by], leave_out=others)
    result = model.shares(documents, by, **given(arguments, "every", "date_format", "sample"))
    result.save(arguments.out, overwrite=arguments.overwrite)
    logger.info("Wrote %s, and beside it %s", arguments.out, " and ".join(names[1:]))
    logger.info("%s", result.caption)
    printing.print_shares(result.table())


def review(arguments: Namespace) -> None:
    _check_labels_output(arguments)
    model, options = _load(arguments), given(arguments, "labels", "strategy")
    table = model.review(_read(arguments, model), arguments.count, **options)
    _write_to_fill_in(table, arguments, model, "give it to `fit --labels`")


def audit(arguments: Namespace) -> None:
    if "sample" in arguments:
        if arguments.out or "random_state" in arguments:
            raise SeedTopicError(
                "--out and --random-state go with --count. With --sample, the result is printed."
            )
        model = _load(arguments)
        result = model.audit(_read(arguments, model), arguments.sample)
        if arguments.json:
            print(json.dumps(result.as_dict()))
        else:
            printing.print_audit(result)
        return
    if arguments.out is None or arguments.json:
        raise SeedTopicError("--count writes a sample to fill in. Give its file with --out, and no --json.")
    _check_labels_output(arguments)
    model = _load(arguments)
    table = model.audit_sample(_read(arguments, model), arguments.count, **given(arguments, "random_state"))
    _write_to_fill_in(table, arguments, model, "give it to `audit --sample`")


def _check_labels_output(arguments: Namespace) -> None:
    writer_for(arguments.out)
    require_no_labels(arguments.out)
    require_outside(arguments.documents, arguments.out)
    _check_output(arguments, arguments.out.parent, [arguments.out.name])


def _write_to_fill_in(table: pa.Table, arguments: Namespace, model: TopicModel, then: str) -> None:
    write_labels(table, arguments.out, overwrite=arguments.overwrite)
    logger.info("Wrote %s documents to %s. Fill in its column topic, and %s", len(table), arguments.out, then)
    printing.print_text(f"Topics: {', '.join(model.label_names_)}")


def evaluate(arguments: Namespace) -> None:
    metrics = summary.choose_metrics(getattr(arguments, "metrics", None))
    model = _load(arguments)
    documents = _read(arguments, model)
    evidence = model.evidence(documents, documents.labels, **given(arguments, "links"))
    seen = evidence.fitted.provenance.get("declared_columns", ())
    if name_key(getattr(arguments, "label_column", "")) in map(name_key, seen):
        warn(f"The fit read the column {arguments.label_column!r}. So it may have seen the answers.")
    splits = {name: evidence.take(rows) for name, rows in documents.split_rows().items()} or {"all": evidence}
    scores = {name: summary.evaluate(split, metrics) for name, split in splits.items()}
    if arguments.json:
        print(json.dumps(scores if documents.splits else scores["all"]))
    else:
        printing.print_metrics(scores)
    measured = {name: (split, scores[name]) for name, split in splits.items()}
    try:
        if documents.labels and add_evaluation(arguments.model, arguments.documents.name, measured):
            logger.info("Added a confusion matrix to %s", arguments.model / REPORT)
    except SeedTopicError as error:
        warn(f"The report has no confusion matrix. {error}")


def suggest(arguments: Namespace) -> None:
    typed, documents = _inputs(arguments)
    documents = documents.take(documents.training_rows())
    if typed:
        model = _model(arguments, typed)
        seeds = model.suggest(model.fit_assign(documents), arguments.words)
    else:
        choices = given(arguments, "config", "bindings", "language", "stem")
        seeds = studies.seeds_from_labels(documents.texts, documents.labels or [], arguments.words, **choices)
    printing.print_text(typed.format(seeds) if typed else format_json(seeds))


def explore(arguments: Namespace) -> None:
    senses = studies.explore(
        _read(arguments), arguments.word, arguments.rounds, **given(arguments, *_CHOICES)
    )
    rows = [
        [str(number), ", ".join(sense.set_aside[-1:]), f"{sense.documents:,}", ", ".join(sense.words)]
        for number, sense in enumerate(senses, start=1)
    ]
    printing.print_table(["round", "set aside", "documents", f"top words with {arguments.word}"], rows)


def grid(arguments: Namespace) -> None:
    of_this_command = ("command", "plugin", "track", "list")
    options = {name: value for name, value in vars(arguments).items() if name not in of_this_command}
    if "list" in arguments:
        _list_grid(options)
        return
    if arguments.out is None:
        raise SeedTopicError("Give the grid's folder with --out.")
    result = seedtopic.run_grid(**options)
    if "shard" in arguments:
        logger.info("Once all shards are done, run the grid with --summarise in place of --shard.")
    else:
        logger.info("Wrote results.csv, the tables, the plots and topics.md to %s", arguments.out)
        printing.print_text(result.summary)
    if result.failed:
        raise SeedTopicError(
            f"{result.failed} of {len(result.results)} cells failed. Each one's folder under cells/ says "
            "why, as does results.csv. Running the grid again tries only those."
        )


def _list_grid(options: dict[str, Any]) -> None:
    of_a_run = ("workers", "cluster", "overwrite", "summarise")
    cells = seedtopic.list_cells(**{name: value for name, value in options.items() if name not in of_a_run})
    names = cells.column_names[: cells.column_names.index("status") + 1]
    printing.print_table(names, [[str(row[name]) for name in names] for row in cells.to_pylist()])


def data(arguments: Namespace) -> None:
    from seedtopic.experiments.newsgroups import build_newsgroups

    sizes = build_newsgroups(arguments.out, **given(arguments, "source", "overwrite"))
    logger.info("Wrote the documents, and their seeds by information gain, to %s", arguments.out)
    printing.print_table(["file", "documents"], [[f"20ng.{f}.jsonl.gz", f"{n:,}"] for f, n in sizes.items()])


def components(arguments: Namespace) -> None:
    (printing.print_catalogue if "markdown" in arguments else printing.print_components)(entries())


def configs(arguments: Namespace) -> None:
    for title, files in (("config", shipped_configs()), ("grid", shipped_grids())):
        print(end="\n" * (title == "grid"))
        printing.print_table(
            [title, "what it is"], [[name, summary_line(file)] for name, file in files.items()]
        )


def _inputs(arguments: Namespace) -> tuple[SeedFile | None, Documents]:
    return seeds_and_documents(arguments, _read)


def _model(arguments: Namespace, seeds: SeedFile | None) -> TopicModel:
    return TopicModel(seeds.topics if seeds else None, track=False, **given(arguments, *_CHOICES))


def _reading(arguments: Namespace, fitted: TopicModel | None) -> dict[str, Any]:
    """A model prefers the columns that it was fitted on, and a fit also needs those that its config reads."""
    keep = [] if fitted else declared_columns(**given(arguments, "config", "bindings"))
    preferred = None if fitted is None else fitted.named_columns_
    return reading_options(arguments) | {"keep": keep, "preferred": preferred}


def _read(arguments: Namespace, fitted: TopicModel | None = None, **options: Any) -> Documents:
    return read(arguments, **_reading(arguments, fitted) | options)


def _load(arguments: Namespace) -> TopicModel:
    return TopicModel.load(arguments.model, **given(arguments, "device"))


def _check_output(arguments: Namespace, folder: Path, names: Sequence[str]) -> None:
    require_apart([arguments.documents, *other_inputs(arguments)], [folder / n for n in names])
    require_writable(folder, names, overwrite=arguments.overwrite)
