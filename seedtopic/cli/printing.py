"""Tables for the terminal."""

import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from seedtopic.core.assignments import Assignments, Status
from seedtopic.registry import Entry

_NUMERIC = ("documents", "share")


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=None, pad_edge=False)
    for title in header:
        table.add_column(_literal(title), justify="right" if title in _NUMERIC else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(_literal, row))
    # In a pipe, each row stays on one line.
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as capture:
        console.print(table)
    for line in capture.get().splitlines():
        print(line.rstrip().encode(console.encoding, "replace").decode(console.encoding))


def print_topics(
    assignments: Assignments, top_words: Mapping[str, list[str]], seeds: Mapping[str, list[str]] | None = None
) -> None:
    """Each topic's size and words, then a row for each reason that documents have no topic."""
    sizes = Counter(assignments.topics())

    def size(count: int) -> list[str]:
        return [f"{count:,}", f"{count / len(assignments.status):.1%}"]

    rows = [
        [name, *size(sizes[name]), *([", ".join(seeds[name])] if seeds else []), ", ".join(words)]
        for name, words in top_words.items()
    ]
    for status in Status:
        if status != Status.OK and (count := int((assignments.status == status).sum())):
            rows.append([f"({status.label})", *size(count)])
    print_table(["topic", *_NUMERIC, *(["seeds"] if seeds else []), "top words"], rows)


def print_metrics(by_split: Mapping[str, Mapping[str, float | None]]) -> None:
    names = next(iter(by_split.values()))
    rows = [
        [name, *("n/a" if m[name] is None else f"{m[name]:.3f}" for m in by_split.values())] for name in names
    ]
    print_table(["metric", *by_split], rows)


def print_components(entries: Iterable[Entry]) -> None:
    kind = None
    for entry in entries:
        if entry.kind != kind:
            print(f"{entry.kind}" if kind is None else f"\n{entry.kind}")
            kind = entry.kind
        print(f"  {entry.signature}\n      {entry.summary}")


def _literal(text: str) -> Text:
    """Users' text as text: neither rich's markup nor the terminal's control codes."""
    return Text("".join(character if character.isprintable() else " " for character in text))
