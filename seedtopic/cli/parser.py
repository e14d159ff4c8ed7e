"""The commands and their options."""

import argparse
import csv
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from seedtopic import __version__

_SEEDS = 'JSON, YAML, CSV, xlsx or lines of "topic: word, word"'
_TABLE = "a .csv, .xlsx, .parquet or .jsonl file"


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="seedtopic",
        description="Name each topic with a few words; get every document sorted and every topic described.",
    )
    parser.add_argument("--version", action="version", version=f"seedtopic {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        # An option that is left out is absent, so that the library's default, or a grid file's, applies.
        added = commands.add_parser(
            name, help=summary, description=summary, allow_abbrev=False, argument_default=argparse.SUPPRESS
        )
        added.add_argument(
            "--plugin", action="append", default=[], metavar="FILE|MODULE", help="load your own components"
        )
        return added

    demo = command("demo", "sort the docstrings of SciPy's functions into its subpackages")
    _add_output(demo, "DIR", "also write the results to this folder", required=False)
    _add_hardware(demo)

    check = command("check", "see how the seeds occur in the documents, before any training")
    _add_documents(check)
    check.add_argument("--seeds", type=Path, required=True, help=_SEEDS)
    _add_json(check)
    _add_text_rules(check)
    _add_hardware(check)

    fit = command("fit", "learn topics from documents and seeds, and sort the documents")
    _add_documents(fit)
    _add_output(fit, "DIR", "the folder for documents.csv, topics.csv, report.html and model/")
    _add_keep(fit)
    _add_fitting(fit)
    _add_cluster(fit, "let its workers draw the sample from the shards of DOCS, and sort them")
    _add_labels_files(fit, "labelled documents to learn from")
    fit.add_argument(
        "--track",
        action="store_true",
        help="log to MLflow, in DIR/mlflow.db unless MLFLOW_TRACKING_URI is set",
    )

    serve = command("serve", "edit seeds, label documents and read the results on a page in your browser")
    _add_documents(serve)
    serve.add_argument("--seeds", type=Path, help=f"to start from: {_SEEDS} (default: none)")
    serve.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="the folder for your work, which resumes there"
    )
    serve.add_argument("--port", type=int, metavar="N", help="(default: any free one)")
    _add_passages(serve)
    _add_choices(serve)

    predict = command("predict", "sort new documents with a fitted model")
    _add_model(predict)
    _add_documents(predict)
    _add_output(predict, "FILE", f"{_TABLE}; with --cluster, also a folder for a Parquet file of each shard")
    _add_cluster(predict, "let its workers sort the shards of DOCS; a rerun does only the missing ones")
    _add_keep(predict)
    predict.add_argument(
        "--per-passage", action="store_true", help="write a row for each passage, with its place and its text"
    )
    _add_hardware(predict)

    shares = command("shares", "give each topic's share by group or over time, with intervals, and draw it")
    _add_model(shares)
    _add_documents(shares)
    _add_output(shares, "FILE", f"{_TABLE}; the picture goes beside it, as .png and .svg")
    shares.add_argument("--by", metavar="COLUMN", help="(default: one group; with --every, the column date)")
    shares.add_argument("--every", choices=["day", "week", "month", "year"], help="read the column as dates")
    shares.add_argument("--date-format", metavar="F", help="such as '%%d/%%m/%%Y' (default: detected)")
    shares.add_argument("--sample", type=Path, metavar="FILE", help="correct the shares by a filled-in audit")
    _add_hardware(shares)

    review = command("review", "write the documents whose labels would teach the model most")
    _add_model(review)
    _add_documents(review)
    review.add_argument("--count", type=int, required=True, metavar="N", help="how many, such as 50")
    _add_output(review, "FILE", f"{_TABLE}, to fill in; one with labels is never replaced")
    _add_labels_files(review, "further labelled documents to leave out, beside those of the fit")
    review.add_argument("--strategy", metavar="NAME", help="a review component (default: the config's)")
    _add_hardware(review)

    audit = command("audit", "draw a random sample to label, or learn from it how accurate the result is")
    _add_model(audit)
    _add_documents(audit)
    step = audit.add_mutually_exclusive_group(required=True)
    step.add_argument("--count", type=int, metavar="N", help="draw so many documents, such as 200")
    step.add_argument("--sample", type=Path, metavar="FILE", help="the sample, once it is filled in")
    _add_output(audit, "FILE", f"for --count: {_TABLE}; one with labels is never replaced", required=False)
    audit.add_argument("--random-state", type=int, metavar="N", help="for --count (default: 0)")
    _add_json(audit)
    _add_hardware(audit)

    evaluate = command(
        "evaluate", "measure a fitted model; with labels, also add a confusion matrix to its report"
    )
    _add_model(evaluate)
    _add_documents(evaluate)
    _add_labels(evaluate, "each document's true topic, list of topics, or shares")
    evaluate.add_argument("--split-column", metavar="C", help="measure each split on its own")
    evaluate.add_argument("--links", type=Path, metavar="FILE", help="links to predict, as source,target")
    evaluate.add_argument("--metric", action="append", dest="metrics", metavar="NAME", help="(default: all)")
    _add_json(evaluate)
    _add_hardware(evaluate)

    suggest = command(
        "suggest", "print a seed file: yours with more words and new topics, or one made from labels"
    )
    _add_documents(suggest)
    source = suggest.add_mutually_exclusive_group(required=True)
    source.add_argument("--seeds", type=Path, help=f"the seeds to extend: {_SEEDS}")
    _add_labels(source, "take each label's most informative words")
    suggest.add_argument("--words", type=int, default=5, metavar="N", help="for each topic (default: 5)")
    suggest.add_argument("--split-column", metavar="C", help="use only the rows marked train")
    _add_choices(suggest)

    explore = command("explore", "find the senses in which the documents use a word")
    _add_documents(explore)
    explore.add_argument("word", metavar="WORD")
    explore.add_argument("--rounds", type=int, default=5, metavar="N", help="(default: 5)")
    _add_choices(explore)

    grid = command("grid", "run many fits, track them in MLflow, and summarise them")
    grid.add_argument("grid", metavar="GRID", help="a TOML file, or a name from `seedtopic configs`")
    _add_documents(grid, nargs="?", default=None)
    _add_output(grid, "DIR", "the grid's folder; a grid that is run again resumes there", required=False)
    _add_labels(grid, "each document's true topic, list of topics, or shares, for the metrics only")
    grid.add_argument("--repeats", type=int, metavar="N", help="use the random states 0 to N - 1")
    grid.add_argument("--variant", action="append", dest="variants", metavar="NAME", help="(default: all)")
    grid.add_argument(
        "--cell", action="append", dest="cells", metavar="KEY", help="run just this cell, again"
    )
    grid.add_argument(
        "--workers", type=int, metavar="N", help="(default: one for each GPU, or else each core)"
    )
    grid.add_argument("--cluster", metavar="ADDRESS", help="run on the Dask scheduler at this address")
    grid.add_argument("--list", action="store_true", help="print the cells and their status, and run nothing")
    grid.add_argument("--shard", metavar="I/N", help="run only part I of N, from 1, and write no summary")
    grid.add_argument(
        "--summarise", "--summarize", action="store_true", help="write the summary, and run nothing"
    )
    _add_fitting(grid)
    grid.add_argument("--track", action="store_true", help="changes nothing: a grid is always tracked")

    data = command("data", "build a public corpus in the forms that the benchmarks use, with its seeds")
    data.add_argument("corpus", choices=["20ng"], help="20 Newsgroups")
    _add_output(data, "DIR", "the folder for the documents and seeds/")
    data.add_argument(
        "--source", type=Path, metavar="PATH", help="20news-bydate.tar.gz or its folder (default: download)"
    )

    components = command("components", "list the registered components and their parameters")
    components.add_argument("--markdown", action="store_true", help="print the catalogue page of the manual")
    command("configs", "list the shipped configs and grids")
    return parser


