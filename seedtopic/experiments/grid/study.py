"""One setting's trials, kept by Optuna in a journal in the grid's folder."""

import json
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from seedtopic.errors import import_extra
from seedtopic.experiments.grid.space import Point, Range, Search
from seedtopic.experiments.provenance import fingerprint

JOURNAL = "search.journal"


@dataclass(frozen=True)
class Trial:
    number: int
    point: Point
    state: str
    """running, complete or fail."""
    score: float | None


def open_journal(folder: Path) -> Any:
    optuna = import_extra("optuna", "search", "A search")
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    journal = optuna.storages.journal
    return journal.JournalStorage(journal.JournalFileBackend(str(folder / JOURNAL)))


class Study:
    def __init__(
        self,
        storage: Any,
        search: Search,
        setting: str,
        *,
        is_lower_better: bool,
        still_holds: Callable[[Trial], bool],
    ) -> None:
        """It goes on with the latest study whose scores all still hold, or else starts one."""
        self._optuna, self._search = import_extra("optuna", "search", "A search"), search
        self._distributions = {name: self._distribution(entry) for name, entry in search.space.items()}
        terms = search.select, search.space, search.start, search.random_states, search.dev_share
        stem = f"{fingerprint([terms, is_lower_better])[:8]} {setting} #"
        earlier = [name for name in self._optuna.get_all_study_names(storage) if name.startswith(stem)]
        for name in [*reversed(earlier), f"{stem}{len(earlier) + 1}"]:
            direction = "minimize" if is_lower_better else "maximize"
            self._study = self._optuna.create_study(
                storage=storage, study_name=name, direction=direction, load_if_exists=True
            )
            trials = self.trials()
            is_alive = any(trial.state != "fail" for trial in trials)
            if is_alive and all(still_holds(trial) for trial in trials if trial.state == "complete"):
                break
        # A run that was killed left these. Their cells may be finished, or have checkpoints.
        self._unfinished = [trial for trial in trials if trial.state == "running"]
        self._asked = len(trials)

    def trials(self) -> list[Trial]:
        started = [trial for trial in self._study.get_trials(deepcopy=False) if trial.state.name != "WAITING"]
        return [Trial(t.number, self._decoded(t.params), t.state.name.lower(), t.value) for t in started]

    def best(self) -> Trial | None:
        complete = {trial.number: trial for trial in self.trials() if trial.state == "complete"}
        return complete[self._study.best_trial.number] if complete else None

    def ask(self) -> Trial | None:
        """The next trial to run, or None once there are enough."""
        while self._unfinished:
            trial = self._unfinished.pop(0)
            if len(trial.point) == len(self._distributions):
                return trial
            self.tell(trial.number, None)
        if self._asked >= self._search.trials:
            return None
        if self._asked == 0 and self._search.start:
            self._study.enqueue_trial(self._encoded(self._search.start), skip_if_exists=True)
        with warnings.catch_warnings(action="ignore"):  # these two options are marked as experimental
            # A seed for each trial, so that a resumed search goes on as an unbroken one would.
            self._study.sampler = self._optuna.samplers.TPESampler(
                seed=self._asked, multivariate=True, constant_liar=True
            )
            asked = self._study.ask(self._distributions)
        self._asked += 1
        return Trial(asked.number, self._decoded(asked.params), "running", None)

    def tell(self, number: int, score: float | None) -> None:
        state = self._optuna.trial.TrialState["FAIL" if score is None else "COMPLETE"]
        self._study.tell(number, score, state, skip_if_finished=True)

    def _distribution(self, entry: Range | list[Any]) -> Any:
        kinds = self._optuna.distributions
        if not isinstance(entry, Range):
            return kinds.CategoricalDistribution([json.dumps(choice) for choice in entry])
        numbers = kinds.IntDistribution if entry.is_whole else kinds.FloatDistribution
        return numbers(entry.low, entry.high, log=entry.log)

    def _encoded(self, point: Point) -> dict[str, Any]:
        """Optuna stores only plain values as choices, and ours can be lists."""
        space = self._search.space
        return {
            name: value if isinstance(entry := space[name], Range) else json.dumps(entry[entry.index(value)])
            for name, value in point.items()
        }

    def _decoded(self, parameters: dict[str, Any]) -> Point:
        """Four digits of a drawn number are kept, so that it can be copied from a table into a config."""
        point = {}
        for name, entry in self._search.space.items():
            if (value := parameters.get(name)) is not None and isinstance(entry, Range):
                rounded = value if entry.is_whole else float(f"{value:.4g}")
                point[name] = rounded if rounded in entry and value != self._search.start.get(name) else value
            elif value is not None:
                point[name] = json.loads(value)
        return point
