"""The commands and their options."""

import argparse
from pathlib import Path
from typing import Literal

from seedtopic import __version__


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="seedtopic",
        description="Name each topic with a few words; get every document sorted and every topic described.",
    )
    parser.add_argument("--version", action="version", version=f"seedtopic {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        added.add_argument(
            "--plugin", action="append", default=[], metavar="FILE|MODULE", help="load your own components"
        )
        return added

    demo = command("demo", "sort the docstrings of SciPy's functions into its subpackages")
    _add_output(demo, "DIR", "also write the results to this folder", required=False)
    _add_hardware(demo)

    fit = command("fit", "learn topics from documents and seeds, and sort the documents")
    _add_documents(fit)
    fit.add_argument(
        "--seeds", type=Path, required=True, help='JSON such as {"billing": ["invoice", "refund"]}'
    )
    _add_output(fit, "DIR", "the folder for documents.csv, topics.csv and model/")
    fit.add_argument("--config", default="default", metavar="NAME|FILE", help="see `seedtopic configs`")
    fit.add_argument(
        "--set",
        action="append",
        default=[],
        dest="bindings",
        metavar="BINDING",
        help="such as 'Trainer.epochs=5'",
    )
    fit.add_argument(
        "--unseeded",
        type=_number_or_auto,
        metavar="N|auto",
        help="free topics, for documents about something else; 0 if the seeds cover everything "
        "(default: as the config says)",
    )
    fit.add_argument("--language", default="en", metavar="CODE", help="for stop words, or none (default: en)")
    fit.add_argument("--split-column", metavar="C", help="fit only the rows marked train; sort all rows")
    fit.add_argument("--random-state", type=int, default=0, metavar="N", help="(default: 0)")
    _add_hardware(fit)

    predict = command("predict", "sort new documents with a fitted model")
    _add_model(predict)
    _add_documents(predict)
    _add_output(predict, "FILE", "a .csv, .parquet or .jsonl file")
    _add_hardware(predict)

    evaluate = command("evaluate", "measure coherence, diversity, perplexity and, given labels, F1")
    _add_model(evaluate)
    _add_documents(evaluate)
    evaluate.add_argument("--label-column", metavar="C", help="each document's true topic")
    evaluate.add_argument("--split-column", metavar="C", help="measure each split on its own")
    evaluate.add_argument("--json", action="store_true", help="print one JSON object")
    _add_hardware(evaluate)

    command("components", "list the registered components and their parameters")
    command("configs", "list the shipped configs")
    return parser


def _add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="DIR", help="the folder that a fit wrote")


def _add_documents(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("documents", type=Path, metavar="DOCS", help="CSV, TSV or JSON Lines, gzipped or not")
    parser.add_argument("--text-column", default="text", metavar="C", help="(default: text)")
    parser.add_argument("--id-column", metavar="C", help="(default: id, or else rows are numbered from 1)")
    parser.add_argument("--encoding", metavar="E", help="the encoding of DOCS (default: detected)")


def _add_output(parser: argparse.ArgumentParser, metavar: str, summary: str, required: bool = True) -> None:
    parser.add_argument("--out", type=Path, required=required, metavar=metavar, help=summary)
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier result")


def _add_hardware(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", metavar="D", help="cpu, cuda or cuda:N (default: cuda if available)")
    parser.add_argument("--threads", type=int, metavar="N", help="CPU threads (default: torch decides)")


def _number_or_auto(text: str) -> int | Literal["auto"]:
    if text.lower() == "auto":
        return "auto"
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"give a whole number or auto, not {text!r}")
    return int(text)
