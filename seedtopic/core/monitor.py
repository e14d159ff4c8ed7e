"""How the outside follows a training run: its curves, its checkpoints and its validation."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

Curves = dict[str, list[tuple[int, float]]]
"""Named series of a step, from 1, and a value."""
_MOST_POINTS = 250


class Score(NamedTuple):
    value: float
    higher_is_better: bool


@dataclass(frozen=True, eq=False)
class Monitor:
    on_curves: Callable[[Curves], None] | None = None
    """Gets the new points, now and then, until the last step."""
    on_checkpoint: Callable[[bytes], None] | None = None
    checkpoint: bytes | None = None
    """What `on_checkpoint` last got from a run of this very fit. Training goes on from there."""
    validate: Callable[[str], Score] | None = None
    """From the name of a score to the model's present value of it, on held-out documents."""
    validation: Curves = field(default_factory=dict)
    """The trainer leaves the validation scores here."""


def loss_curves(history: Mapping[str, Sequence[float]], steps: int | None = None) -> Curves:
    """Evenly spaced points of each loss term. `steps` is the length of a run that is still going on."""
    curves = {}
    for name, losses in history.items():
        chosen = set(range(0, len(losses), math.ceil((steps or len(losses) or 1) / _MOST_POINTS)))
        if losses and steps is None:
            chosen.add(len(losses) - 1)
        curves[f"loss/{name}"] = [(position + 1, losses[position]) for position in sorted(chosen)]
    return curves


def new_points(curves: Curves, last_steps: dict[str, int]) -> Curves:
    """The points beyond each curve's entry in `last_steps`, which then moves on."""
    fresh = {name: [p for p in points if p[0] > last_steps.get(name, 0)] for name, points in curves.items()}
    fresh = {name: points for name, points in fresh.items() if points}
    last_steps.update({name: points[-1][0] for name, points in fresh.items()})
    return fresh
