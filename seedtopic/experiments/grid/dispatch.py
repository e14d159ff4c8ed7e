"""Feed jobs to a backend, and keep each result, checkpoint and curve as it arrives."""

import logging
from collections.abc import Callable, Iterator, Mapping

from seedtopic.errors import printable, warn
from seedtopic.experiments.grid.backends import Backend
from seedtopic.experiments.grid.jobs import Job
from seedtopic.experiments.grid.plan import Cell
from seedtopic.experiments.grid.runs import GridRuns
from seedtopic.experiments.grid.store import GridFolder
from seedtopic.experiments.grid.worker import NewCurves, Outcome, Progress, Task

logger = logging.getLogger(__name__)
Work = tuple[Cell, Job]


class Dispatcher:
    def __init__(
        self, backend: Backend, folder: GridFolder, runs: GridRuns, source: Mapping[str, str]
    ) -> None:
        self._backend, self._folder, self._runs, self._source = backend, folder, runs, source

    def run_all(self, work: list[Work], *, afresh: bool) -> dict[str, Outcome]:
        """Run the cells that are not finished or, `afresh`, all of them."""
        lacking = [(cell, job) for cell, job in work if afresh or not self._folder.finished(job)]
        logger.info("Cells: %d to run, %d finished earlier", len(lacking), len(work) - len(lacking))
        waiting, outcomes = iter(lacking), {}
        for cell, outcome in self.run(lambda: next(waiting, None), afresh=afresh):
            outcomes[outcome.key] = outcome
            ending = printable(outcome.error or "done")
            logger.info("%d of %d: %s: %s", len(outcomes), len(lacking), printable(cell.name), ending)
        return outcomes

    def run(self, next_work: Callable[[], Work | None], *, afresh: bool) -> Iterator[tuple[Cell, Outcome]]:
        """Ask for work whenever there is room, until there is none and all is done.

        `afresh` ignores the models and checkpoints that the folder holds.
        """
        running: dict[str, Work] = {}
        while True:
            while len(running) < self._backend.room() and (work := next_work()):
                cell, job = running[work[1].key] = work
                task = Task(job) if afresh else self._folder.task(job)
                if task.checkpoint:
                    logger.info("%s goes on from its checkpoint", printable(cell.name))
                self._backend.submit(task)
                self._runs.open(cell, job)
            if not running:
                return
            outcome = self._backend.next_outcome(self._listen)
            cell, job = running.pop(outcome.key)
            self._keep(cell, job, outcome)
            yield cell, outcome

    def _listen(self, progress: Progress) -> None:
        if isinstance(progress, NewCurves):
            self._runs.add_curves(progress.key, progress.curves)
        else:
            self._folder.checkpoint(progress.key).save(progress.checkpoint)

    def _keep(self, cell: Cell, job: Job, outcome: Outcome) -> None:
        outcome.source = outcome.source or dict(self._source)
        keeps_earlier = bool(outcome.error and self._folder.finished(job))
        if keeps_earlier:
            self._folder.save_traceback(outcome)
            warn(f"The cell {job.key} failed this time, and keeps its earlier result: {outcome.error}")
        else:
            self._folder.save(outcome, job.resolved_config)
        self._runs.close(cell, job, outcome, is_current=not keeps_earlier)
        outcome.model = {}
