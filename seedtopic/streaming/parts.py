"""Predict on a cluster: each shard's results go to a Parquet file, which says what it was made from."""

import functools
import hashlib
import json
import logging
import os
import shutil
import uuid
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet

from seedtopic.core.files.ids import IdFacts
from seedtopic.core.files.protection import require_outside
from seedtopic.core.files.publishing import require_writable
from seedtopic.core.files.tables import write_parquet, write_tables, writer_for
from seedtopic.core.files.workbook_writer import require_rows, write_workbook
from seedtopic.core.fitted import Fit
from seedtopic.core.progress import steps_with_progress
from seedtopic.errors import SeedTopicError, quoted
from seedtopic.experiments.dask_client import Connection
from seedtopic.streaming.predicting import require_place
from seedtopic.streaming.shards import Shard, Survey, TravellingModel, find_shards, run_each, surveyed
from seedtopic.streaming.sorting import Predictor, Summary

logger = logging.getLogger(__name__)
_ADVICE = "Finished shards are kept, so run the command again"
_ENDING, _NOTE, _COMPLETE, _UNFINISHED = ".parquet", "seedtopic", "_SUCCESS", ".seedtopic-unfinished"


class _Note(NamedTuple):
    """It stands in a part's footer, so that a part is either whole with it or not there."""

    origin: str
    """A digest of the shard's stamp and of how it was read."""
    making: str
    """A digest of all else that decided the results."""
    survey: Survey
    summary: Summary

    def as_json(self) -> str:
        return json.dumps([self.origin, self.making, self.survey, self.summary.sizes, self.summary.is_unlike])

    @classmethod
    def read(cls, part: Path) -> "_Note | None":
        try:
            note = (pyarrow.parquet.read_metadata(part).metadata or {})[_NOTE.encode()]
            origin, making, (ids, *survey), sizes, is_unlike = json.loads(note)
            return cls(origin, making, Survey(IdFacts(*ids), *survey), Summary(Counter(sizes), is_unlike))
        except (OSError, KeyError, ValueError, TypeError):
            return None


def predict_on_cluster(
    fit: Fit,
    predictor: Predictor,
    documents: Path,
    reading: Mapping[str, Any],
    out: Path,
    *,
    overwrite: bool,
    address: str,
    device: str | None,
) -> Summary:
    """An `out` without an ending is the folder for the parts. Any other is joined from hidden ones."""
    is_joined = bool(out.suffix) and not out.is_dir()
    if is_joined:
        require_place(documents, out, predictor, overwrite=overwrite)
    else:
        require_outside(documents, out / f"part{_ENDING}")
    folder = (out.with_name(f".{out.name}.parts") if is_joined else out).absolute()
    require_writable(folder, [_COMPLETE], overwrite=True)
    shards, model = find_shards(documents, reading), TravellingModel.of(fit, device)
    if inside := [shard.name for shard in shards if folder.resolve() in shard.path.resolve().parents]:
        raise SeedTopicError(f"{out} holds the documents {quoted(inside)}. Choose another --out.")
    parts = _Parts(folder, _digest(model.manifest.decode(), vars(predictor)))
    with Connection(address, _ADVICE) as cluster:
        shards = surveyed(cluster, documents, shards, parts.surveys(shards))
        if is_joined and writer_for(out) is write_workbook:
            require_rows(sum(shard.survey.ids.rows for shard in shards))
        missing = parts.make_room(shards, overwrite=overwrite or is_joined)
        logger.info("Sorting %s of %s shards", f"{len(missing):,}", f"{len(shards):,}")
        results = run_each(
            cluster, _write_part, missing, cluster.shared(model), predictor, folder, parts.making
        )
        for _ in steps_with_progress("Shard", len(missing)):
            next(results)
    summary = parts.complete(shards)
    if is_joined:
        write_tables(parts.tables(shards), out, overwrite=overwrite)
        shutil.rmtree(folder)
    return summary


class _Parts:
    def __init__(self, folder: Path, making: str) -> None:
        self._folder, self.making = folder, making
        self._notes = {part: _Note.read(part) for part in folder.rglob(f"*{_ENDING}")}

    def surveys(self, shards: Sequence[Shard]) -> dict[str, Survey]:
        """Of the shards that have not changed since their part was made, and need no reading."""
        notes = ((shard, self._notes.get(_part_of(shard, self._folder))) for shard in shards)
        return {shard.name: note.survey for shard, note in notes if note and note.origin == _origin(shard)}

    def make_room(self, shards: Sequence[Shard], *, overwrite: bool) -> list[Shard]:
        """Remove the parts that would not belong to these results. Returns the shards that are left to do."""
        wanted = {_part_of(shard, self._folder): shard for shard in shards}
        done = {
            part
            for part, shard in wanted.items()
            if (note := self._notes.get(part)) and note[:2] == (_origin(shard), _making(shard, self.making))
        }
        others = [part for part, note in self._notes.items() if part not in done and (note or part in wanted)]
        if others and not overwrite:
            raise SeedTopicError(
                f"{self._folder} holds results for other documents, options or another model: "
                f"{quoted(part.name for part in others)}. Choose another place, or replace them with "
                "--overwrite (in Python, overwrite=True)."
            )
        (self._folder / _UNFINISHED).mkdir(parents=True, exist_ok=True)
        for file in [self._folder / _COMPLETE, *others]:
            file.unlink(missing_ok=True)
        return [shard for part, shard in wanted.items() if part not in done]

    def complete(self, shards: Sequence[Shard]) -> Summary:
        summary = Summary()
        for shard in shards:
            note = _Note.read(part := _part_of(shard, self._folder))
            if note is None or note.making != _making(shard, self.making):
                raise SeedTopicError(
                    f"{part} is missing, or another run wrote it. All machines need it at the same path."
                )
            summary.add(note.summary)
        shutil.rmtree(self._folder / _UNFINISHED, ignore_errors=True)  # what killed workers left
        (self._folder / _COMPLETE).touch()
        return summary

    def tables(self, shards: Sequence[Shard]) -> Iterator[pa.Table]:
        for shard in shards:
            with pyarrow.parquet.ParquetFile(_part_of(shard, self._folder)) as file:
                for group in range(file.num_row_groups):
                    yield file.read_row_group(group).replace_schema_metadata()


def _write_part(
    shard: Shard, model: TravellingModel, predictor: Predictor, folder: Path, making: str
) -> None:
    """A lock, as `publishing` takes one, would outlive a killed worker."""
    part, draft, summary = _part_of(shard, folder), folder / _UNFINISHED / uuid.uuid4().hex, Summary()
    note = _Note(_origin(shard), _making(shard, making), shard.survey, summary)
    try:
        predictions = map(functools.partial(predictor, model.opened()), shard.batches())
        write_parquet(summary.tables(predictions), draft, lambda: {_NOTE: note.as_json()})
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        part.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(part)
    except OSError as error:
        raise SeedTopicError(
            f"A worker cannot write to {folder}: {error.strerror or error}. {_ADVICE}."
        ) from None


def _part_of(shard: Shard, folder: Path) -> Path:
    return folder / (shard.name + _ENDING)


def _origin(shard: Shard) -> str:
    return _digest(shard.stamp, {name: value for name, value in shard.reading.items() if name != "leave_out"})


def _making(shard: Shard, making: str) -> str:
    """The other shards matter by their columns and, where rows are numbered, by their rows."""
    return _digest(making, shard.columns, shard.first if shard.survey.ids.missing else None)


def _digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
