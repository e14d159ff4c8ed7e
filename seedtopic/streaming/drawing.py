"""Gather what a fit needs of a corpus: all of a small one, or a sample with the labelled documents."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seedtopic.core.config import Config
from seedtopic.core.dataset import Dataset
from seedtopic.core.files.documents import Documents, require_training_split
from seedtopic.core.files.label_files import LabelRow
from seedtopic.core.label_matching import documents_named, lost_gists, rows_with_gists, rows_with_ids
from seedtopic.core.recipe import Recipe
from seedtopic.core.sampling import HIGHEST_LOT, Limits, Lots, Lottery, Rows
from seedtopic.core.seeds import Seeds
from seedtopic.streaming.batches import Batch, Picked
from seedtopic.streaming.sources import Source

_DEV = "dev"
_QUOTED = Limits(20_000, 20_000_000)


class Material(NamedTuple):
    dataset: Dataset
    rows: list[int] | None
    """Those to fit, if not all."""
    dev: Documents | None
    documents: int
    """In the whole corpus."""
    quoted: Rows | None = None
    """Of a sample, those that the report may quote: a smaller sample, which also has the rare seeds."""

    @classmethod
    def whole(cls, documents: Documents) -> "Material":
        dev_rows = documents.split_rows().get(_DEV)
        dev = documents.take(dev_rows) if dev_rows else None
        return cls(Dataset(documents), documents.training_rows(), dev, len(documents.ids))


class _Found(NamedTuple):
    """In one batch."""

    documents: int
    splits: list[str]
    lots: Lots
    winners: Picked
    named: Picked
    """Those whose ids the labels may mean."""
    dev: Picked


@dataclass
class _Search:
    lottery: Lottery
    limits: Limits
    labels: Sequence[LabelRow]
    highest: int = HIGHEST_LOT
    """It falls as the sample fills, so that ever less of a batch is handed back."""

    def __call__(self, batch: Batch) -> _Found:
        splits, size = batch.documents.split_rows(), len(batch.dataset)
        rows = np.array(splits.get("train", ()), np.intp) if splits else np.arange(size)
        lots = self.lottery.lots(batch.dataset)
        rows = rows[lots.take(rows).winners(self.limits, self.highest)[0]]
        named, dev = (
            batch.picked(rows_with_ids(self.labels, batch.dataset)),
            batch.picked(splits.get(_DEV, ())),
        )
        return _Found(size, list(splits), lots.take(rows), batch.picked(rows), named, dev)


class _Sample:
    """The winners so far. The losers are dropped only now and then, since that takes a pass over all."""

    def __init__(self, search: _Search) -> None:
        self._search = search
        self._lots: list[Lots] = []
        self._picked: list[Picked] = []
        self._documents = self._characters = 0

    def add(self, lots: Lots, picked: Picked) -> None:
        self._lots.append(lots)
        self._picked.append(picked)
        self._documents += len(lots.lengths)
        self._characters += int(lots.lengths.sum())
        if not self._search.limits.allow(2 * self._documents, 2 * self._characters):
            self._drop_losers()

    def winners(self) -> tuple[Lots, Picked]:
        self._drop_losers()
        return self._lots[0], Picked.joined(self._picked)

    def _drop_losers(self) -> None:
        lots = Lots.joined(self._lots)
        rows, self._search.highest = lots.winners(self._search.limits, self._search.highest)
        starts = np.cumsum([0, *(len(part.places) for part in self._picked[:-1])])
        by_part = zip(self._picked, starts, np.split(rows, np.searchsorted(rows, starts[1:])), strict=True)
        self._lots, self._picked = [lots.take(rows)], [part.take(own - start) for part, start, own in by_part]
        self._documents = self._characters = 0


def sampled(
    source: Source, head: Documents, config: Config, recipe: Recipe, seeds: Seeds, labels: Sequence[LabelRow]
) -> Material:
    """What a fit would choose itself, if it held the corpus. `head` are the first documents."""
    labels = [label for label in labels if label.topic]
    search = _Search(Lottery.of(config, recipe, seeds, Dataset(head)), Limits.of(recipe), labels)
    sample, named, dev, total = _Sample(search), [], [], 0
    splits: dict[str, None] = {}
    with source.each(search) as results:
        for found in results:
            sample.add(found.lots, found.winners)
            named.append(found.named)
            dev.append(found.dev)
            splits |= dict.fromkeys(found.splits)
            total += found.documents
    require_training_split(splits)
    lots, chosen = sample.winners()
    quoted = chosen.places[lots.winners(_QUOTED)[0]]
    if labels:
        chosen = Picked.joined([chosen, _labelled(source, labels, Picked.joined(named))]).in_order()
    held_out = Picked.joined(dev).documents if _DEV in splits else None
    dataset = search.lottery.sample(Dataset(chosen.documents))
    return Material(dataset, None, held_out, total, np.searchsorted(chosen.places, quoted))


def _labelled(source: Source, labels: Sequence[LabelRow], named: Picked) -> Picked:
    """Only where a spreadsheet has changed an id does it take a search for the text."""
    if gists := lost_gists(labels, Dataset(named.documents)):
        with source.each(functools.partial(_picked, functools.partial(rows_with_gists, gists))) as results:
            named = Picked.joined([named, *results]).in_order()
    return named.take(np.unique(documents_named(labels, Dataset(named.documents))))


def _picked(find: Callable[[Dataset], list[int]], batch: Batch) -> Picked:
    return batch.picked(find(batch.dataset))