def _add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="DIR", help="the folder that a fit wrote")


def _add_documents(parser: argparse.ArgumentParser, **positional: Any) -> None:
    kinds = (
        "CSV, TSV, xlsx, JSON, Parquet or text, gzipped or not; a folder, or a pattern in quotes, of such "
        "tables or of documents; or - for standard input"
    )
    parser.add_argument("documents", type=Path, metavar="DOCS", help=kinds, **positional)
    group = parser.add_argument_group("reading DOCS")
    group.add_argument("--text-column", metavar="C", help="(default: as in the model's fit, or text)")
    group.add_argument("--id-column", metavar="C", help="(default: as in the fit, or id, or row numbers)")
    group.add_argument("--encoding", metavar="E", help="(default: detected)")
    group.add_argument("--separator", metavar="S", help="one character, or tab (default: detected)")
    group.add_argument(
        "--format", choices=["csv", "xlsx", "jsonl", "parquet", "lines"], help="(default: by its name)"
    )
    group.add_argument("--sheet", metavar="NAME", help="(default: the one with the text column)")


def _add_keep(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--keep", type=_columns, metavar="all|C,C", help="copy these columns of DOCS into the results"
    )


def _add_cluster(parser: argparse.ArgumentParser, summary: str) -> None:
    parser.add_argument("--cluster", metavar="ADDRESS", help=f"a Dask scheduler: {summary}")


