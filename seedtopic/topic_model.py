"""A topic model with everything that users ask of one: fit, sort, explain, measure and save."""

import functools
import logging
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray

from seedtopic.core.assignments import Assignments, assign, passage_table
from seedtopic.core.collector import rare_collections
from seedtopic.core.config import OPTIONS, Config
from seedtopic.core.dataset import Dataset
from seedtopic.core.files.publishing import publishing
from seedtopic.core.files.seed_files import as_seeds
from seedtopic.core.fitted import Fit
from seedtopic.core.guidance import Guidance, resolve_links
from seedtopic.core.kept import Keep
from seedtopic.core.labels import as_labels
from seedtopic.core.monitor import Curves
from seedtopic.core.names import with_other
from seedtopic.core.runtime import choose_device, limited_threads
from seedtopic.core.seed_counts import count_for_seeds
from seedtopic.core.seeds import Seeds
from seedtopic.core.storage import MODEL_FILES, read_model, write_model
from seedtopic.core.text.counting import Counts
from seedtopic.errors import SeedTopicError, require_whole, warn
from seedtopic.evaluation.audits.drawing import draw_sample
from seedtopic.evaluation.audits.estimates import Audit
from seedtopic.evaluation.audits.samples import Sample
from seedtopic.evaluation.drift import TopicOutcome, diagnose
from seedtopic.evaluation.evidence import Evidence, Metric, Scores
from seedtopic.evaluation.explanation import Explanation, explain
from seedtopic.evaluation.results import Part, write_results
from seedtopic.evaluation.review import Strategy, review_table
from seedtopic.evaluation.seed_check import SeedCheck, check_seeds
from seedtopic.evaluation.summary import evaluate
from seedtopic.evaluation.validation import HeldOut, validation_scores
from seedtopic.experiments.advice import suggest_seeds
from seedtopic.experiments.mlflow_store import URI_VARIABLE
from seedtopic.experiments.recipes import load_config, preprocessing_of
from seedtopic.experiments.single_fit import watched_fit
from seedtopic.experiments.tracking import TrackedFit
from seedtopic.streaming.fitting import prepared
from seedtopic.streaming.predicting import predict_here
from seedtopic.streaming.sorting import Predictor

if TYPE_CHECKING:
    import pandas as pd

    from seedtopic.evaluation.shares.tables import GroupShares

logger = logging.getLogger(__name__)
Words = Sequence[str] | None


class _Watching(NamedTuple):
    dev: HeldOut | None
    on_curves: Callable[[Curves], None] | None
    checkpoints: str | Path | None
    store_folder: Path
    """For MLflow's files, unless a URI is given."""


