"""What the documents are. Nothing here depends on the seeds."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from seedtopic.core.files.documents import Documents
from seedtopic.core.names import find_name
from seedtopic.core.text.counting import Counts, count_words
from seedtopic.core.text.inputs import Input, column_words, one_each
from seedtopic.core.text.languages import likeliest_language
from seedtopic.core.text.patterns import Patterns
from seedtopic.core.text.rules import TextRules
from seedtopic.core.text.strings import taken
from seedtopic.errors import SeedTopicError, quoted

_Made = TypeVar("_Made")


class Dataset:
    """Documents with their ids and other columns. It is tokenized once, however often it is fitted or sorted.

    `documents` are texts, token lists, what `read_documents` returned, or a sparse matrix of counts with the
    word of each column in `vocabulary`.
    """

    def __init__(
        self,
        documents: Any,
        ids: Iterable[object] | None = None,
        columns: Mapping[str, Iterable[object]] | None = None,
        *,
        vocabulary: Iterable[str] | Mapping[str, int] | None = None,
    ) -> None:
        self.named_columns: Mapping[str, str] = {}
        if isinstance(documents, Documents):
            self.named_columns = documents.named_columns
            ids = documents.ids if ids is None else ids
            columns = {**documents.columns, **(columns or {})}
            documents = documents.texts
        is_checked = isinstance(documents, Input)
        self.source: Input = documents if is_checked else Input.of(documents, column_words(vocabulary))
        self.ids = None if ids is None else one_each("ids", ids, len(self))
        self.columns = {
            name: one_each(f"values of {name!r}", cells, len(self)) for name, cells in (columns or {}).items()
        }
        self.drawn_under: TextRules | None = None
        """For a fit's sample of a larger corpus, the rules by which its seeds were looked for."""
        self._rules: dict[tuple[object, ...], TextRules] = {}
        self._counts: dict[TextRules, Counts] = {}
        self._latest: tuple[TextRules, Patterns, Counts] | None = None
        self._remembered: tuple[object, Any] | None = None

    @classmethod
    def of(cls, documents: Any, vocabulary: Iterable[str] | Mapping[str, int] | None = None) -> "Dataset":
        """A dataset as it is, or else a new one."""
        return documents if isinstance(documents, Dataset) else cls(documents, vocabulary=vocabulary)

    def __len__(self) -> int:
        return len(self.source)

    def column(self, name: str, purpose: str = "You asked for") -> Sequence[Any]:
        """Letter case is ignored. `purpose` starts the message if there is no such column."""
        if (known := find_name(name, self.columns)) is None:
            raise SeedTopicError(
                f"{purpose} the column {name!r}, and the documents have {quoted(self.columns) or 'none'}. "
                f"Give them as Dataset(texts, columns={{{name!r}: ...}}) or "
                f"read_documents(path, keep=[{name!r}])."
            )
        return self.columns[known]

    def rules(
        self, language: str, *, whitespace: bool, stem: bool, rows: Sequence[int] | None = None
    ) -> TextRules:
        """How to read these documents. The language `auto` is detected from those in `rows`."""
        sample = self.source.sample(rows) if language == "auto" else ""
        drawn_under = self.drawn_under  # its language has been announced
        if drawn_under and (language != "auto" or likeliest_language(sample) == drawn_under.language):
            return drawn_under
        if (key := (language, sample, whitespace, stem)) not in self._rules:
            self._rules[key] = TextRules.choose(language, sample, whitespace=whitespace, stem=stem)
        return self._rules[key]

    def counts(self, rules: TextRules, patterns: Patterns | None = None) -> Counts:
        """Every word's counts, and those of the seeds' phrases and wildcards in `patterns`."""
        if rules not in self._counts:
            self._counts[rules] = count_words(self.source, rules)
        if not patterns:
            return self._counts[rules]
        latest = self._latest
        if latest is None or latest[:2] != (rules, patterns):
            latest = self._latest = rules, patterns, self._counts[rules].with_patterns(patterns)
        return latest[2]

    def remembered(self, key: object, make: Callable[[], _Made], serves: Callable[[_Made], bool]) -> _Made:
        """Something made from these texts, such as their passages. The latest is kept while it `serves`."""
        latest = self._remembered
        if latest is None or latest[0] != key or not serves(latest[1]):
            latest = self._remembered = key, make()
        return latest[1]

    def take(self, rows: Any) -> "Dataset":
        """These rows, with whatever has been counted of them."""
        if rows is None:
            return self
        some = Dataset(
            self.source.take(rows),
            None if self.ids is None else taken(self.ids, rows),
            {name: taken(cells, rows) for name, cells in self.columns.items()},
        )
        some.named_columns = self.named_columns
        some._counts = {rules: counts.take(rows) for rules, counts in self._counts.items()}
        if self._latest is not None:
            rules, patterns, counts = self._latest
            is_unchanged = counts is self._counts[rules]
            some._latest = rules, patterns, some._counts[rules] if is_unchanged else counts.take(rows)
        return some

    def with_ids(self, ids: Iterable[object] | None) -> "Dataset":
        """The same documents under these ids, if any are given. The two share their counts."""
        if ids is None:
            return self
        named = copy.copy(self)
        named.ids = one_each("ids", ids, len(self))
        return named
