"""A search's results as tables."""

from collections.abc import Sequence
from dataclasses import dataclass

from seedtopic.experiments.grid.markup import csv_bytes, markdown_table, records_table
from seedtopic.experiments.grid.plan import Cell
from seedtopic.experiments.grid.settings import label
from seedtopic.experiments.grid.study import Trial
from seedtopic.experiments.grid.worker import Outcome


@dataclass(frozen=True)
class SearchedSetting:
    cell: Cell
    best: Trial | None
    trials: list[tuple[Trial, list[Outcome | None]]]


def trials_csv(searched: Sequence[SearchedSetting], select: str) -> bytes:
    records = [
        {
            **setting.cell.labels,
            "trial": trial.number,
            "status": {"complete": "ok", "fail": "failed"}.get(trial.state, "waiting"),
            "best": trial == setting.best,
            select: trial.score,
            **{name: label(value) for name, value in trial.point.items()},
            "cells": " ".join(outcome.key for outcome in outcomes if outcome),
            "error": next((outcome.error for outcome in outcomes if outcome and outcome.error), ""),
        }
        for setting in searched
        for trial, outcomes in setting.trials
    ]
    return csv_bytes(records_table(records))


def best_trials(searched: Sequence[SearchedSetting], select: str) -> str:
    rows = [["setting", "trials", "best", select, "values"]]
    for setting in searched:
        if best := setting.best:
            values = "; ".join(f"{name} = {label(value)}" for name, value in best.point.items())
            rows.append(
                [
                    setting.cell.setting,
                    str(len(setting.trials)),
                    str(best.number),
                    f"{best.score:.4f}",
                    values,
                ]
            )
    return f"\nEach row above has the values of its best trial:\n\n{markdown_table(rows)}\n"
