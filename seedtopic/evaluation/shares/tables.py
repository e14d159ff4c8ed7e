"""The shares of groups of documents, and a table of documents for a regression."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from seedtopic.core.assignments import Assignments
from seedtopic.core.files.publishing import publishing
from seedtopic.core.files.tables import writer_for
from seedtopic.core.kept import beside, kept_columns, without_texts
from seedtopic.core.names import with_other
from seedtopic.evaluation.audits.corrected_shares import corrected_shares
from seedtopic.evaluation.audits.samples import Sample
from seedtopic.evaluation.shares.groups import Groups
from seedtopic.evaluation.shares.intervals import Estimates, mean_shares
from seedtopic.evaluation.shares.plot import PICTURES, as_markup, save_pictures
from seedtopic.evaluation.truth import named_shares

# A number with a leading zero or over 15 digits is a code.
_QUANTITY = r"[+-]?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:[eE][+-]?\d+)?"


@dataclass(frozen=True, eq=False)
class GroupShares:
    """Each topic's mean share in each group of documents. A notebook shows the picture."""

    groups: Groups
    topics: list[str]
    estimates: Estimates
    is_corrected: bool = False
    """Whether an audit's sample gave the estimates. Only then do the intervals hold the model's own error."""

    @classmethod
    def of(cls, assignments: Assignments, groups: Groups, sample: Any = None) -> "GroupShares":
        if sample is None:
            estimates = mean_shares(named_shares(assignments), groups.of_documents, len(groups.names))
        else:
            estimates = corrected_shares(assignments, groups, Sample.read(sample, assignments))
        return cls(groups, with_other(assignments.fit.named_topics), estimates, sample is not None)

    @property
    def caption(self) -> str:
        if self.is_corrected:
            return "Share of the documents, corrected by a labelled sample, with 95% intervals."
        return "Mean share of a document's words. The 95% intervals leave out the model's own error."

    def table(self) -> pa.Table:
        """`group,topic,documents,share,low,high`. `caption` says what the intervals cover."""
        groups, topics = np.indices(self.estimates.share.shape).reshape(2, -1)
        return pa.table(
            {
                "group": pa.array(self.groups.names).take(groups),
                "topic": pa.array(self.topics).take(topics),
                "documents": self.groups.sizes[groups],
                **{name: values.ravel().round(6) for name, values in self.estimates._asdict().items()},
            }
        )

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write the table to `path`, and the picture beside it as PNG and SVG."""
        file = Path(path)
        write = writer_for(file)
        with publishing(file.parent, share_files(file), overwrite=overwrite) as staging:
            write([self.table()], staging / file.name)
            save_pictures(self.groups, self.topics, self.estimates, self.caption, staging / file.name)

    def _repr_svg_(self) -> str:
        return as_markup(self.groups, self.topics, self.estimates, self.caption)


def share_files(table: Path) -> list[str]:
    """The names of the table's file and of its pictures."""
    return [table.name, *(table.with_suffix(ending).name for ending in PICTURES)]


def regression_table(assignments: Assignments) -> pd.DataFrame:
    """A row for each document, with its shares under names that a formula takes, and its other columns."""
    results = assignments.table()
    names = [f"p_{topic}" for topic in with_other(assignments.fit.named_topics)]
    plain = [re.sub(r"\W", "_", name) for name in names]
    own = {
        "id": results["id"],
        "status": results["status"],
        "words": assignments.counts.matrix.sum(axis=1).astype(int),
    }
    shares = named_shares(assignments).astype(float).T
    own |= dict(zip(plain if len(set(plain)) == len(plain) else names, shares, strict=True))
    kept = beside(own, kept_columns(assignments.dataset, without_texts(assignments.dataset)))
    frame = pa.table(own | kept).to_pandas()
    for name in (name for name, cells in kept.items() if pa.types.is_string(cells.type)):
        cells = frame[name].str.strip().replace(["", "NA"], None)
        if cells.notna().any() and cells.dropna().str.fullmatch(_QUANTITY).all():
            frame[name] = pd.to_numeric(cells)
    return frame
