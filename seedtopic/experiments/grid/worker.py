"""Run one job, in any process on any machine."""

import logging
import tempfile
import time
import traceback
import uuid
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import torch

from seedtopic.core.assignments import assign
from seedtopic.core.fitted import Fit
from seedtopic.core.fitting import fit
from seedtopic.core.guidance import Guidance
from seedtopic.core.labelled import Labelled
from seedtopic.core.monitor import Curves, Monitor
from seedtopic.core.runtime import grid_device, limited_threads
from seedtopic.core.storage import model_files, read_model
from seedtopic.errors import SeedTopicError, SeedTopicWarning
from seedtopic.evaluation.evidence import Evidence, Metric, Scores
from seedtopic.evaluation.summary import evaluate
from seedtopic.experiments.checkpoint_files import Checkpoint
from seedtopic.experiments.grid.jobs import Job
from seedtopic.registry.file_watch import Digests, FileWatch
from seedtopic.registry.sources import files_read_by


@dataclass
class Outcome:
    key: str
    error: str | None = None
    metrics: Scores = field(default_factory=dict)
    top_words: dict[str, list[str]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    model: dict[str, bytes] = field(default_factory=dict)
    traceback: str = ""
    files_read: Digests = field(default_factory=dict)
    """What its plug-ins opened without declaring it."""
    metrics_mark: str = ""
    can_be_measured_again: bool = False
    """Whether its saved model gives the answers that the fit gave."""
    source: dict[str, str] = field(default_factory=dict)
    """The commit that it was trained at."""
    stamp: str = field(default_factory=lambda: uuid.uuid4().hex)
    """Tells it from other runs of the same cell."""

    def fail(self, error: BaseException, context: str = "") -> None:
        """The first error is its error. Each keeps its traceback."""
        kind = "" if isinstance(error, SeedTopicError) else f"{type(error).__name__}: "
        self.error = self.error or f"{context}{kind}{error}"
        self.traceback += "".join(traceback.format_exception(error))


@dataclass(frozen=True)
class Task:
    """A job, with what an earlier attempt has left."""

    job: Job
    checkpoint: Checkpoint | None = None
    trained: Outcome | None = None


@dataclass(frozen=True)
class NewCurves:
    key: str
    curves: Curves


@dataclass(frozen=True)
class NewCheckpoint:
    key: str
    checkpoint: Checkpoint


Progress = NewCurves | NewCheckpoint
Send = Callable[[Progress], None]


def run_task(task: Task, position: int, send: Send) -> Outcome:
    """A failure is an outcome too. `position` spreads tasks over the GPUs that are there."""
    job, progress = task.job, logging.getLogger("seedtopic.core")
    outcome, level = Outcome(job.key, metrics_mark=job.metrics_mark), progress.level
    progress.setLevel(logging.WARNING)
    with warnings.catch_warnings(record=True, action="always", category=SeedTopicWarning) as caught:
        try:
            for plugin in job.plugins:
                plugin.load()
            with limited_threads(job.threads):
                _train_and_measure(task, grid_device(job.device, position), send, outcome)
        except (Exception, SystemExit) as error:  # a user's component can raise anything
            outcome.fail(error)
        finally:
            progress.setLevel(level)
    outcome.warnings += [str(w.message) for w in caught or () if w.category is SeedTopicWarning]
    return outcome


def _train_and_measure(task: Task, device: torch.device, send: Send, outcome: Outcome) -> None:
    job, earlier = task.job, task.trained
    metrics = [choice.build() for choice in job.metrics]
    with files_read_by([job.config.build()[0], metrics]) as watch:
        if earlier:
            fitted, seconds = _load(earlier, device), earlier.metrics["seconds"] or 0.0
            outcome.warnings, outcome.source = list(earlier.warnings), earlier.source
        else:
            fitted, seconds = _train(task, device, send, watch)
        outcome.model, outcome.top_words = model_files(fitted), fitted.top_words(10)
        start = time.perf_counter()
        assignments = assign(fitted, job.data.dataset, as_fitted=True)
        seconds += 0 if earlier else time.perf_counter() - start
        outcome.metrics = {"seconds": seconds, "topics": len(fitted.names)}
        outcome.can_be_measured_again = fitted.model.fitted_proportions is None
        for prefix, evidence in _splits(job, Evidence(assignments, job.data.labels, job.links_to_predict)):
            for choice, metric in zip(job.metrics, metrics, strict=True):
                scores = _measure(metric, evidence, outcome)
                outcome.metrics |= {f"{prefix}{name}{choice.suffix}": score for name, score in scores.items()}
        before = earlier or task.checkpoint
        outcome.files_read = (before.files_read if before else {}) | watch.digests


def _train(task: Task, device: torch.device, send: Send, watch: FileWatch) -> tuple[Fit, float]:
    """The fit, and the seconds that it took in all its attempts, apart from reporting its progress."""
    job, dev, earlier = task.job, task.job.data.held_out(), task.checkpoint or Checkpoint(b"", {})
    start = time.perf_counter() - earlier.seconds

    def report(progress: Progress) -> None:
        nonlocal start
        before = time.perf_counter()
        send(progress)
        start += time.perf_counter() - before

    def save(content: bytes) -> None:
        checkpoint = Checkpoint(content, earlier.files_read | watch.digests, time.perf_counter() - start)
        report(NewCheckpoint(job.key, checkpoint))

    monitor = Monitor(lambda curves: report(NewCurves(job.key, curves)), save, earlier.content)
    fitted = fit(
        job.config,
        job.data.dataset,
        _guidance(job, device),
        device=device,
        rows=job.data.training_rows,
        monitor=monitor,
        validate=dev.score if dev else None,
    )
    return fitted, time.perf_counter() - start


def _guidance(job: Job, device: torch.device) -> Guidance:
    """With the labels of the simulated user, if there is one."""
    if job.review is None:
        return job.guidance
    dataset, rows = job.data.dataset, job.data.training_rows

    def fit_with(labels: Labelled | None) -> Fit:
        dev = job.data.held_out()
        guidance = replace(job.guidance, labels=labels)
        return fit(
            job.config, dataset, guidance, device=device, rows=rows, validate=dev.score if dev else None
        )

    *_, labels = job.review.rounds(fit_with, dataset, job.data.labels or [], rows)
    return replace(job.guidance, labels=labels)


def _load(outcome: Outcome, device: torch.device) -> Fit:
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in outcome.model.items():
            Path(scratch, name).write_bytes(content)
        return read_model(Path(scratch), device)


def _splits(job: Job, evidence: Evidence) -> list[tuple[str, Evidence]]:
    """Each split's evidence, with the prefix of its scores. A trial sees no labels but those of `dev`."""
    splits = job.data.splits
    training = evidence.take(splits["train"]) if splits else evidence
    if job.trial_split == "train":
        return [("", replace(training, labels=None, links=None))]
    if job.trial_split:
        return [("dev_", evidence.take(splits["dev"]))]
    others = [(f"{name}_", evidence.take(rows)) for name, rows in splits.items() if name not in ("train", "")]
    return [("", training), *others]


def _measure(metric: Metric, evidence: Evidence, outcome: Outcome) -> Scores:
    try:
        return evaluate(evidence, [metric])
    except Exception as error:  # it must cost neither the model nor the other scores
        outcome.fail(error, f"The metric {type(metric).__name__} failed, and the model is kept. ")
        return {}
