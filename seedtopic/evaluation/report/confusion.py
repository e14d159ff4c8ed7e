"""The report's section on labels, which `evaluate` adds."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from seedtopic.core.files.publishing import publishing
from seedtopic.core.labels import read_label
from seedtopic.core.names import name_key
from seedtopic.evaluation.evidence import Evidence, Scores
from seedtopic.evaluation.report.glossary import explained
from seedtopic.evaluation.report.stored import with_evaluation

REPORT = "report.html"


def confusion(evidence: Evidence) -> dict[str, dict[str, int]]:
    """For each label, how many of its documents went to each topic. Free topics are taken together."""
    seeded, names = list(evidence.fitted.seeds.topics), evidence.fitted.names
    columns = [*seeded, "(free)"] if seeded and len(names) > len(seeded) else list(names)
    given = [*columns, *columns[-1:] * (len(names) - len(columns)), "(none)"]
    spellings = {name_key(name): name for name in seeded}
    known, positions = set(spellings), evidence.assignments.positions().tolist()
    pairs: Counter[tuple[str, str]] = Counter()
    sizes: Counter[str] = Counter()
    for (text, position), count in Counter(zip(evidence.unseen_labels, positions, strict=True)).items():
        for name in filter(None, read_label(text, known).names):
            label = spellings.setdefault(name_key(name), name)
            pairs[label, given[position]] += count
            sizes[label] += count
    rows = [
        *(name for name in seeded if sizes[name]),
        *(n for n, _ in sizes.most_common() if n not in seeded),
    ]
    columns += ["(none)"] * any(topic == "(none)" for _, topic in pairs)
    return {label: {topic: pairs[label, topic] for topic in columns} for label in rows[: len(seeded) + 100]}


def add_evaluation(folder: Path, source: str, splits: Mapping[str, tuple[Evidence, Scores]]) -> bool:
    """Put scores and confusion matrices into the folder's report, in place of earlier ones, if it has one."""
    try:
        page = (folder / REPORT).read_text(encoding="utf-8")
    except (OSError, UnicodeError):
        return False
    evaluation = {
        "source": source,
        "splits": [
            {"name": name, "scores": explained(scores), "matrix": confusion(evidence)}
            for name, (evidence, scores) in splits.items()
        ],
    }
    if (renewed := with_evaluation(page, evaluation)) is None:
        return False
    with publishing(folder, [REPORT], overwrite=True) as staging:
        (staging / REPORT).write_text(renewed, encoding="utf-8")
    return True
