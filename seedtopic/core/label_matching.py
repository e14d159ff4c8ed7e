"""Find the documents and the topics that the rows of a labels file name."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from numbers import Integral

from rapidfuzz.distance import DamerauLevenshtein

from seedtopic.core.dataset import Dataset
from seedtopic.core.files.label_files import SHOWN_CHARACTERS, LabelRow
from seedtopic.core.labels import read_label
from seedtopic.core.names import name_key
from seedtopic.errors import SeedTopicError, quoted

OTHER = "other"
Topics = tuple[str, ...]
"""A document's topics, the main one first. It is empty for a document that has none of the named topics."""
_FREE_TOPIC = re.compile(r"unseeded-\d+|\(+other\)+")
_WHOLE_NUMBER = re.compile(r"\+?0*(\d+?)(?:[.,]0+)?$")
_LETTERS_PER_SLIP = 4
_MOST_SLIPS = 2


def id_texts(dataset: Dataset, first: int = 1) -> list[str]:
    """The ids as a file has them. Documents without any are numbered from `first`."""
    ids = range(first, first + len(dataset)) if dataset.ids is None else dataset.ids
    return [str(id).strip() for id in ids]


def documents_named(rows: Sequence[LabelRow], dataset: Dataset) -> list[int]:
    """Each row's document. Without ids, whole numbers count from 0 and a file's ids from 1."""
    finder = _Finder(dataset, 0 if all(isinstance(row.id, Integral) for row in rows) else 1)
    found = [finder.candidates(row) for row in rows]
    if unknown := [str(row.id) for row, documents in zip(rows, found, strict=True) if not documents]:
        raise SeedTopicError(
            f"The labels name {len(unknown):,} ids that no document has: {quoted(unknown)}. "
            "Check --id-column, or remove those rows."
        )
    if shared := [str(row.id) for row, documents in zip(rows, found, strict=True) if len(documents) > 1]:
        raise SeedTopicError(
            f"Labels name ids that several documents have: {quoted(shared)}. Make ids unique."
        )
    changed = [
        str(row.id)
        for row, [at] in zip(rows, found, strict=True)
        if _differ(row.text, dataset.source.text(at))
    ]
    if 2 * len(changed) > len(rows):
        raise SeedTopicError(
            f"The texts beside the ids {quoted(changed)} are not those of these documents. "
            "Give the documents that were labelled, or remove the labels' column text."
        )
    return [document for [document] in found]


def rows_with_ids(rows: Sequence[LabelRow], dataset: Dataset) -> list[int]:
    """The documents that the rows may name by their ids."""
    named = {_plain_id(str(row.id).strip()) for row in rows}
    return [at for at, id in enumerate(id_texts(dataset)) if _plain_id(id) in named] if named else []


def lost_gists(rows: Sequence[LabelRow], dataset: Dataset) -> set[str]:
    """What is left of the rows' texts, where no document has that under the row's id."""
    finder = _Finder(dataset, 1)
    return {_gist(row.text or "") for row in rows if not finder.agreeing(row)} - {""}


def rows_with_gists(gists: Collection[str], dataset: Dataset) -> list[int]:
    return [at for at in range(len(dataset)) if _gist(dataset.source.text(at)) in gists]


class _Finder:
    """A spreadsheet turns the id 007 into 7 and 1-2 into a date, so a row's text comes before its id."""

    def __init__(self, dataset: Dataset, first: int) -> None:
        self._source, self._ids = dataset.source, id_texts(dataset, first)
        self._by_id = _places(self._ids)

    def named(self, row: LabelRow) -> list[int]:
        id = str(row.id).strip()
        return self._by_id.get(id) or self._by_plain_id.get(_plain_id(id), [])

    def agreeing(self, row: LabelRow) -> list[int]:
        gist = _gist(row.text or "")
        return [at for at in self.named(row) if _gist(self._source.text(at)) == gist]

    def candidates(self, row: LabelRow) -> list[int]:
        id, named = str(row.id).strip(), self.named(row)
        if not (gist := _gist(row.text or "")):
            return named
        if agreeing := self.agreeing(row):
            return agreeing
        copies = self._by_gist.get(hash(gist), [])
        return ([at for at in copies if _plain_id(self._ids[at]) == _plain_id(id)] or copies)[:1] or named

    @cached_property
    def _by_plain_id(self) -> dict[object, list[int]]:
        return _places(map(_plain_id, self._ids))

    @cached_property
    def _by_gist(self) -> dict[object, list[int]]:
        return _places(hash(_gist(self._source.text(row))) for row in range(len(self._source)))


def _places(keys: Iterable[object]) -> dict[object, list[int]]:
    places = defaultdict(list)
    for place, key in enumerate(keys):
        places[key].append(place)
    return places


def _plain_id(id: str) -> str:
    """Without the apostrophe that guards a formula, leading zeros, or the decimals of a whole number."""
    number = _WHOLE_NUMBER.match(id := id.removeprefix("'"))
    return number[1] if number else id


def _gist(text: str) -> str:
    """What a spreadsheet leaves as it is."""
    return re.sub(r"[\W_]+", "", text[:SHOWN_CHARACTERS]).casefold()


def _differ(shown: str | None, text: str) -> bool:
    """Only ASCII counts, since Excel garbles other letters in a CSV file."""
    first, second = (
        re.sub(r"[^a-zA-Z0-9]+", "", part[:SHOWN_CHARACTERS]).lower() for part in (shown or "", text)
    )
    return not second.startswith(first)


def topics_named(cells: Iterable[str], known: Collection[str]) -> tuple[dict[str, Topics], list[str]]:
    """What each cell says, and the topics among them that are not `known`, in alphabetical order."""
    names = {name_key(name): name for name in known}
    read: dict[str, Topics] = {}
    for cell in sorted(set(cells)):
        typed = read_label(cell, names).names
        if typed == [cell] and name_key(cell) not in names:
            typed = [part.strip() for part in cell.split(";") if part.strip()] or typed
        read[cell] = tuple(dict.fromkeys(filter(None, (_topic(name, names) for name in typed))))
    return read, sorted(set(names.values()) - set(known))


def _topic(typed: str, names: dict[str, str]) -> str | None:
    """A new topic is added to `names`."""
    key = name_key(typed)
    if key not in names and key.removeprefix("'") in names:
        key = key.removeprefix("'")
    if key in names:
        return names[key]
    if key == OTHER or _FREE_TOPIC.fullmatch(key):
        return None
    if not re.search(r"\w", key) or not typed.isprintable():
        raise SeedTopicError(
            f"The label {typed[:60]!r} cannot name a topic. If you are unsure, leave it empty."
        )
    for other, name in (names | {OTHER: OTHER}).items():
        if _is_near(key, other):
            raise SeedTopicError(
                f"The label {typed!r} names no topic. Did you mean {name!r}? Join several topics by ';', "
                "and give a new topic a name that differs more, or a seed."
            )
    names[key] = typed
    return typed


def _is_near(key: str, known: str) -> bool:
    """A slip of the keys, a level of a nested name, or a list. Names that differ in a number are distinct."""
    if key in known.split("/") or known in map(str.strip, re.split("[,|]", key)):
        return True
    first, second = (re.sub(r"[\W_]+", "", name) for name in (key, known))
    slips = min(_MOST_SLIPS, max(len(first), len(second)) // _LETTERS_PER_SLIP)
    return re.findall(r"\d+", key) == re.findall(r"\d+", known) and (
        DamerauLevenshtein.distance(first, second) <= slips
    )
