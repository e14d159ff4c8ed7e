"""Run the cells that a grid still lacks, keep each as it arrives, and summarise them all."""

import functools
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import pyarrow as pa

from seedtopic.core.files.protection import require_apart
from seedtopic.core.runtime import grid_device
from seedtopic.errors import SeedTopicError, import_extra, require_whole, warn
from seedtopic.experiments.grid.backends import Backend, on_this_machine
from seedtopic.experiments.grid.cluster import Cluster
from seedtopic.experiments.grid.dispatch import Dispatcher
from seedtopic.experiments.grid.jobs import Job
from seedtopic.experiments.grid.markup import csv_bytes
from seedtopic.experiments.grid.plan import Plan, read_plan
from seedtopic.experiments.grid.preparation import Preparer, input_files
from seedtopic.experiments.grid.runs import GridRuns
from seedtopic.experiments.grid.search import Searcher
from seedtopic.experiments.grid.selection import (
    Entry,
    Row,
    chosen_entries,
    distinct_work,
    read_shard,
    rows_of,
)
from seedtopic.experiments.grid.settings import SIDE_FILES
from seedtopic.experiments.grid.store import SUMMARY_FILES, GridFolder
from seedtopic.experiments.grid.summary import results_table, summary_files
from seedtopic.experiments.grid.trials import best_trials, trials_csv
from seedtopic.experiments.provenance import commit_tags
from seedtopic.experiments.recipes import shipped_grids


@dataclass(frozen=True)
class GridResult:
    results: pa.Table
    """The rows of results.csv, or a shard's own."""
    summary: str
    """The text of summary.md. A shard writes none."""
    failed: int


def list_cells(
    grid: str | Path,
    out: str | Path | None = None,
    *,
    repeats: int | None = None,
    variants: Sequence[str] = (),
    cells: Sequence[str] = (),
    shard: str | None = None,
    **options: Any,
) -> pa.Table:
    """The cells that `run_grid` is about, each with its key and its status in `out`. It writes nothing."""
    plan, folder = _read(grid, options, repeats, variants), None if out is None else GridFolder(Path(out))
    if plan.search:
        raise SeedTopicError("A search makes its cells as it goes, so they cannot be listed. See trials.csv.")
    device = (folder.state() if folder else {}).get("device") or grid_device().type
    preparer = Preparer(plan, folder.folder if folder else None, lambda: device)
    preparer.check()
    entries = chosen_entries(plan, _entries(plan, preparer, None), shard, cells)
    return _table(rows_of(plan, entries, folder))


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
    shard: str | None = None,
    summarise: bool = False,
    **options: Any,
) -> GridResult:
    """Run the cells that `out` does not hold yet, and summarise them all.

    `options` are fixed for every cell, such as `documents`, `seeds` and `label_column`. `cells` runs just
    those again, and `overwrite` all. A `shard` such as "2/8" runs its part and writes no summary, and
    `summarise` writes the summary and runs nothing.
    """
    plan, folder = _read(grid, options, repeats, variants), GridFolder(Path(out))
    _require_compatible(plan, shard, summarise, is_rerun=bool(cells) or overwrite)
    require_apart(input_files(plan, ["documents", *SIDE_FILES]), [folder.folder / n for n in SUMMARY_FILES])
    backend = Cluster(cluster) if cluster and not summarise else on_this_machine(workers)
    with closing(backend):
        preparer = Preparer(plan, folder.folder, _device_chooser(folder, backend, remember=not summarise))
        preparer.check()
        if summarise and not folder.state():
            raise SeedTopicError(
                f"{out} holds no grid to summarise. Give the folder that its cells were run in."
            )
        folder.claim(overwrite=overwrite)
        searcher = Searcher(plan, preparer, folder, afresh=overwrite and not cells) if plan.search else None
        if summarise:
            _require_results(_entries(plan, preparer, searcher), folder)
        source = commit_tags(Path() if plan.file in shipped_grids().values() else plan.file.parent)
        with GridRuns(plan, folder, source, is_shard=shard is not None) as runs:
            dispatcher = Dispatcher(backend, folder, runs, source)
            if searcher and not summarise and not cells:
                searcher.run(dispatcher)
            entries = _entries(plan, preparer, searcher)
            chosen = chosen_entries(plan, entries, shard, cells)
            ran = (
                {}
                if summarise
                else dispatcher.run_all(distinct_work(chosen), afresh=bool(cells) or overwrite)
            )

            rows = rows_of(plan, chosen if shard else entries, folder)
            files = {} if shard else _write_summary(plan, rows, searcher, folder)
            done = [(cell, job, outcome) for cell, job, outcome in rows if isinstance(job, Job) and outcome]
            for cell, job, outcome in [*done, *(searcher.work_done() if searcher else ())]:
                runs.close(cell, job, outcome)
            runs.finish(files)
    for message in dict.fromkeys(message for *_, outcome in done for message in outcome.warnings):
        warn(message)
    # A metric that does not declare its scores has shown them only now.
    if measured := {name for *_, outcome in done if not outcome.error for name in outcome.metrics}:
        plan.measures.require_known_report(preparer.splits, measured)
    latest = [ran.get(job.key, outcome) for _, job, outcome in rows_of(plan, chosen, folder)]
    failed = sum(bool(outcome and outcome.error) for outcome in latest)
    return GridResult(_table(rows), files.get("summary.md", b"").decode(), failed)