def _add_labels(parser: Any, summary: str) -> None:
    parser.add_argument("--label-column", metavar="C", help=summary)


def _add_labels_files(parser: argparse.ArgumentParser, summary: str) -> None:
    parser.add_argument(
        "--labels",
        type=Path,
        action="append",
        metavar="FILE",
        help=f"{summary}, as id,topic; may be repeated",
    )


def _add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", default=False, help="print one JSON object")


def _add_output(parser: argparse.ArgumentParser, metavar: str, summary: str, required: bool = True) -> None:
    parser.add_argument("--out", type=Path, required=required, default=None, metavar=metavar, help=summary)
    parser.add_argument("--overwrite", action="store_true", default=False, help="replace an earlier result")


def _add_fitting(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seeds", type=Path, help=_SEEDS)
    parser.add_argument("--split-column", metavar="C", help="fit only the rows marked train; sort all rows")
    parser.add_argument(
        "--links", type=Path, metavar="FILE", help="links between documents, as source,target"
    )
    parser.add_argument("--must-links", type=Path, metavar="FILE", help="pairs of words or entities, as a,b")
    parser.add_argument(
        "--word-vectors", type=Path, metavar="FILE", help="in word2vec's or GloVe's text form"
    )
    _add_passages(parser)
    _add_choices(parser)


def _add_passages(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--passages",
        type=_number_or("auto", "off"),
        metavar="auto|off|WORDS",
        help="cut long documents into passages, read them whole, or cut all into passages of this size "
        "(default: as the config says)",
    )


def _add_choices(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--unseeded",
        type=_number_or("auto"),
        metavar="N|auto",
        help="free topics, for documents about something else; 0 if the seeds cover everything "
        "(default: as the config says)",
    )
    _add_text_rules(parser)
    parser.add_argument("--random-state", type=int, metavar="N", help="(default: 0)")
    _add_hardware(parser)


def _add_text_rules(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", metavar="NAME|FILE", help="see `seedtopic configs` (default: default)")
    parser.add_argument(
        "--set", action="append", dest="bindings", metavar="BINDING", help="such as 'Trainer.epochs=5'"
    )
    parser.add_argument("--language", metavar="CODE", help="such as de or zh, or none (default: detected)")
    parser.add_argument("--stem", action="store_true", help="count the forms of a word as one")


def _add_hardware(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device", metavar="D", help="cpu, cuda or cuda:N (default: cuda for large work, if available)"
    )
    parser.add_argument("--threads", type=int, metavar="N", help="CPU threads (default: torch decides)")


def _number_or(*words: str) -> Callable[[str], int | str]:
    def read(text: str) -> int | str:
        if text.lower() in words:
            return text.lower()
        if not text.isdecimal():
            raise argparse.ArgumentTypeError(f"give a whole number or {' or '.join(words)}, not {text!r}")
        return int(text)

    return read


def _columns(text: str) -> Sequence[str]:
    """A name with a comma stands in double quotes."""
    if text.lower() == "all":
        return "all"
    return [name.strip() for name in next(csv.reader([text], skipinitialspace=True), []) if name.strip()]
