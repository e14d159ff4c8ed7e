"""Sort the documents of files into a file."""

import functools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from seedtopic.core.files.documents import Documents, stream_documents
from seedtopic.core.files.protection import require_apart, require_no_pipe_from, require_outside
from seedtopic.core.files.publishing import require_writable
from seedtopic.core.files.tables import write_tables, writer_for
from seedtopic.core.files.workbook_writer import checked_first, write_workbook
from seedtopic.core.fitted import Fit
from seedtopic.core.text.strings import as_strings
from seedtopic.streaming.batches import as_batches, side_by_side
from seedtopic.streaming.sorting import Predictor, Summary


def require_place(documents: Path, out: Path, predictor: Predictor, *, overwrite: bool) -> None:
    """Refuse now a file that cannot be written, or that would harm the documents."""
    writer_for(out)
    require_apart([documents], [out])
    require_no_pipe_from(documents, out)
    if predictor.keep or predictor.per_passage:
        require_outside(documents, out)
    require_writable(out.parent, [out.name], overwrite=overwrite)


def predict_here(
    fit: Fit, predictor: Predictor, documents: Path, reading: Mapping[str, Any], out: Path, *, overwrite: bool
) -> Summary:
    require_place(documents, out, predictor, overwrite=overwrite)
    pieces: Iterator[Documents] = stream_documents(documents, **reading)
    if writer_for(out) is write_workbook:
        pieces = checked_first(pieces, functools.partial(_known_cells, predictor), out)
    summary = Summary()
    with side_by_side(functools.partial(predictor, fit), as_batches(pieces), fit) as predictions:
        write_tables(summary.tables(predictions), out, overwrite=overwrite)
    return summary


def _known_cells(predictor: Predictor, documents: Documents) -> pa.Table:
    """What the results will hold at the least. Those for passages may leave out the texts."""
    columns = {"id": documents.ids} | ({} if predictor.per_passage else documents.columns)
    return pa.table({name: as_strings(cells) for name, cells in columns.items()})
