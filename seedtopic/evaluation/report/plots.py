"""Figures, drawn without pyplot so that no window or global state is involved."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from seedtopic.core.kinds.base import History

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_POINTS = 200
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "seedtopic",
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


@contextmanager
def figure(width: float, height: float) -> Iterator["Figure"]:
    import matplotlib  # slow to import
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        yield Figure((width, height))


def as_svg(drawn: "Figure") -> str:
    """Markup to put inside a page."""
    buffer = io.StringIO()
    drawn.savefig(buffer, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return buffer.getvalue()[buffer.getvalue().index("<svg") :]


def training_curves(history: History) -> dict[str, str]:
    """A small figure for each loss term, so that they wrap on a phone. Long runs are smoothed."""
    curves = {}
    for name, losses in history.items():
        stretches = np.array_split(np.arange(len(losses)), min(len(losses), _MOST_POINTS))
        with figure(3, 1.7) as drawn:
            axes = drawn.add_axes((0.2, 0.16, 0.76, 0.74))
            axes.plot(
                [s.mean() + 1 for s in stretches], [np.take(losses, s).mean() for s in stretches], "#2b6cb0"
            )
            axes.locator_params(nbins=3)
            curves[name.replace("_", " ")] = as_svg(drawn)
    return curves
