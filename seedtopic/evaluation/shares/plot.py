"""Draw shares: a small panel for each topic, with a line over time or a point for each group."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from seedtopic.errors import printable, warn
from seedtopic.evaluation.report.plots import as_svg, figure
from seedtopic.evaluation.shares.groups import Groups
from seedtopic.evaluation.shares.intervals import Estimates

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PICTURES = (".png", ".svg")
_MOST_TOPICS, _MOST_GROUPS, _MOST_COLUMNS, _LONGEST_NAME = 36, 30, 4, 32
_FEWEST_FOR_A_LINE = 4
_COLOUR = "#2b6cb0"


def save_pictures(
    groups: Groups, topics: Sequence[str], estimates: Estimates, caption: str, table: Path
) -> None:
    """Beside the table, under its name."""
    with _drawn(groups, topics, estimates, caption) as drawn:
        drawn.savefig(table.with_suffix(".png"), dpi=130)
        table.with_suffix(".svg").write_text(as_svg(drawn), encoding="utf-8")
        lacks_letters = _lacks_letters(drawn)
    if lacks_letters:
        warn("The PNG's font lacks some letters of the names. The SVG beside it has them all.")


def as_markup(groups: Groups, topics: Sequence[str], estimates: Estimates, caption: str) -> str:
    with _drawn(groups, topics, estimates, caption) as drawn:
        return as_svg(drawn)


@contextmanager
def _drawn(groups: Groups, topics: Sequence[str], estimates: Estimates, caption: str) -> Iterator["Figure"]:
    notes = [caption]
    shown = _largest(groups.sizes @ estimates.share, _MOST_TOPICS, "topics", notes)
    places = groups.places or []
    # A database's 0001-01-01 or 9999-12-31 leaves no room for an axis.
    is_off_scale = any(isinstance(place, date) and not 500 < place.year < 9000 for place in places)
    is_line = len(places) >= _FEWEST_FOR_A_LINE and not is_off_scale
    rows = np.arange(len(places)) if is_line else _largest(groups.sizes, _MOST_GROUPS, "groups", notes)
    is_tiny = groups.sizes[rows, None] <= 2
    notes += ["A group of one or two documents says little, and its interval is only in the table."] * bool(
        is_tiny.any()
    )
    notes += ["Documents without a value are only in the table."] * (
        is_line and len(rows) < len(groups.names)
    )
    share = estimates.share[rows]
    low, high = (np.where(is_tiny, share, end[rows]) for end in (estimates.low, estimates.high))

    # A single group is one panel, with a row for each topic.
    panels = 1 if len(rows) == 1 else len(shown)
    columns = min(panels, _MOST_COLUMNS)
    height = 1.9 if is_line else 0.7 + 0.22 * (len(shown) if panels == 1 else len(rows))
    with (
        figure(max(7, 2.8 * columns + 1), math.ceil(panels / columns) * height + 0.2 * len(notes)) as drawn,
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        drawn.set_layout_engine("constrained")
        drawn.supxlabel("\n".join(notes), fontsize=8, color="#555555")
        names = [f"{_short(groups.names[row])} ({groups.sizes[row]:,})" for row in rows[:_MOST_GROUPS]]
        if len(rows) == 1:
            axes = drawn.add_subplot(title=names[0])
            _points(axes, [_short(topics[k]) for k in shown], share[0, shown], low[0, shown], high[0, shown])
        for panel, topic in enumerate(shown if len(rows) > 1 else ()):
            axes = drawn.add_subplot(
                math.ceil(panels / columns), columns, panel + 1, title=_short(topics[topic])
            )
            if is_line:
                _line(axes, places, share[:, topic], low[:, topic], high[:, topic])
            else:
                _points(axes, names, share[:, topic], low[:, topic], high[:, topic])
                axes.tick_params(labelleft=panel % columns == 0)
        yield drawn


def _largest(sizes: Any, most: int, what: str, notes: list[str]) -> Any:
    """Their positions, in order. If any is left out, a note says so."""
    if len(sizes) > most:
        notes.append(f"These are the {most} largest of {len(sizes):,} {what}. The table has them all.")
    return np.sort(np.argsort(-sizes, kind="stable")[:most])


def _line(axes: Any, places: Sequence[Any], share: Any, low: Any, high: Any) -> None:
    from matplotlib import dates, ticker

    axes.fill_between(places, low, high, color=_COLOUR, alpha=0.2, linewidth=0)
    axes.plot(places, share, color=_COLOUR, linewidth=1.2, marker="." if len(places) < 40 else None)
    # The wide interval of one small group must not flatten the line.
    usual_top = np.minimum(high, share + 2 * np.median(high - share))
    axes.set_ylim(0, 1.08 * max(usual_top.max(), 0.01))
    axes.yaxis.set_major_formatter(_percent)
    if isinstance(places[0], date):
        locator = dates.AutoDateLocator(minticks=2, maxticks=6)
        axes.xaxis.set(major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator))
    else:
        axes.xaxis.set_major_locator(ticker.MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        axes.ticklabel_format(axis="x", useOffset=False)


def _points(axes: Any, names: Sequence[str], share: Any, low: Any, high: Any) -> None:
    rows = np.arange(len(names))
    axes.hlines(rows, low, high, color=_COLOUR, alpha=0.5)
    axes.plot(share, rows, "o", color=_COLOUR, markersize=4, clip_on=False)
    axes.set_yticks(rows, names)
    axes.set(xlim=(0, None), ylim=(len(names) - 0.5, -0.5))
    axes.locator_params(axis="x", nbins=4)
    axes.xaxis.set_major_formatter(_percent)


def _percent(share: float, position: int) -> str:
    return f"{100 * share:g}%"


def _short(name: str) -> str:
    return printable(name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…")


def _lacks_letters(drawn: "Figure") -> bool:
    from matplotlib import font_manager, text

    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    letters = {letter for label in drawn.findobj(text.Text) for letter in label.get_text()} - {"\n"}
    return not all(font.get_char_index(ord(letter)) for letter in letters)
