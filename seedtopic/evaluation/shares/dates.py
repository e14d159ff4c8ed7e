"""Read a column of dates as people write them, and find the period that each falls in."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from itertools import combinations

from dateutil import parser

from seedtopic.errors import SeedTopicError

PERIODS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "year": "%Y"}
"""With the form of each one's name. Weeks are ISO's, and start on Monday."""
_ORDERS = {"day first": "dmy", "month first": "mdy", "year first": "ymd"}
_THREE_NUMBERS = re.compile(r"(?<![\d:])(\d\d?)([./ -]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
_CLOCK = re.compile(r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?")
# Seconds or milliseconds since 1970, up to where they could be a year, month, day and hour.
_UNIX_TIME = re.compile(r"(\d{9}|1[0-8]\d{8})(?:\d{3}|\.\d+)?")
_DAY_NUMBER = re.compile(r"\d{5}([.,]\d+)?")
_MISSING = ("", "na", "n/a", "nan", "nat", "null", "none")
_PROBES = datetime(2000, 1, 1), datetime(2004, 3, 3)
_CURE = "Give its form with --date-format, such as '%d/%m/%Y' (in Python, date_format=)."


def periods_of(texts: Iterable[str], every: str, date_format: str | None = None) -> dict[str, date | None]:
    """The first day of each text's period, or None for a missing date. Time zones are not converted."""
    texts = list(texts)
    filled = [text for text in texts if text.casefold() not in _MISSING]
    if date_format is not None:
        starts = {text: _first_day(_by_format(text, date_format, every), every) for text in filled}
    else:
        # Without their times, a million texts are a few thousand.
        plain = {text: _without_time(text) for text in filled}
        by_plain = _in_one_order({short: text for text, short in plain.items()}, every)
        starts = {text: by_plain[short] for text, short in plain.items()}
    return {text: starts.get(text) for text in texts}


def _without_time(text: str) -> str:
    if seconds := _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(int(seconds[1]), UTC).date().isoformat()
    if (whole := text.removesuffix(".0")).isdecimal():  # as pandas writes a column of years with a gap
        return whole
    return _CLOCK.sub("12:00", text, count=1)


def _in_one_order(examples: dict[str, str], every: str) -> dict[str, date]:
    """01/02/2024 is read in the order that fits the whole column. `examples` say how each text was typed."""
    numeric = {text: found for text in examples if (found := _THREE_NUMBERS.search(text))}
    plain = {text: _parsed(text, examples[text], every) for text in examples if text not in numeric}
    readings = {
        name: {t: _in_order(found, order) for t, found in numeric.items()} for name, order in _ORDERS.items()
    }
    for text in numeric:
        if not any(days[text] for days in readings.values()):
            raise SeedTopicError(f"{examples[text]!r} is no date. Mend it or leave it empty.")
    fitting = {
        name: {text: _first_day(day, every) for text, day in days.items() if day}
        for name, days in readings.items()
        if all(days.values())
    }
    if not fitting:
        first, second = (
            next(examples[t] for t, day in readings[n].items() if not day) for n in list(_ORDERS)[:2]
        )
        raise SeedTopicError(
            f"the dates are not all in one order: {first!r} cannot have the day first, nor {second!r} "
            "the month. Write them all in one way."
        )
    for one, other in combinations(fitting, 2):
        if text := next((text for text in numeric if fitting[one][text] != fitting[other][text]), ""):
            raise SeedTopicError(
                f"the date {examples[text]!r} is ambiguous: it is {readings[one][text]} with the {one}, and "
                f"{readings[other][text]} with the {other}. {_CURE}"
            )
    return {text: _first_day(day, every) for text, day in plain.items()} | next(iter(fitting.values()))


class _PastYears(parser.parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """A document is from the past, so the year 68 is 1968."""
        if century_specified or year >= 100:
            return year
        return 2000 + year if 2000 + year <= date.today().year + 1 else 1900 + year


_PARSER = parser.parser(_PastYears())


def _in_order(found: re.Match[str], order: str) -> date | None:
    """dateutil quietly tries another order where one does not fit, so its answer is checked."""
    numbers = dict(zip(order, map(int, found.group(1, 3, 4)), strict=True))
    try:
        day = _PARSER.parse(found.string, ignoretz=True, dayfirst=order[0] == "d", yearfirst=order[0] == "y")
    except (ValueError, OverflowError):
        return None
    return day.date() if (day.month, day.day) == (numbers["m"], numbers["d"]) else None


def _parsed(text: str, typed: str, every: str) -> date:
    """The parts that a text lacks are filled in twice, and show by differing."""
    if _DAY_NUMBER.fullmatch(text):
        raise SeedTopicError(f"{typed!r} looks like a spreadsheet's day number. Format the column as dates.")
    try:
        if text.isdecimal() and len(text) == 6:  # 202403 and 240315 look alike
            raise ValueError
        first, second = (_PARSER.parse(text, probe, ignoretz=True) for probe in _PROBES)
    except (ValueError, OverflowError):
        raise SeedTopicError(f"cannot read {typed!r} as a date. {_CURE} Or mend it.") from None
    _require_parts(first, second, typed, every)
    return first.date()


def _by_format(text: str, date_format: str, every: str) -> date:
    try:
        day = datetime.strptime(text, date_format)
        probe = _PROBES[1].replace(tzinfo=UTC)
        _require_parts(probe, datetime.strptime(probe.strftime(date_format), date_format), text, every)
    except SeedTopicError:
        raise
    except (ValueError, re.error) as error:
        raise SeedTopicError(f"cannot read {text!r} in the form {date_format!r} ({error}).") from None
    return (
        day.replace(year=_PastYears().convertyear(day.year % 100)).date()
        if "%y" in date_format
        else day.date()
    )


def _require_parts(first: date, second: date, typed: str, every: str) -> None:
    needed = {"year": 1, "month": 2}.get(every, 3)
    for part in ("year", "month", "day")[:needed]:
        if getattr(first, part) != getattr(second, part):
            raise SeedTopicError(f"{typed!r} names no {part}, so its {every} is not known.")


def _first_day(day: date, every: str) -> date:
    if every == "week":
        return day - timedelta(days=day.weekday())
    return day.replace(month=1 if every == "year" else day.month, day=day.day if every == "day" else 1)
