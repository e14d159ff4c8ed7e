"""Run the cells that a grid still lacks, keep each as it arrives, and summarise them all."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import pyarrow as pa

from seedtopic.errors import SeedTopicError, printable, quoted, require_whole, warn
from seedtopic.experiments.grid.backends import on_cluster, on_this_machine
from seedtopic.experiments.grid.jobs import Job, JobMaker
from seedtopic.experiments.grid.plan import Plan, read_plan
from seedtopic.experiments.grid.runs import GridRuns
from seedtopic.experiments.grid.store import GridFolder
from seedtopic.experiments.grid.summary import results_table, summary_files
from seedtopic.experiments.grid.worker import Outcome
from seedtopic.registry.build import no_effect

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class GridResult:
    results: pa.Table
    """The rows of results.csv."""
    summary: str
    """The text of summary.md."""
    failed: int


def run_grid(
    grid: str | Path,
    out: str | Path,
    *,
    workers: int | None = None,
    cluster: str | None = None,
    repeats: int | None = None,
    variants: Sequence[str] = (),
    cells: Sequence[str] = (),
    overwrite: bool = False,
    **options: Any,
) -> GridResult:
    """Run the cells that `out` does not hold yet, or else just `cells` again, and summarise them all.

    `options` are fixed for every cell, such as `documents`, `seeds` and `label_column`.
    """
    fixed = {
        name: fspath(v) if isinstance(v, PathLike) else v for name, v in options.items() if v is not None
    }
    plan = read_plan(
        grid, fixed, None if repeats is None else require_whole("repeats", repeats, 1, 10_000), variants
    )
    folder = GridFolder(Path(out), overwrite=overwrite)
    prepared = _prepare(plan)
    jobs = {
        job.key: (cell, job) for cell, job in zip(plan.cells, prepared, strict=True) if isinstance(job, Job)
    }
    if unknown := [key for key in cells if key not in jobs]:
        raise SeedTopicError(
            f"This grid has no cell {quoted(unknown)}. Take it from results.csv, with the same options."
        )
    outcomes = {key: outcome for key in jobs if (outcome := folder.finished(key))}
    waiting = [job for key, (_, job) in jobs.items() if (key in cells if cells else key not in outcomes)]
    logger.info("Cells: %d to run, %d finished earlier", len(waiting), len(outcomes))

    tracking = GridRuns(plan.name, folder)
    with on_cluster(waiting, cluster) if cluster else on_this_machine(waiting, workers) as arriving:
        tracking.start()
        for number, outcome in enumerate(arriving, start=1):
            cell, job = jobs[outcome.key]
            folder.remember({job.key: None})
            folder.save(outcome, job.resolved_config)
            outcome.model, outcomes[job.key] = {}, outcome
            logger.info(
                "%d of %d: %s: %s",
                number,
                len(waiting),
                printable(cell.name),
                printable(outcome.error or "done"),
            )
            tracking.log(cell, job, outcome)
    for message in dict.fromkeys(message for outcome in outcomes.values() for message in outcome.warnings):
        warn(message)

    pairs = zip(plan.cells, prepared, strict=True)
    rows = [(cell, outcomes.get(job.key) if isinstance(job, Job) else job) for cell, job in pairs]
    files = summary_files(plan, rows)
    folder.write_summaries(files)
    for key, outcome in outcomes.items():
        tracking.log(*jobs[key], outcome)
    tracking.finish(files)
    failed = sum(bool(outcome and outcome.error) for _, outcome in rows)
    return GridResult(results_table(rows), files["summary.md"].decode(), failed)


def _prepare(plan: Plan) -> list[Job | Outcome]:
    """A job for each cell, or the outcome of one that cannot start."""
    maker = JobMaker()
    prepared: list[Job | Outcome] = []
    for cell in plan.cells:
        try:
            prepared.append(maker.job(cell.options))
        except SeedTopicError as error:
            prepared.append(Outcome("", str(error)))
    errors = [job.error for job in prepared if isinstance(job, Outcome)]
    if len(errors) == len(prepared):
        raise SeedTopicError(errors[0])
    if idle := [statement for statement, is_used in maker.effective.items() if not is_used]:
        raise no_effect(idle[0])
    for message in dict.fromkeys(errors):
        warn(f"Some cells cannot start: {message}")
    return prepared
