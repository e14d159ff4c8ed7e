import csv
import math
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seedtopic.experiments.grid.inference import holm, margin, paired_p
from seedtopic.experiments.grid.measures import Measures
from seedtopic.experiments.grid.plan import Cell, Plan
from seedtopic.experiments.grid.settings import Options
from seedtopic.experiments.grid.summary import summary_files
from seedtopic.experiments.grid.worker import Outcome


def summarise(scores, metric, axis="documents", **plan):
    """From each variant and value on the axis to its scores, by random state."""
    rows = [
        (
            Cell(
                {"variant": variant, axis: value},
                Options(documents=value if axis == "documents" else "d", seeds="s.json", random_state=state),
                ("documents",),
            ),
            Outcome("", None, {metric: score}),
        )
        for (variant, value), values in scores.items()
        for state, score in enumerate(values)
    ]
    files = summary_files(Plan(Path(), [], Measures.read(None, [metric]), **plan), rows)
    return {name: content.decode() for name, content in files.items() if not name.endswith(".png")}


def cells(markdown):
    lines = [line for line in markdown.splitlines() if line.startswith("| ")]
    return [[cell.strip() for cell in line[1:-1].split(" | ")] for line in lines]


def test_the_summary_from_worked_values():
    scores = {("base", "d"): [0.5, 0.7], ("[a_b|%<i>", "d"): [0.6, 1.0]}
    files = summarise(scores, "f1", published={"s": {"base": {"f1": 0.57}}})
    assert cells(files["summary.md"])[1:] == [
        ["base", "d", "2", "0.600 ± 0.141", "", "0.570"],
        [r"\[a_b\|%\<i\>", "d", "2", "0.800 ± 0.283", "+0.200 ± 0.100", ""],
    ]
    assert all(r"{}[a\_b|\%" in files[name] for name in ("summary.tex", "tables.tex"))
    assert r"+0.200 $\pm$ 0.100" in files["summary.tex"]


def test_a_baseline_is_compared_at_the_same_place_on_the_axes():
    scores = {("noisy", "a"): [0.1], ("noisy", "b"): [0.5], ("clean", "a"): [0.2], ("clean", "b"): [0.9]}
    table = cells(summarise(scores, "f1", "config", baseline="clean")["summary.md"])
    assert [row[-1] for row in table[1:]] == ["-0.100", "-0.400", "", ""]


def p_with_three_runs(mean, deviation):
    """With two degrees of freedom, Student's distribution has a closed form."""
    t = mean / deviation * math.sqrt(3)
    return 1 - t / math.sqrt(t * t + 2)


@pytest.mark.parametrize(("metric", "best"), [("npmi", 2), ("test_perplexity", 1)])
def test_corpora_are_columns_with_intervals_corrected_tests_and_the_best_in_bold(metric, best):
    scores = {
        ("old", "x/a.csv"): [0.5, 0.5, 0.5],
        ("old", "b.csv"): [0.1, 0.2, 0.3],
        ("new", "x/a.csv"): [0.7, 0.8, 0.9],
        ("new", "b.csv"): [0.2, 0.4, 0.6],
    }
    files = summarise(scores, metric)
    expected = [
        ["method", "a", "b"],
        ["old", "0.500 ± 0.000", "0.200 ± 0.248"],
        ["new", "0.800 ± 0.248", "0.400 ± 0.497"],
    ]
    expected[best][1:] = [f"**{cell}**" for cell in expected[best][1:]]
    # On a, p is 0.035 alone and 0.070 as one of two tests, so no mark is due.
    assert cells(files["tables.md"]) == expected
    records = list(csv.DictReader(files["comparisons.csv"].splitlines()))[2:]
    first, second = p_with_three_runs(0.3, 0.1), p_with_three_runs(0.2, 0.1)
    assert [float(r[name]) for r in records for name in ("p", "p_holm")] == pytest.approx(
        [first, 2 * first, second, second]
    )
    alone = summarise({key: values for key, values in scores.items() if key[1] != "b.csv"}, "npmi")
    assert r"new & \textbf{0.800 $\pm$ 0.248$^\dagger$} \\" in alone["tables.tex"]


def test_one_observation_gives_no_interval_and_no_test():
    assert margin([0.5]) is paired_p([0.5]) is paired_p([0, 0]) is paired_p([0.3 - 0.2, 0.2 - 0.1]) is None


@given(st.lists(st.floats(0, 1), max_size=8), st.floats(0.001, 0.5))
def test_holms_values_agree_with_his_stepwise_rule(p_values, level):
    rejected = 0
    for rank, p in enumerate(sorted(p_values)):
        if p * (len(p_values) - rank) > level:
            break
        rejected += 1
    found = [p for p, adjusted in zip(p_values, holm(p_values), strict=True) if adjusted <= level]
    assert sorted(found) == sorted(p_values)[:rejected]