class TopicModel:
    """What `SeededTopicModel` does. The command line uses it bare, since scikit-learn is slow to import."""

    def __init__(
        self,
        seeds: Mapping[str, Any] | str | Path | None = None,
        *,
        config: str | Path = "default",
        unseeded: int | Literal["auto"] | None = None,
        passages: int | Literal["auto", "off"] | None = None,
        bindings: Sequence[str] = (),
        language: str = "auto",
        stem: bool = False,
        random_state: int | np.random.RandomState | np.random.Generator | None = 0,
        device: str | None = None,
        threads: int | None = None,
        track: bool | str | None = None,
    ) -> None:
        self.seeds = seeds
        self.config = config
        self.unseeded = unseeded
        self.passages = passages
        self.bindings = bindings
        self.language = language
        self.stem = stem
        self.random_state = random_state
        self.device = device
        self.threads = threads
        self.track = track

    def fit(
        self,
        X: Any,
        y: object = None,
        *,
        labels: Any = None,
        vocabulary: Words = None,
        links: Any = None,
        must_links: Any = None,
        word_vectors: Any = None,
        ids: Sequence[object] | None = None,
        rows: Sequence[int] | None = None,
        dev: Any = None,
        dev_labels: Any = None,
        on_curves: Callable[[Curves], None] | None = None,
        checkpoints: str | Path | None = None,
    ) -> Self:
        """Learn the topics from all documents, or those in `rows`. `y` is ignored, so a search cannot leak.

        `labels` map a few documents, by `ids` or else by position, to a topic, to a list of topics or to
        "other". They can also be a labels file, a table like one, or a list of these.

        `links` are pairs of documents, by `ids` or else by position. `must_links` are pairs of words, and
        `word_vectors` map words to vectors. Each of the three can also be a file.

        `dev` are held-out documents for `Trainer.validate_on`, which may need their `dev_labels`. `on_curves`
        gets new points of the curves during training. With a folder for `checkpoints`, a killed fit resumes.
        """
        self._fit(
            X,
            labels=labels,
            vocabulary=vocabulary,
            links=links,
            must_links=must_links,
            word_vectors=word_vectors,
            ids=ids,
            rows=rows,
            dev=dev,
            dev_labels=dev_labels,
            on_curves=on_curves,
            checkpoints=checkpoints,
        )
        return self

    def fit_assign(self, X: Any, **options: Any) -> Assignments:
        """`fit` and then `assign`, counting the words only once. What links added to the fit is kept."""
        return self._fit(X, **options)()

    def fit_predict(self, X: Any, y: object = None, **options: Any) -> Any:
        return self.fit_assign(X, **options).topics()

    def assign(self, X: Any, *, vocabulary: Words = None) -> Assignments:
        """Each document's proportions, topic and status. Other methods take the result in place of `X`.

        Answers that another fit made are worked out again, from the same counts.
        """
        fitted = self._require_fitted()
        if isinstance(X, Assignments) and X.fit is fitted:
            return X
        with limited_threads(self.threads):
            dataset = _dataset(X, fitted.provenance["columns"] if vocabulary is None else vocabulary)
            self._warn_if(fitted.is_unlike(dataset))
            return assign(fitted, dataset)

    def predict(self, X: Any, *, vocabulary: Words = None) -> NDArray[np.object_]:
        """Each document's topic name, or the empty string where it has none."""
        return self.assign(X, vocabulary=vocabulary).topics()

    def predict_topics(self, X: Any, *, vocabulary: Words = None) -> list[list[str]]:
        """For each document, every seeded topic that it deals with, the largest first. There may be none."""
        return self.assign(X, vocabulary=vocabulary).all_topics()

    def passage_table(self, X: Any, *, keep: Keep = ()) -> pa.Table:
        """The results for each passage, with its document's `id`, its `start` and `end`, and its `text`."""
        with limited_threads(self.threads):
            fitted = self._require_fitted()
            return passage_table(fitted, _dataset(X, fitted.provenance["columns"]), keep)

    def shares(
        self,
        X: Any,
        by: Any = None,
        *,
        every: str | None = None,
        date_format: str | None = None,
        sample: Any = None,
    ) -> "GroupShares":
        """Each topic's share in each group of documents, with intervals that leave out the model's own error.

        `by` names a column of `X`, or has a value for each document. With `every` ("day", "week", "month" or
        "year") the values are dates, by default those of the column `date`. With the filled-in `sample` of an
        audit, the shares are corrected, and the intervals hold that error too.
        """
        from seedtopic.evaluation.shares.groups import Groups  # pandas is slow to import
        from seedtopic.evaluation.shares.tables import GroupShares

        dataset = _dataset(X, self._require_fitted().provenance["columns"])
        groups = Groups.of(dataset, by, every, date_format)
        return GroupShares.of(self.assign(X if isinstance(X, Assignments) else dataset), groups, sample)

    def review(
        self,
        X: Any,
        count: int,
        *,
        labels: Any = None,
        strategy: Strategy = None,
        ids: Sequence[object] | None = None,
    ) -> pa.Table:
        """The documents whose labels would teach most: `id`, `text`, an empty `topic`, and `suggested`.

        It leaves out those that the fit had labels for, and those in `labels`.
        """
        count = require_whole("count", count, lowest=1)
        assignments = self.evidence(X, ids=ids).assignments
        with limited_threads(self.threads):
            return review_table(assignments, count, labels, strategy)

    def audit_sample(
        self, X: Any, count: int, *, random_state: int = 0, ids: Sequence[object] | None = None
    ) -> pa.Table:
        """A random sample for `audit`: `id`, `text`, an empty `topic`, and `draw`, which must stay."""
        count, random_state = require_whole("count", count, 2), require_whole("random_state", random_state, 0)
        return draw_sample(self.evidence(X, ids=ids).assignments, count, random_state)

    def audit(self, X: Any, sample: Any, *, ids: Sequence[object] | None = None) -> Audit:
        """Accuracy, and each topic's precision, recall and share, from the filled-in file or table."""
        assignments = self.evidence(X, ids=ids).assignments
        return Audit.of(assignments, Sample.read(sample, assignments))

    def regression_table(self, X: Any) -> "pd.DataFrame":
        """A row for each document: its id, status, length and shares, and the other columns of `X`."""
        from seedtopic.evaluation.shares.tables import regression_table

        return regression_table(self.assign(X))

    def top_words(self, count: int = 10) -> dict[str, list[str]]:
        """Each topic's best words, best first."""
        return self._require_fitted().top_words(require_whole("count", count, lowest=1))

    def topic_word_matrix(self) -> NDArray[np.float32]:
        """`topic_names_` x `vocabulary_`: each topic's distribution over words. Rows sum to 1."""
        topic_words = self._require_fitted().model.topic_words()
        if topic_words is None:
            raise SeedTopicError(
                f"The config {str(self.config)!r} has no distributions over words. Use top_words."
            )
        return topic_words.detach().T.cpu().numpy().astype(np.float32, order="C")

    def explain(self, text: str) -> Explanation:
        """The text's topic, and the most probable topic of each of its words."""
        if not isinstance(text, str):
            raise SeedTopicError(f"explain takes one text, not a {type(text).__name__}.")
        return explain(self.assign([text]), 0, text)

    def check(self, X: Any, *, vocabulary: Words = None) -> SeedCheck:
        """How the seeds occur in these documents. It needs no fit."""
        dataset = _dataset(X, vocabulary)
        seeds = as_seeds(self.seeds, dataset.source)
        with limited_threads(self.threads):
            return check_seeds(self._counts(dataset, seeds), seeds)

    def counts(self, X: Any, *, vocabulary: Words = None) -> Counts:
        """The documents' `matrix` of counts and its `words`, with each seed as a word. It needs no fit."""
        dataset = _dataset(X, vocabulary)
        with limited_threads(self.threads):
            return self._counts(dataset, as_seeds(self.seeds, dataset.source))

    def diagnose(self, X: Any) -> list[TopicOutcome]:
        """Whether each topic stayed with its seeds in these documents, and which seeds helped or misled."""
        return diagnose(self.evidence(X).as_learned)

    def suggest(self, X: Any, count: int = 5) -> dict[str, list[str]]:
        """The seeds with `count` further words for each topic, and new topics for themes that none covers."""
        with limited_threads(self.threads):
            return suggest_seeds(self.evidence(X).as_learned, require_whole("count", count, lowest=1))

    def evidence(
        self,
        X: Any,
        labels: Any = None,
        *,
        vocabulary: Words = None,
        links: Any = None,
        ids: Sequence[object] | None = None,
    ) -> Evidence:
        """What a metric sees: the model's answers, with labels and links where given.

        A document's label is a topic, a list of topics, or a mapping from topics to their shares.
        """
        assignments = self.assign(X, vocabulary=vocabulary)
        assignments = replace(assignments, dataset=assignments.dataset.with_ids(ids))
        names = None if labels is None else as_labels(labels, len(assignments))
        if names is not None and (seen := len(assignments.labelled_rows)):
            warn(f"The fit had labels for {seen:,} of these documents. They are left out of the scores.")
        pairs = None if links is None else resolve_links(links, assignments.dataset)
        return Evidence(assignments, names, pairs)

    def evaluate(
        self, X: Any, labels: Any = None, *, metrics: Sequence[str | Metric] | None = None, **options: Any
    ) -> Scores:
        """Every registered metric, or those given. The other arguments are those of `evidence`."""
        with limited_threads(self.threads):
            return evaluate(self.evidence(X, labels, **options), metrics)

    def score(self, X: Any, y: Any = None) -> float:
        """Macro F1 against the labels `y`, or `clarity` without any. Higher is better."""
        metric, name = ("Clarity", "clarity") if y is None else ("F1", "f1_macro")
        score = self.evaluate(X, y, metrics=[metric])[name]
        return float("nan") if score is None else score

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write the model into the folder `path`."""
        fitted = self._require_fitted()
        with publishing(Path(path), MODEL_FILES, overwrite=overwrite) as staging:
            write_model(fitted, staging)

    def save_results(
        self,
        path: str | Path,
        X: Any,
        ids: Sequence[object] | None = None,
        *,
        overwrite: bool = False,
        keep: Keep = (),
    ) -> None:
        """Write what `seedtopic fit` writes for these documents: both tables, the report and the model."""
        with limited_threads(self.threads):
            evidence = self.evidence(X, ids=ids)
            write_results(evidence, [Part.of(evidence, keep)], Path(path), overwrite=overwrite)

    def fit_files(
        self,
        documents: str | Path,
        out: str | Path,
        *,
        keep: Keep = (),
        overwrite: bool = False,
        cluster: str | None = None,
        labels: Any = None,
        links: Any = None,
        must_links: Any = None,
        word_vectors: Any = None,
        **reading: Any,
    ) -> Counter[str]:
        """`seedtopic fit`: from files of any size to results in the folder `out`. Returns the topics' sizes.

        `reading` are the options of `read_documents`. `cluster` is the address of a Dask scheduler.
        """
        config, device, folder = self._config(), choose_device(self.device), Path(out)
        side = {"links": links, "must_links": must_links, "word_vectors": word_vectors}
        options: dict[str, Any] = {
            "keep": keep,
            "overwrite": overwrite,
            "cluster": cluster,
            "device": self.device,
        }
        given = {"seeds": self.seeds, "labels": labels, **side}
        with (
            limited_threads(self.threads),
            rare_collections(),
            prepared(config, Path(documents), folder, given, reading, **options) as work,
        ):
            dataset, rows, dev, *_ = work.material
            guidance = Guidance.gather(work.seeds, dataset, labels=work.labels, **side)
            held_out = None if dev is None else HeldOut.of(Dataset(dev), None)
            watching = _Watching(held_out, None, folder / "checkpoints", folder)
            with self._fitting(config, device, dataset, guidance, rows, watching):
                sizes = work.write(self._fitted)
                logger.info("Wrote documents.csv, topics.csv, report.html and model/ to %s", folder)
        return sizes

    def predict_files(
        self,
        documents: str | Path,
        out: str | Path,
        *,
        keep: Keep = (),
        per_passage: bool = False,
        overwrite: bool = False,
        cluster: str | None = None,
        **reading: Any,
    ) -> Counter[str]:
        """`seedtopic predict`: from files of any size to the table `out`. Returns the topics' sizes.

        `reading` are the options of `read_documents`. With the address of a Dask scheduler as `cluster`,
        its workers read and sort the shards, and `out` may also be a folder for a result of each.
        """
        fitted, predictor, place = self._require_fitted(), Predictor(keep, per_passage), Path(out)
        reading = {"preferred": self.named_columns_, "leave_out": [place], **reading, "keep": keep}
        task = fitted, predictor, Path(documents), reading, place
        with limited_threads(self.threads), rare_collections():
            if cluster is None:
                summary = predict_here(*task, overwrite=overwrite)
            else:
                from seedtopic.streaming.parts import predict_on_cluster  # Parquet is slow to import

                summary = predict_on_cluster(*task, overwrite=overwrite, address=cluster, device=self.device)
        self._warn_if(summary.is_unlike)
        logger.info("Wrote %s", place)
        return summary.sizes

    @classmethod
    def load(cls, path: str | Path, *, device: str | None = None, threads: int | None = None) -> Self:
        """Open a folder written by `save` or by `seedtopic fit`."""
        fitted = read_model(Path(path), choose_device(device))
        model = cls(
            fitted.seeds.as_typed() or None, device=device, threads=threads, **fitted.provenance["parameters"]
        )
        model._adopt(fitted)
        return model

    def _fit(
        self,
        X: Any,
        *,
        vocabulary: Words = None,
        ids: Sequence[object] | None = None,
        rows: Sequence[int] | None = None,
        dev: Any = None,
        dev_labels: Any = None,
        on_curves: Callable[[Curves], None] | None = None,
        checkpoints: str | Path | None = None,
        **side: Any,
    ) -> Callable[[], Assignments]:
        """Returns a function for the answers on `X`, which are worked out once, and only if wanted."""
        config, device = self._config(), choose_device(self.device)
        dataset = _dataset(X, vocabulary).with_ids(ids)
        seeds = as_seeds(self.seeds, dataset.source)
        rows = None if rows is None else np.unique(np.arange(len(dataset))[rows]).tolist()

        guidance = Guidance.gather(seeds, dataset, **side)
        held_out = None if dev is None else HeldOut.of(_dataset(dev, vocabulary), dev_labels)
        watching = _Watching(held_out, on_curves, checkpoints, Path())
        with (
            limited_threads(self.threads),
            self._fitting(config, device, dataset, guidance, rows, watching) as answers,
        ):
            return answers

    @contextmanager
    def _fitting(
        self,
        config: Config,
        device: torch.device | None,
        dataset: Dataset,
        guidance: Guidance,
        rows: Sequence[int] | None,
        watching: _Watching,
    ) -> Iterator[Callable[[], Assignments]]:
        """A tracked run ends after the block, so that a failing store cannot cost what is written there."""

        @functools.cache
        def answers() -> Assignments:
            with limited_threads(self.threads):
                return assign(self._fitted, dataset, as_fitted=True)

        is_tracked = bool(self.track or (self.track is None and os.environ.get(URI_VARIABLE)))
        uri = self.track if isinstance(self.track, str) else None
        with TrackedFit(config.name, watching.store_folder, uri) as tracked:
            listeners = [watching.on_curves, tracked.add_curves if is_tracked else None]
            fitted = watched_fit(
                config,
                dataset,
                guidance,
                device=device,
                rows=rows,
                dev=watching.dev,
                listeners=[listener for listener in listeners if listener],
                checkpoints=watching.checkpoints,
            )
            self._adopt(fitted)
            yield answers
            if is_tracked:
                self.run_id_ = tracked.finish(Evidence(answers().take(rows)))

    def _warn_if(self, is_unlike: bool) -> None:
        if is_unlike and self._fitted.familiarity:
            self._fitted.familiarity.warn_of_unlike()

    def _counts(self, dataset: Dataset, seeds: Seeds) -> Counts:
        config = self._config()
        return count_for_seeds(dataset, seeds, preprocessing_of(config), config.language)

    def _config(self) -> Config:
        options = {name: getattr(self, name) for name in OPTIONS}
        return load_config(self.config, self.bindings, **options)

    def _adopt(self, fitted: Fit) -> None:
        self._fitted = fitted
        self.topic_names_ = list(fitted.names)
        self.label_names_ = with_other(fitted.named_topics)
        self.vocabulary_ = list(fitted.vocabulary.words)
        self.language_ = fitted.vocabulary.rules.language
        self.named_columns_ = fitted.provenance["named_columns"]
        self.history_ = fitted.history
        self.validation_ = validation_scores(fitted)
        self.resolved_config_ = fitted.provenance["resolved_config"]
        self.run_id_ = None

    def _require_fitted(self) -> Fit:
        return self._fitted


def _dataset(X: Any, vocabulary: Words) -> Dataset:
    return X.dataset if isinstance(X, Assignments) else Dataset.of(X, vocabulary)
