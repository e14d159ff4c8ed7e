"""Make a grid's jobs, and refuse its mistakes before any work."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from seedtopic.errors import SeedTopicError, warn
from seedtopic.experiments.grid.jobs import Job, JobMaker
from seedtopic.experiments.grid.plan import Cell, Plan
from seedtopic.experiments.grid.settings import SIDE_FILES, read_settings
from seedtopic.experiments.grid.space import Point
from seedtopic.experiments.grid.worker import Outcome
from seedtopic.registry.build import no_effect

Prepared = Job | Outcome
"""A job, or the outcome of a cell that cannot start."""


class Preparer:
    def __init__(self, plan: Plan, out: Path | None, default_device: Callable[[], str]) -> None:
        self._plan, self._default_device = plan, default_device
        self._maker = JobMaker(plan.measures, [*input_files(plan, SIDE_FILES), *([out] if out else [])])
        self._made: dict[tuple[str, str | None], Prepared] = {}
        self.splits: set[str] = set()

    def check(self) -> None:
        """A search is tried at the corners of its space."""
        plan, search = self._plan, self._plan.search
        cells = plan.cells
        if search:
            cells = [
                self.trial_cells(cell, point, 0)[0]
                for cell in first_cells(plan)
                for point in search.corners()
            ]
        made = [(cell, self._make(cell, search.split if search else None)) for cell in cells]
        chosen = [job for cell, job in made if plan.is_chosen(cell)]
        errors = [job.error for job in chosen if isinstance(job, Outcome)]
        if len(errors) == len(chosen):
            raise SeedTopicError(errors[0])
        if idle := [statement for statement, is_used in self._maker.effective.items() if not is_used]:
            raise no_effect(idle[0])
        self.splits = {split for _, job in made if isinstance(job, Job) for split in job.data.splits}
        if plan.measures.are_all_declared:
            plan.measures.require_known_report(self.splits)
        for message in dict.fromkeys(errors):
            warn(f"Some cells cannot start: {message}")

    def job(self, cell: Cell, trial_split: str | None = None) -> Prepared:
        job = self._make(cell, trial_split)
        return replace(job, device=self._default_device()) if isinstance(job, Job) and not job.device else job

    def at(self, cell: Cell, point: Point) -> Cell:
        return cell.varied(read_settings(point, self._plan.file.parent))

    def trial_cells(self, cell: Cell, point: Point, number: int) -> list[Cell]:
        """One for each of the search's random states."""
        search = self._plan.search
        assert search is not None
        trial = replace(self.at(cell, point), labels=cell.labels | {"trial": str(number)})
        share = {"dev_share": search.dev_share} if search.dev_share else {}
        changes = [{"random_state": state, **share} for state in search.random_states]
        return [replace(trial, options=trial.options.model_copy(update=change)) for change in changes]

    def _make(self, cell: Cell, trial_split: str | None) -> Prepared:
        key = repr(cell.options), trial_split
        if key not in self._made:
            try:
                self._made[key] = self._maker.job(cell.options, trial_split)
            except SeedTopicError as error:
                self._made[key] = Outcome("", str(error))
        return self._made[key]


def first_cells(plan: Plan) -> list[Cell]:
    """One cell of each setting."""
    firsts: dict[str, Cell] = {}
    for cell in plan.cells:
        firsts.setdefault(cell.setting, cell)
    return list(firsts.values())


def input_files(plan: Plan, options: Sequence[str]) -> list[Path]:
    named = {getattr(cell.options, name) for cell in plan.cells for name in options}
    return [plan.file, *map(Path, sorted(filter(None, named)))]
