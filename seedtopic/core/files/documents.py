"""Read a file of documents."""

import warnings
from dataclasses import dataclass
from pathlib import Path

from seedtopic.core.files.columns import Column
from seedtopic.core.files.decoding import read_text
from seedtopic.core.files.delimited import read_delimited
from seedtopic.core.files.json_lines import read_json_lines
from seedtopic.errors import SeedTopicError, SeedTopicWarning, quoted

_READERS = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
}


@dataclass(frozen=True)
class Documents:
    """The rows of a file, in order. `labels` and `splits` are there only when asked for."""

    ids: list[str]
    texts: list[str]
    labels: list[str] | None = None
    splits: list[str] | None = None

    def by_split(self) -> dict[str, "Documents"]:
        """The documents of each split, under its name in lower case."""
        rows: dict[str, list[int]] = {}
        for row, split in enumerate(self.splits or ()):
            rows.setdefault(split.strip().lower(), []).append(row)
        return {split: self._take(chosen) for split, chosen in rows.items()}

    def for_training(self) -> "Documents":
        """The rows marked `train`."""
        splits = self.by_split()
        if "train" not in splits:
            raise SeedTopicError(
                f"No row is marked 'train' in the split column, which holds {quoted(splits)}. "
                "Mark the rows to fit, or leave out --split-column."
            )
        return splits["train"]

    def _take(self, rows: list[int]) -> "Documents":
        labels = self.labels and [self.labels[row] for row in rows]
        return Documents([self.ids[row] for row in rows], [self.texts[row] for row in rows], labels)


def read_documents(
    path: str | Path,
    *,
    text_column: str = "text",
    id_column: str | None = None,
    label_column: str | None = None,
    split_column: str | None = None,
    encoding: str | None = None,
) -> Documents:
    """Read CSV, TSV or JSON Lines, gzipped or not. Without an id column, rows are numbered from 1."""
    path = Path(path)
    reader = _READERS.get(Path(path.name.lower().removesuffix(".gz")).suffix)
    if reader is None:
        raise SeedTopicError(
            f"Cannot tell the format of {path}. Give a file that ends in {', '.join(_READERS)}, "
            "with .gz added if it is gzipped."
        )
    columns = [Column("text", text_column), Column("id", id_column or "id", required=id_column is not None)]
    columns += [
        Column(role, name) for role, name in (("label", label_column), ("split", split_column)) if name
    ]
    text = read_text(path, encoding)
    try:
        cells = reader(text, columns)
    except SeedTopicError as error:
        raise SeedTopicError(f"{path}: {error}") from None
    texts = cells["text"]
    if not texts:
        raise SeedTopicError(f"{path} has a header but no documents.")
    ids = cells.get("id") or [str(number) for number in range(1, len(texts) + 1)]
    if repeats := len(ids) - len(set(ids)):
        message = f"{path}: {repeats:,} rows repeat an earlier id. Match the results to them by position."
        warnings.warn(message, SeedTopicWarning, stacklevel=2)
    return Documents(ids, texts, cells.get("label"), cells.get("split"))