def _device_chooser(folder: GridFolder, backend: Backend, *, remember: bool) -> Callable[[], str]:
    """A folder keeps what `auto` first meant, so that results from a CPU and a GPU never mix."""

    @functools.cache
    def device() -> str:
        found = folder.state().get("device") or backend.default_device()
        with folder.shared_state() as state:
            return state.setdefault("device", found) if remember else state.get("device", found)

    return device


def _entries(plan: Plan, preparer: Preparer, searcher: Searcher | None) -> list[Entry]:
    return [searcher.tuned(cell) if searcher else (cell, preparer.job(cell)) for cell in plan.cells]


def _require_results(entries: Sequence[Entry], folder: GridFolder) -> None:
    if not any(folder.stored(job) for _, job in distinct_work(entries)):
        raise SeedTopicError(
            f"{folder.folder} holds no cell of this grid, so its summary is left as it is. "
            "Give the options and plug-ins that the cells were run with."
        )


def _read(grid: str | Path, options: dict[str, Any], repeats: int | None, variants: Sequence[str]) -> Plan:
    fixed = {
        name: fspath(v) if isinstance(v, PathLike) else v for name, v in options.items() if v is not None
    }
    repeats = None if repeats is None else require_whole("repeats", repeats, 1, 10_000)
    return read_plan(grid, fixed, repeats, variants)


def _require_compatible(plan: Plan, shard: str | None, summarise: bool, *, is_rerun: bool) -> None:
    if summarise and (shard or is_rerun):
        raise SeedTopicError("--summarise runs nothing, so it takes no --shard, --cell or --overwrite.")
    if shard is not None:
        read_shard(shard)
    if plan.search:
        import_extra("optuna", "search", "A search")
        if shard:
            raise SeedTopicError("A search cannot be split in advance. Use --workers or --cluster.")


def _write_summary(
    plan: Plan, rows: Sequence[Row], searcher: Searcher | None, folder: GridFolder
) -> dict[str, bytes]:
    files = summary_files(plan, [(cell, outcome) for cell, _, outcome in rows])
    files["results.csv"] = csv_bytes(_table(rows))
    if searcher and plan.search:
        searched = searcher.results()
        files["summary.md"] += best_trials(searched, plan.search.select).encode()
        files["trials.csv"] = trials_csv(searched, plan.search.select)
    folder.write(files)
    return files


def _table(rows: Sequence[Row]) -> pa.Table:
    return results_table([(cell, outcome) for cell, _, outcome in rows], [job.key for _, job, _ in rows])
