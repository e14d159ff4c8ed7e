"""Tables as Markdown, LaTeX and CSV, in which users' text stays text."""

import re
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
from tabulate import LATEX_ESCAPE_RULES, tabulate

from seedtopic.core.files.tables import write_csv
from seedtopic.errors import printable

_LATEX = str.maketrans({**LATEX_ESCAPE_RULES, "±": r"$\pm$", "Δ": r"$\Delta$", "†": r"$^\dagger$"})
Table = Sequence[Sequence[str]]
"""A header, and then the rows."""


class Bold(str):
    """A cell to be set in bold."""


def markdown_text(text: str) -> str:
    """An underscore inside a word is no emphasis, and stays."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))


def latex_text(text: str) -> str:
    # After a line break, LaTeX would take a leading bracket or star for an option.
    return re.sub(r"^(?=[\[*])", "{}", printable(text).translate(_LATEX))


def markdown_table(table: Table) -> str:
    header, *body = _escaped(table, markdown_text, "**{}**")
    return tabulate(body, header, "github", disable_numparse=True)


def latex_table(table: Table) -> str:
    """It needs the package booktabs."""
    header, *body = (" " + " & ".join(row) + r" \\" for row in _escaped(table, latex_text, r"\textbf{{{}}}"))
    start = rf"\begin{{tabular}}{{{'l' * len(table[0])}}}"
    return "\n".join([start, r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"])


def _escaped(table: Table, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    def shown(cell: str) -> str:
        text = escape(" ".join(cell.split()))
        return bold.format(text) if isinstance(cell, Bold) else text

    return [list(map(shown, row)) for row in table]


def records_table(records: Sequence[Mapping[str, Any]]) -> pa.Table:
    """A column for each name that any record has."""
    names = dict.fromkeys(name for record in records for name in record)
    return pa.table({name: [record.get(name) for record in records] for name in names})


def csv_bytes(table: pa.Table) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        write_csv([table], Path(scratch, "table.csv"))
        return Path(scratch, "table.csv").read_bytes()
