"""Work out what the report shows. Its size depends on the topics, never on the number of documents."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from seedtopic import __version__
from seedtopic.core.assignments import Assignments
from seedtopic.evaluation.drift import TopicOutcome
from seedtopic.evaluation.evidence import Evidence
from seedtopic.evaluation.report.examples import example_rows
from seedtopic.evaluation.report.overview import overview
from seedtopic.evaluation.report.quotes import Quoter
from seedtopic.evaluation.report.sizes import Sizes
from seedtopic.evaluation.report.stored import report_page

_MOST_EXAMPLES = 300
_KINDS = ("typical", "borderline", "further")
_MOST_CHARACTERS = 2000
_MOST_POINTS = 100


def fit_report(evidence: Evidence, outcomes: Sequence[TopicOutcome], sizes: Sizes) -> str:
    fitted = evidence.fitted
    parameters = fitted.provenance["parameters"]
    return report_page(
        {
            "overview": asdict(overview(evidence, outcomes, sizes)),
            "examples": _examples(evidence.as_learned.assignments),
            "curves": {name.replace("_", " "): _smoothed(losses) for name, losses in fitted.history.items()},
            "config": str(parameters["config"]).replace("\\", "/").rpartition("/")[2],
            "random_state": parameters["random_state"],
            "language": fitted.vocabulary.rules.language,
            "words": len(fitted.vocabulary),
            "version": __version__,
            "evaluation": None,
        }
    )


def _examples(assignments: Assignments) -> list[dict[str, list[dict[str, Any]]]]:
    """For each topic, the quotes of each kind."""
    quoter, positions, topics = Quoter(assignments), assignments.positions(), len(assignments.topic_names)
    each = max(1, min(3, _MOST_EXAMPLES // (len(_KINDS) * topics)))

    def example(row: int) -> dict[str, Any]:
        text = assignments.dataset.source.text(row).strip()
        longer = {"text": text[:_MOST_CHARACTERS], "is_whole": len(text) <= _MOST_CHARACTERS}
        return asdict(quoter.quote(row)) | longer

    chosen = (example_rows(assignments, np.flatnonzero(positions == topic), each) for topic in range(topics))
    return [
        {kind: list(map(example, rows)) for kind, rows in zip(_KINDS, by_kind, strict=True)}
        for by_kind in chosen
    ]


def _smoothed(losses: Sequence[float]) -> dict[str, Any]:
    stretches = np.array_split(np.asarray(losses), min(len(losses), _MOST_POINTS))
    return {"steps": len(losses), "losses": [float(f"{stretch.mean():.4g}") for stretch in stretches]}
