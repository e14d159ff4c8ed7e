"""Tune each setting of a grid by itself, with the same number of trials. A trial is a few ordinary cells."""

import functools
import logging
from collections import deque
from collections.abc import Sequence
from statistics import fmean

from seedtopic.errors import SeedTopicError, printable
from seedtopic.experiments.grid.dispatch import Dispatcher, Work
from seedtopic.experiments.grid.jobs import Job
from seedtopic.experiments.grid.plan import Cell, Plan
from seedtopic.experiments.grid.preparation import Prepared, Preparer, first_cells
from seedtopic.experiments.grid.store import GridFolder
from seedtopic.experiments.grid.study import Study, Trial, open_journal
from seedtopic.experiments.grid.trials import SearchedSetting
from seedtopic.experiments.grid.worker import Outcome

logger = logging.getLogger(__name__)


class Searcher:
    def __init__(self, plan: Plan, preparer: Preparer, folder: GridFolder, *, afresh: bool) -> None:
        assert plan.search is not None
        self._plan, self._search, self._preparer, self._folder = plan, plan.search, preparer, folder
        self._afresh = afresh
        self._cells = {cell.setting: cell for cell in first_cells(plan)}
        self._ran: dict[str, Outcome] = {}
        self._started: set[str] = set()
        self._waiting: deque[Work] = deque()
        self._open: list[tuple[str, Trial]] = []
        storage, is_lower_better = (
            open_journal(folder.folder),
            plan.measures.is_lower_better(plan.search.select),
        )
        self._studies = {
            setting: Study(
                storage,
                plan.search,
                setting,
                is_lower_better=is_lower_better,
                still_holds=functools.partial(self._still_holds, setting),
            )
            for setting in self._cells
        }

    def run(self, dispatcher: Dispatcher) -> None:
        for _, outcome in dispatcher.run(self._next_work, afresh=self._afresh):
            self._ran[outcome.key] = outcome
            if not outcome.error and self._search.select not in outcome.metrics:
                raise SeedTopicError(
                    f"[search]: a trial has no score {self._search.select!r}. Check its name. "
                    "A score that needs labels needs label_column, and a name that begins with dev_."
                )
            self._settle()

    def tuned(self, cell: Cell) -> tuple[Cell, Prepared]:
        """The cell with its setting's best values, on all training rows."""
        if best := self._studies[cell.setting].best():
            cell = self._preparer.at(cell, best.point)
            return cell, self._preparer.job(cell)
        return cell, Outcome("", "No trial of its search has a score; trials.csv says why.")

    def results(self) -> list[SearchedSetting]:
        return [
            SearchedSetting(
                self._cells[setting], study.best(), [(t, self._outcomes(setting, t)) for t in trials]
            )
            for setting, study in self._studies.items()
            if (trials := study.trials())
        ]

    def work_done(self) -> list[tuple[Cell, Job, Outcome]]:
        trials = [(setting, trial) for setting, study in self._studies.items() for trial in study.trials()]
        work = [pair for setting, trial in trials for pair in self._work(setting, trial)]
        return [(c, job, o) for c, job in work if isinstance(job, Job) and (o := self._folder.stored(job))]

    def _next_work(self) -> Work | None:
        chosen = [setting for setting, cell in self._cells.items() if self._plan.is_chosen(cell)]
        # Settings with the fewest open trials go first, since a trial learns only from finished ones.
        for setting in sorted(chosen, key=[name for name, _ in self._open].count):
            while not self._waiting and (trial := self._studies[setting].ask()):
                self._open.append((setting, trial))
                for cell, job in self._work(setting, trial):
                    if isinstance(job, Job) and job.key not in self._started and not self._result(job):
                        self._started.add(job.key)
                        self._waiting.append((cell, job))
                self._settle()
        return self._waiting.popleft() if self._waiting else None

    def _settle(self) -> None:
        """Tell each study of its trials whose cells are all done."""
        for setting, trial in list(self._open):
            outcomes = [self._result(job) for _, job in self._work(setting, trial)]
            if all(outcomes):
                self._open.remove((setting, trial))
                self._studies[setting].tell(trial.number, score := self._score(outcomes))
                error = next((outcome.error for outcome in outcomes if outcome and outcome.error), "no score")
                ending = error if score is None else f"{self._search.select} = {score:.4f}"
                logger.info("%s, trial %d: %s", printable(setting), trial.number, printable(ending))

    def _still_holds(self, setting: str, trial: Trial) -> bool:
        """Other data, code or settings give other cells, and then the earlier scores say nothing."""
        if self._afresh and self._plan.is_chosen(self._cells[setting]):
            return False
        return self._score(self._outcomes(setting, trial)) == trial.score

    def _work(self, setting: str, trial: Trial) -> list[tuple[Cell, Prepared]]:
        cells = self._preparer.trial_cells(self._cells[setting], trial.point, trial.number)
        return [(cell, self._preparer.job(cell, self._search.split)) for cell in cells]

    def _outcomes(self, setting: str, trial: Trial) -> list[Outcome | None]:
        jobs = [job for _, job in self._work(setting, trial)]
        return [self._folder.stored(job) if isinstance(job, Job) else job for job in jobs]

    def _result(self, job: Prepared) -> Outcome | None:
        """What this run can use without running the cell."""
        if isinstance(job, Outcome):
            return job
        return self._ran.get(job.key) or (None if self._afresh else self._folder.finished(job))

    def _score(self, outcomes: Sequence[Outcome | None]) -> float | None:
        scores = [outcome.metrics.get(self._search.select) if outcome else None for outcome in outcomes]
        known = [score for score in scores if score is not None]
        return fmean(known) if len(known) == len(scores) else None
