"""Run one job, in any process on any machine."""

import logging
import time
import warnings
from dataclasses import dataclass, field

import torch

from seedtopic.core.assignments import assign
from seedtopic.core.fitting import fit
from seedtopic.core.runtime import choose_device, limited_threads
from seedtopic.core.storage import model_files
from seedtopic.errors import SeedTopicError, SeedTopicWarning
from seedtopic.evaluation.evidence import Evidence, Scores
from seedtopic.evaluation.summary import evaluate
from seedtopic.experiments.grid.jobs import Job


@dataclass
class Outcome:
    key: str
    error: str | None = None
    metrics: Scores = field(default_factory=dict)
    top_words: dict[str, list[str]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    model: dict[str, bytes] = field(default_factory=dict)


def run_job(job: Job, position: int) -> Outcome:
    """Never raises: a failure is an outcome too. `position` spreads jobs over the GPUs that are there."""
    progress = logging.getLogger("seedtopic.core")
    level = progress.level
    progress.setLevel(logging.WARNING)
    try:
        with warnings.catch_warnings(record=True, action="always", category=SeedTopicWarning) as caught:
            for plugin in job.plugins:
                plugin.load()
            # The last digits can change with the number of threads, so it must not follow the machine.
            with limited_threads(job.threads or 1):
                outcome = _fit_and_measure(job, choose_device(job.device, position))
        outcome.warnings = [
            str(warning.message) for warning in caught or () if warning.category is SeedTopicWarning
        ]
        return outcome
    except Exception as error:  # a user's component can raise anything
        kind = "" if isinstance(error, SeedTopicError) else f"{type(error).__name__}: "
        return Outcome(job.key, f"{kind}{error}")
    finally:
        progress.setLevel(level)


def _fit_and_measure(job: Job, device: torch.device) -> Outcome:
    data, start = job.data, time.perf_counter()
    fitted = fit(job.config, data.dataset, job.guidance, device=device, rows=data.training_rows)
    assignments = assign(fitted, data.dataset, as_fitted=True)
    metrics: Scores = {"seconds": time.perf_counter() - start, "topics": len(fitted.names)}
    evidence = Evidence(assignments, data.labels, job.links_to_predict)
    metrics |= evaluate(evidence.take(data.splits["train"]) if data.splits else evidence)
    for split, rows in data.splits.items():
        if split not in ("train", ""):
            metrics |= {f"{split}_{name}": score for name, score in evaluate(evidence.take(rows)).items()}
    return Outcome(job.key, None, metrics, fitted.top_words(10), model=model_files(fitted))
