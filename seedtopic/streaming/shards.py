"""A folder of shards, which the workers of a Dask cluster read themselves."""

import functools
import logging
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from itertools import chain
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any, NamedTuple

from seedtopic.core.files.columns import Column
from seedtopic.core.files.documents import Documents, joined, numbered_batches, padded
from seedtopic.core.files.formats import FILE_OPTIONS, shards_of
from seedtopic.core.files.ids import IdCheck, IdFacts
from seedtopic.core.fitted import Fit
from seedtopic.core.runtime import choose_device
from seedtopic.core.sampling import Limits, size_of
from seedtopic.core.storage import MANIFEST, WEIGHTS, model_files, model_from
from seedtopic.errors import SeedTopicError
from seedtopic.experiments.dask_client import Connection, WorkerDied
from seedtopic.registry.plugins import Plugin
from seedtopic.registry.sources import all_plugins
from seedtopic.streaming.batches import Batch, Result, as_batches, started_ahead

logger = logging.getLogger(__name__)


class Survey(NamedTuple):
    """What one reading of a shard shows."""

    ids: IdFacts
    characters: int
    columns: list[str]
    remarks: list[str]
    """What the reader had to say, such as a guess at the encoding."""


@dataclass(frozen=True)
class Shard:
    path: Path
    name: str
    """Its path inside the folder."""
    reading: Mapping[str, Any]
    stamp: tuple[int, int]
    """Its size and time, as they were at the start."""
    survey: Survey = Survey(IdFacts(), 0, [], [])  # noqa: RUF009
    first: int = 0
    """The number of documents in the shards before it."""
    columns: Sequence[str] = ()
    """Those of all shards."""

    def batches(self) -> Iterator[Batch]:
        pieces = numbered_batches(self.path, IdCheck(self.first), **self.reading)
        yield from as_batches((padded(piece, self.columns) for piece in pieces), self.first)
        if _stamp_of(self.path) != self.stamp:
            raise SeedTopicError(f"{self.path} has changed during the run. Run it again.")


class TravellingModel(NamedTuple):
    manifest: bytes
    weights: bytes
    device: str | None
    plugins: tuple[Plugin, ...]

    @classmethod
    def of(cls, fit: Fit, device: str | None) -> "TravellingModel":
        files = model_files(fit)
        return cls(files[MANIFEST], files[WEIGHTS], device, tuple(all_plugins()))

    @functools.lru_cache(1)  # noqa: B019  (a worker opens it once for all of its shards)
    def opened(self) -> Fit:
        for plugin in self.plugins:
            plugin.load()
        return model_from(self.manifest, self.weights, choose_device(self.device))


def find_shards(documents: Path, reading: Mapping[str, Any]) -> list[Shard]:
    options = {name: reading[name] for name in FILE_OPTIONS if name in reading}
    text = reading.get("text_column") or (reading.get("preferred") or {}).get("text", "text")
    root, names = shards_of(documents, [Column("text", text)], **options)
    root = root.absolute()
    return [Shard(root / name, name.as_posix(), reading, _stamp_of(root / name)) for name in names]


def surveyed(
    cluster: Connection, documents: Path, shards: Sequence[Shard], known: Mapping[str, Survey]
) -> list[Shard]:
    """The shards that have rows, each with its place in the whole. Those not `known` are read for that."""
    unknown = [shard for shard in shards if shard.name not in known]
    found = run_each(cluster, _survey, unknown)
    surveys = {**known, **{shard.name: survey for shard, survey in zip(unknown, found, strict=True)}}
    columns = list(dict.fromkeys(chain.from_iterable(surveys[shard.name].columns for shard in shards)))
    placed, ids = [], IdFacts()
    for shard in shards:
        if (survey := surveys[shard.name]).ids.rows:
            placed.append(replace(shard, survey=survey, first=ids.rows, columns=columns))
            ids = ids.plus(survey.ids)
    for remark in chain.from_iterable(shard.survey.remarks for shard in placed):
        logger.warning("%s", remark)
    ids.report(documents)
    return placed


def run_each(
    cluster: Connection,
    task: Callable[..., Result],
    shards: Sequence[Shard],
    *arguments: object,
    lead: Callable[[int], int] | None = None,
) -> Iterator[Result]:
    """`task(shard, *arguments)` for each, in order. Without a `lead`, all start at once."""
    futures = ((shard, cluster.submit(task, shard, *arguments)) for shard in shards)
    for shard, future in started_ahead(futures, lead or (lambda done: len(shards))):
        try:
            yield cluster.result(future)
        except WorkerDied:
            raise SeedTopicError(
                f"Several workers died on {shard.path}, perhaps for lack of memory. {cluster.advice}."
            ) from None


class ClusterSource:
    """For a fit. The workers read the shards again for each pass."""

    def __init__(
        self, cluster: Connection, documents: Path, reading: Mapping[str, Any], device: str | None
    ) -> None:
        self._cluster, self._device = cluster, device
        self._shards = surveyed(cluster, documents, find_shards(documents, reading), {})

    def start(self, limits: Limits) -> tuple[Documents, bool]:
        surveys = [shard.survey for shard in self._shards]
        if limits.allow(sum(s.ids.rows for s in surveys), sum(s.characters for s in surveys)):
            return joined(self._results(_each, _documents)), True
        return next(run_each(self._cluster, _head, self._shards[:1])), False

    def each(self, work: Callable[[Batch], Result]) -> AbstractContextManager[Iterator[Result]]:
        return nullcontext(self._results(_each, work))

    def each_with(
        self, fit: Fit, work: Callable[[Fit, Batch], Result]
    ) -> AbstractContextManager[Iterator[Result]]:
        model = self._cluster.shared(TravellingModel.of(fit, self._device))
        return nullcontext(self._results(_each_with, model, work))

    def _results(self, task: Callable[..., Iterable[Any]], *arguments: object) -> Iterator[Any]:
        """It starts slowly, so that the first results can tell later tasks what not to send."""
        return chain.from_iterable(
            run_each(
                self._cluster,
                task,
                self._shards,
                *arguments,
                lead=lambda done: min(2 * done, 2 * self._cluster.threads()),
            )
        )


def _stamp_of(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _survey(shard: Shard) -> Survey:
    if not shard.path.exists():
        raise SeedTopicError(
            f"A worker cannot see {shard.path}. All machines need the files at the same path."
        )
    ids, characters, columns = IdCheck(), 0, []
    with _warnings_logged() as remarks:
        for piece in numbered_batches(shard.path, ids, **shard.reading):
            characters, columns = characters + size_of(piece.texts)[1], list(piece.columns)
    return Survey(ids.facts(), characters, columns, [record.getMessage() for record in remarks])


@contextmanager
def _warnings_logged() -> Iterator[list[logging.LogRecord]]:
    """By this thread. A worker's own log is not in front of the user."""
    handler, thread = BufferingHandler(sys.maxsize), threading.get_ident()
    handler.addFilter(lambda record: record.thread == thread and record.levelno >= logging.WARNING)
    logging.getLogger("seedtopic").addHandler(handler)
    try:
        yield handler.buffer
    finally:
        logging.getLogger("seedtopic").removeHandler(handler)


def _documents(batch: Batch) -> Documents:
    return batch.documents


def _head(shard: Shard) -> Documents:
    return next(shard.batches()).documents


def _each(shard: Shard, work: Callable[[Batch], Result]) -> list[Result]:
    return list(map(work, shard.batches()))


def _each_with(shard: Shard, model: TravellingModel, work: Callable[[Fit, Batch], Result]) -> list[Result]:
    return _each(shard, functools.partial(work, model.opened()))
