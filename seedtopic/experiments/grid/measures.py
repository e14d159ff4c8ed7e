"""Which metrics a grid runs, with which settings, and which of their scores it reports."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from seedtopic.errors import SeedTopicError, did_you_mean
from seedtopic.evaluation.evidence import Metric
from seedtopic.evaluation.summary import metric_class
from seedtopic.experiments.provenance import fingerprint
from seedtopic.registry import entries, from_spec, to_spec
from seedtopic.registry.sources import code_behind

_DEFAULT_REPORT = ("f1_macro", "test_f1_macro", "npmi", "perplexity", "clarity", "seconds")
_OF_THE_FIT = ("seconds", "topics")


@dataclass(frozen=True)
class MetricChoice:
    """Plain data, so that it can travel to a worker."""

    spec: dict[str, Any]
    suffix: str = ""
    """Follows the name of each score, where one metric runs with several settings."""

    def build(self) -> Metric:
        return from_spec(self.spec)


@dataclass(frozen=True)
class Measures:
    choices: list[MetricChoice]
    report: Sequence[str]
    is_report_given: bool = True

    @classmethod
    def read(cls, metrics: Any, report: Any) -> "Measures":
        """From the `metrics` and the `report` of a grid file, either of which may be None."""
        measures = cls(_choices(metrics), [])
        if report is None:
            own = [f"{split}{name}" for name in measures.declared for split in ("", "test_")]
            return cls(measures.choices, _DEFAULT_REPORT if metrics is None or not own else own, False)
        names = [report] if isinstance(report, str) else report
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise SeedTopicError('report must be a list of scores, such as ["f1_macro", "npmi"].')
        return cls(measures.choices, names)

    @cached_property
    def metrics(self) -> list[Metric]:
        return [choice.build() for choice in self.choices]

    @cached_property
    def mark(self) -> str:
        """Changes with the metrics, their settings and their code."""
        return fingerprint([self.choices, code_behind(self.metrics)])

    @cached_property
    def declared(self) -> dict[str, Metric]:
        """The scores whose names are known before any run."""
        pairs = zip(self.choices, self.metrics, strict=True)
        return {name + choice.suffix: metric for choice, metric in pairs for name in metric.scores}

    @property
    def are_all_declared(self) -> bool:
        return all(metric.scores for metric in self.metrics)

    def is_lower_better(self, score: str) -> bool:
        """`score` may begin with the name of a split."""
        pairs = zip(self.choices, self.metrics, strict=True)
        lower = [name + choice.suffix for choice, metric in pairs for name in metric.lower_is_better]
        return any(f"_{score}".endswith(f"_{name}") for name in ("seconds", *lower))

    def require_known_report(self, splits: Iterable[str], measured: Collection[str] = ()) -> None:
        """Refuse a name in `report` that no metric declares and no run has `measured`."""
        prefixes = {"", "dev_", "test_", *(f"{split}_" for split in splits if split not in ("train", ""))}
        known = [*_OF_THE_FIT, *measured, *(prefix + name for prefix in prefixes for name in self.declared)]
        for name in self.report if self.is_report_given else ():
            if name not in known:
                raise SeedTopicError(
                    f"report: no metric of this grid gives {name!r}.{did_you_mean(name, known)}"
                )


def _choices(metrics: Any) -> list[MetricChoice]:
    if metrics is None:
        metrics = [entry.name for entry in entries("metric")]
    if isinstance(metrics, list) and all(isinstance(name, str) for name in metrics):
        metrics = {name: {} for name in metrics}
    if not (isinstance(metrics, dict) and metrics and all(isinstance(own, dict) for own in metrics.values())):
        raise SeedTopicError("metrics must be a list of names, or a table such as Npmi = { others = 20 }.")
    choices = []
    for title, own in metrics.items():
        arguments = {key: value for key, value in own.items() if key != "metric"}
        metric = metric_class(str(own.get("metric", title)))(**arguments)
        choices.append(MetricChoice(to_spec(metric), f"_{title}" if "metric" in own else ""))
    return choices
