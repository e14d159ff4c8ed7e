"""The steps of a fit from files to files, before and after the learning itself."""

import functools
import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from seedtopic.core.assignments import assign
from seedtopic.core.config import Config
from seedtopic.core.declared import Declared
from seedtopic.core.files.documents import stream_documents
from seedtopic.core.files.label_files import LabelRow, label_rows
from seedtopic.core.files.protection import require_apart
from seedtopic.core.files.publishing import require_writable
from seedtopic.core.files.seed_files import read_seed_file
from seedtopic.core.files.spool import Spool
from seedtopic.core.fitted import Fit
from seedtopic.core.kept import Keep, names_to_read
from seedtopic.core.sampling import Limits
from seedtopic.core.seeds import Seeds
from seedtopic.core.text.inputs import Input
from seedtopic.evaluation.evidence import Evidence
from seedtopic.evaluation.results import RESULT_FILES, Part, write_results
from seedtopic.experiments.dask_client import Connection
from seedtopic.streaming.batches import Batch
from seedtopic.streaming.drawing import Material, sampled
from seedtopic.streaming.shards import ClusterSource
from seedtopic.streaming.sorting import part_of_results
from seedtopic.streaming.sources import LocalSource, Source

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Prepared:
    """What to fit, and the way from that fit to the results for the whole corpus."""

    material: Material
    seeds: Seeds
    labels: list[LabelRow] | None
    write: Callable[[Fit], Counter[str]]


@contextmanager
def prepared(
    config: Config,
    documents: Path,
    out: Path,
    guidance: Mapping[str, Any],
    reading: Mapping[str, Any],
    *,
    keep: Keep,
    overwrite: bool,
    cluster: str | None,
    device: str | None,
) -> Iterator[Prepared]:
    """`guidance` has the seeds, and any labels, links and the like, as files or as data.

    Seeds and labels are read first, since a mistake in them shows at once.
    """
    others = _files_among(list(guidance.values()))
    require_apart([documents, *others], [out / name for name in RESULT_FILES])
    require_writable(out, RESULT_FILES, overwrite=overwrite)
    given, labels, recipe = guidance["seeds"], guidance.get("labels"), config.build()[0]
    seed_file = read_seed_file(Path(given)) if isinstance(given, str | PathLike) else None
    labels = None if labels is None else label_rows(labels)
    reading = {
        "leave_out": [*others, out],
        **reading,
        "keep": names_to_read(keep, Declared.by(recipe).columns),
    }
    with _opened(documents, reading, out, cluster, device) as source:
        # Links name documents by id, and are checked against all of them.
        head, is_whole = source.start(Limits.of(recipe) if guidance.get("links") is None else Limits())
        seeds = Seeds.parse(seed_file.settled(Input(head.texts)).topics if seed_file else given)
        material = (
            Material.whole(head) if is_whole else sampled(source, head, config, recipe, seeds, labels or [])
        )
        logger.info("Read %s documents from %s", f"{material.documents:,}", documents)
        del head

        def write(fit: Fit) -> Counter[str]:
            evidence = Evidence(assign(fit, material.dataset.take(material.quoted), as_fitted=is_whole))
            if is_whole:
                return write_results(evidence, [Part.of(evidence, keep)], out, overwrite=overwrite)
            with source.each_with(fit, functools.partial(part_of_results, keep)) as parts:
                return write_results(evidence, parts, out, overwrite=overwrite)

        yield Prepared(material, seeds, labels, write)


@contextmanager
def _opened(
    documents: Path, reading: Mapping[str, Any], out: Path, cluster: str | None, device: str | None
) -> Iterator[Source]:
    if cluster is not None:
        with Connection(cluster, "No results were written") as connection:
            yield ClusterSource(connection, documents, reading, device)
        return
    with closing(stream_documents(documents, **reading)) as pieces, Spool[Batch](out) as spool:
        yield LocalSource(pieces, spool)


def _files_among(inputs: Sequence[Any]) -> list[Path]:
    """Labels may be a list of files."""
    single = (one for some in inputs for one in (some if isinstance(some, list) else [some]))
    return [Path(one) for one in single if isinstance(one, str | PathLike)]
