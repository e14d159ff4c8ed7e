"""Suggest seeds, and try them first: advice must not upset the topics that a user already has."""

import logging
import warnings
from dataclasses import dataclass

import numpy as np

from seedtopic.core.assignments import Assignments, assign
from seedtopic.core.config import Unseeded
from seedtopic.core.fitting import fit
from seedtopic.core.guidance import Guidance
from seedtopic.core.seeds import Seeds
from seedtopic.errors import SeedTopicWarning, printable
from seedtopic.evaluation.evidence import Evidence
from seedtopic.evaluation.metrics.classification import f1_scores
from seedtopic.evaluation.suggestions import further_words, new_themes, respellings
from seedtopic.experiments.recipes import load_config
from seedtopic.experiments.seed_changes import usable_topics

logger = logging.getLogger(__name__)
SeedLists = dict[str, list[str]]
_MOST_DOCUMENTS = 100_000
_LEAST_AGREEMENT = 0.89
_LEAST_AGREEMENT_OF_THEMES = 0.96
_SMALLEST_THEME = 0.02
# A small corpus cannot prove that a theme lacks seeds, so there a large one is offered all the same.
_SMALLEST_HIDDEN_THEME = 0.15
_SMALL_CORPUS = 300


def suggest_seeds(evidence: Evidence, words: int) -> SeedLists:
    """A fitted model's seeds with further words, and then a topic for each theme that they miss."""
    logger.info("Trying suggestions in a few quick fits")
    evidence = evidence.at_most(_MOST_DOCUMENTS)
    own = usable_topics(evidence.fitted.seeds, evidence.assignments.counts).as_typed()
    meant = dict(zip(evidence.fitted.seeds.topics, respellings(evidence), strict=True))
    own = {name: [*typed, *dict.fromkeys(meant[name][:words])] for name, typed in own.items()}
    trial = _Trial(evidence.assignments)
    seeds, answers = _with_themes(own, trial, words)
    further = dict(zip(own, further_words(Evidence(answers), words), strict=False))
    longer = {
        name: [*typed, *further.get(name, [])[: max(0, words - len(meant.get(name, ())))]]
        for name, typed in seeds.items()
    }
    if longer != seeds and _agreement(answers, trial.run(longer)) < _LEAST_AGREEMENT:
        _left_out("words", {name: found for name, found in further.items() if found})
        longer = seeds
    return evidence.fitted.seeds.as_typed() | longer


def _with_themes(seeds: SeedLists, trial: "_Trial", words: int) -> tuple[SeedLists, Assignments]:
    """The seeds with the themes that pass their trial, and the answers that they give."""
    plain = expected = trial.run(seeds)
    themes, least = new_themes(Evidence(plain), words, _SMALLEST_THEME), _LEAST_AGREEMENT_OF_THEMES
    if not themes and len(plain) < _SMALL_CORPUS:
        expected = trial.run(seeds, unseeded=1)
        themes, least = new_themes(Evidence(expected), words, _SMALLEST_HIDDEN_THEME), _LEAST_AGREEMENT
    if themes := {name: found for name, found in themes.items() if name not in seeds}:
        if _agreement(expected, answers := trial.run(seeds | themes)) >= least:
            return seeds | themes, answers
        _left_out("themes", themes)
    return seeds, plain


@dataclass(frozen=True)
class _Trial:
    """Quick fits on the same documents."""

    answers: Assignments

    def run(self, seeds: SeedLists, unseeded: Unseeded = "auto") -> Assignments:
        fitted, dataset = self.answers.fit, self.answers.dataset
        rules = fitted.vocabulary.rules
        bindings = [f"Preprocessing.whitespace = {rules.tokens == 'whitespace'}", "Sharing.mixture = None"]
        config = load_config("seed-em", bindings, language=rules.language, stem=rules.stem, unseeded=unseeded)
        with warnings.catch_warnings(action="ignore", category=SeedTopicWarning):
            return assign(fit(config, dataset, Guidance(Seeds.parse(seeds)), device=fitted.device), dataset)


def _agreement(before: Assignments, after: Assignments) -> float:
    """Macro F1 between two answers, over the first one's seeded topics."""
    seeded = np.arange(len(before.fit.seeds.topics))
    first, second = (np.equal.outer(answers.positions(), seeded) for answers in (before, after))
    return f1_scores(first, second)["f1_macro"] or 0.0


def _left_out(what: str, lists: SeedLists) -> None:
    logger.info("These %s are left out, since they moved many documents in a trial. Add any that fit:", what)
    for name, words in lists.items():
        logger.info("  %s", printable(f"{name}: {', '.join(words)}"))
