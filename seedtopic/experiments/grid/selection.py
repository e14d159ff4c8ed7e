"""Which of a grid's cells one call is about, and what the folder holds of each."""

import re
from collections.abc import Sequence

from seedtopic.errors import SeedTopicError, quoted
from seedtopic.experiments.grid.dispatch import Work
from seedtopic.experiments.grid.jobs import Job
from seedtopic.experiments.grid.plan import Cell, Plan
from seedtopic.experiments.grid.preparation import Prepared
from seedtopic.experiments.grid.store import GridFolder
from seedtopic.experiments.grid.worker import Outcome

Entry = tuple[Cell, Prepared]
Row = tuple[Cell, Prepared, Outcome | None]


def read_shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,6})/(\d{1,6})", str(text))
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise SeedTopicError(f"--shard takes I/N, with I from 1 to N, such as 1/4, and not {text!r}.")
    return int(found[1]), int(found[2])


def chosen_entries(
    plan: Plan, entries: Sequence[Entry], shard: str | None, keys: Sequence[str]
) -> list[Entry]:
    """Cells are dealt to the shards in turn, finished or not. Those that share a key stay together."""
    chosen = [(cell, job) for cell, job in entries if plan.is_chosen(cell)]
    if unknown := [key for key in keys if key not in {job.key for _, job in chosen}]:
        raise SeedTopicError(
            f"This grid has no cell {quoted(unknown)}. Take it from --list, with the same options."
        )
    chosen = [(cell, job) for cell, job in chosen if not keys or job.key in keys]
    if shard is None:
        return chosen
    index, shards = read_shard(shard)
    places: dict[str, int] = {}
    for position, (cell, job) in enumerate(chosen):
        places.setdefault(job.key or cell.name, position)
    return [(cell, job) for cell, job in chosen if places[job.key or cell.name] % shards == index - 1]


def distinct_work(entries: Sequence[Entry]) -> list[Work]:
    work: dict[str, Work] = {}
    for cell, job in entries:
        if isinstance(job, Job):
            work.setdefault(job.key, (cell, job))
    return list(work.values())


def rows_of(plan: Plan, entries: Sequence[Entry], folder: GridFolder | None) -> list[Row]:
    """Each cell with its outcome. One of a variant that is not chosen is there only if it has run."""
    rows: list[Row] = []
    for cell, job in entries:
        stored = folder.stored(job) if folder and isinstance(job, Job) else None
        if stored or plan.is_chosen(cell):
            rows.append((cell, job, job if isinstance(job, Outcome) else stored))
    return rows
