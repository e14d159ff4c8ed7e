from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seedtopic import SeedTopicError
from seedtopic.evaluation.shares.dates import periods_of

MARCH_5 = date(2024, 3, 5)


@pytest.mark.parametrize(
    "text",
    [
        *("2024-03-05", "2024/3/5", "20240305", "2024-03-05T23:59:59.5-08:00", "2024-03-05 00:10:00Z"),
        *("5 March 2024", "Mar 5th, 2024 1:02 AM", "05-Mar-24", "Tue, 05 Mar 2024 23:00:00 EST"),
        *("Tue Mar 05 10:11:12 +0000 2024", "1709600000", "1709600000123", "2024.03.05"),
    ],
)
def test_a_date_that_has_one_reading(text):
    assert periods_of([text, "", "NA"], "day") == {text: MARCH_5, "": None, "NA": None}


@pytest.mark.parametrize(
    "texts",
    [
        ["05/03/2024", "13/03/2024"],
        ["3/5/24 1:30 PM", "3/13/24"],
        ["5. 3. 2024", "31. 3. 2024", "2024-01-02"],
        ["10:30 05-03-2024", "10:30 25-03-2024"],
    ],
)
def test_the_column_settles_the_order(texts):
    assert periods_of(texts, "day")[texts[0]] == MARCH_5


@given(
    st.lists(st.dates(date(1930, 1, 1), date(2025, 1, 1)), min_size=1, max_size=4),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y", "%y/%m/%d", "%Y-%m-%d", "%b %d, %Y"]),
)
def test_dates_are_read_rightly_or_called_ambiguous(days, form):
    truth = {day.strftime(form): day for day in days}
    assert periods_of(truth, "day", form) == truth
    try:
        read = periods_of(truth, "day")
    except SeedTopicError as error:
        read = truth if "ambiguous" in str(error) else None
    assert read == truth


@given(st.dates(date(1900, 1, 1), date(2100, 1, 1)))
def test_a_week_starts_on_the_monday_before(day):
    [start] = periods_of([str(day)], "week").values()
    assert start.weekday() == 0
    assert timedelta(0) <= day - start < timedelta(7)


def test_only_as_much_must_be_known_as_the_period_needs():
    assert set(periods_of(["01/02/2024", "2024", "2024.0", "May 2024"], "year").values()) == {
        date(2024, 1, 1)
    }
    assert set(periods_of(["2024-03", "03/2024", "31 Mar 2024"], "month").values()) == {date(2024, 3, 1)}


@pytest.mark.parametrize(
    ("texts", "form", "message"),
    [
        (
            ["01/02/2024 9:15"],
            None,
            "'01/02/2024 9:15' is ambiguous: it is 2024-02-01 with the day.*--date-format",
        ),
        (["15/03/24"], None, "2015-03-24 with the year first"),
        (["13/01/2024", "01/13/2024"], None, "not all in one order"),
        (["31/02/2024"], None, "is no date"),
        (["45356.5"], None, "day number"),
        (["2024"], None, "names no month"),
        (["March 5"], None, "names no year"),
        (["2024"], "%Y", "names no month"),
        (["2024-03-05"], "%d/%m/%Y", "in the form"),
        *(([text], None, f"cannot read '{text}'") for text in ("soon", "240305", "2024-13-01")),
    ],
)
def test_a_doubtful_date_is_refused(texts, form, message):
    with pytest.raises(SeedTopicError, match=message):
        periods_of(texts, "month", form)
