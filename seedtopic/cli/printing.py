"""Tables for the terminal."""

import inspect
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

import pyarrow as pa
from rich.console import Console
from rich.table import Table
from rich.text import Text

from seedtopic.errors import printable
from seedtopic.evaluation.seed_check import CheckedSeed, SeedCheck
from seedtopic.registry import Entry

if TYPE_CHECKING:
    from seedtopic.evaluation.audits.estimates import Audit
    from seedtopic.evaluation.audits.intervals import Estimate

_NUMERIC = ("documents", "share", "low", "high")
_MOST_SHARES = 60
_MOST_OVERLAPS = 20
_MOST_FORMS = 12


def print_text(text: str) -> None:
    """Lines with no control codes."""
    for line in text.rstrip("\n").split("\n"):
        print("\t".join(map(printable, line.rstrip().split("\t"))))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=None, pad_edge=False)
    # Text keeps rich from reading users' words as markup.
    for title in header:
        table.add_column(
            Text(printable(title)), justify="right" if title in _NUMERIC else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    # In a pipe, each row stays on one line.
    console = Console(width=None if sys.stdout.isatty() else 10_000, color_system=None)
    with console.capture() as capture:
        console.print(table)
    print_text(capture.get())


def print_topics(
    sizes: Counter[str], top_words: Mapping[str, list[str]], seeds: Mapping[str, list[str]] | None = None
) -> None:
    """Each topic's size and words, then a row for each reason that documents have no topic."""
    rows = [
        [name, f"{sizes[name]:,}", f"{sizes[name] / sizes.total():.1%}"]
        + ([", ".join(seeds.get(name, ()))] if seeds else [])
        + [", ".join(top_words.get(name, ()))]
        for name in dict.fromkeys([*top_words, *sizes])
    ]
    print_table(["topic", "documents", "share", *(["seeds"] if seeds else []), "top words"], rows)


def print_shares(table: pa.Table) -> None:
    """The first rows. The file has them all."""
    rows = [
        [
            row["group"],
            row["topic"],
            f"{row['documents']:,}",
            *(f"{row[n]:.1%}" for n in ("share", "low", "high")),
        ]
        for row in table[:_MOST_SHARES].to_pylist()
    ]
    print_table(table.column_names, rows)
    if len(table) > _MOST_SHARES:
        print(f"... and {len(table) - _MOST_SHARES:,} more rows")


def print_audit(audit: "Audit") -> None:
    def shown(estimate: "Estimate") -> str:
        return "n/a" if estimate.value is None else "{:.1%} ({:.1%} to {:.1%})".format(*estimate)

    print(f"Accuracy: {shown(audit.accuracy)}, from {audit.documents:,} documents. The intervals are 95%.\n")
    print_table(
        ["topic", "precision", "recall", "share"],
        [[name, *map(shown, row)] for name, row in audit.topics.items()],
    )


def print_metrics(by_split: Mapping[str, Mapping[str, float | None]]) -> None:
    names = next(iter(by_split.values()))
    rows = [
        [name, *("n/a" if m.get(name) is None else f"{m[name]:.3f}" for m in by_split.values())]
        for name in names
    ]
    print_table(["metric", *by_split], rows)


def print_check(check: SeedCheck) -> None:
    rows = [
        [topic.topic * (position == 0), seed.seed, f"{seed.documents:,}", _remarks(seed)]
        for topic in check.topics
        for position, seed in enumerate(topic.seeds)
    ]
    print_table(["topic", "seed", "documents", "remarks"], rows)
    lines = [f"\n{check.coverage:.0%} of the {check.documents:,} documents hold a seed."]
    lines += [
        f"The topic {topic.topic!r} has no usable seed, so a fit will refuse it."
        for topic in check.topics
        if not topic.documents
    ]
    lines += [
        f"The topics {overlap.topics[0]!r} and {overlap.topics[1]!r} overlap: {overlap.share:.0%} of the "
        "smaller one's documents hold seeds of both."
        for overlap in check.overlaps[:_MOST_OVERLAPS]
    ]
    print_text("\n".join(lines))


def print_components(entries: Iterable[Entry]) -> None:
    blocks = (
        "".join([f"{kind}\n", *(f"  {entry.signature}\n      {entry.summary}\n" for entry in group)])
        for kind, group in groupby(entries, lambda entry: entry.kind)
    )
    print_text("\n".join(blocks))


def print_catalogue(entries: Iterable[Entry]) -> None:
    lines = ["# Catalogue", "", "Every registered component, as `seedtopic components --markdown` prints it."]
    for kind, group in groupby(entries, lambda entry: entry.kind):
        lines += ["", f"## {kind}"]
        for entry in group:
            lines += [
                "",
                f"### {entry.name}",
                "",
                f"`{entry.signature}`",
                "",
                inspect.getdoc(entry.cls) or "",
            ]
    print_text("\n".join(lines))


def _remarks(seed: CheckedSeed) -> str:
    more = f" and {len(seed.near) - _MOST_FORMS:,} more" * (len(seed.near) > _MOST_FORMS)
    remarks = [
        seed.read_as and f"read as {seed.read_as}",
        seed.missing and f"missing: {seed.missing}",
        seed.near and f"{'close' if seed.missing else 'matches'}: {', '.join(seed.near[:_MOST_FORMS])}{more}",
        seed.too_common and "too common to mark one topic",
        seed.leans_to and f"leans to {seed.leans_to}",
        seed.shared_with and f"shared with {', '.join(seed.shared_with)}",
    ]
    return "; ".join(str(remark) for remark in remarks if remark)
