"""The relational topic model's logistic regression from shared topics to links."""

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit, log_expit

from seedtopic.components.models.gibbs.state import Doubles
from seedtopic.core.guidance import Pairs, distinct_pairs

_INTERCEPT_DEVIATION = 10


def draw_non_links(links: Pairs, documents: int, wanted: int, random: np.random.Generator) -> Pairs:
    """Distinct pairs without a link, uniformly, and no more than there are."""
    pairs = documents * (documents - 1) // 2
    wanted = min(wanted, pairs - len(links))
    # Pairs are numbered (0, 1), (0, 2), (1, 2), (0, 3), ...
    drawn = random.choice(pairs, min(pairs, wanted + len(links)), replace=False)
    drawn = drawn[~np.isin(drawn, links[:, 1] * (links[:, 1] - 1) // 2 + links[:, 0])][:wanted]
    second = ((1 + np.sqrt(1 + 8 * drawn)) // 2).astype(np.int64)
    return distinct_pairs(np.column_stack([drawn - second * (second - 1) // 2, second]))


def prior_precisions(topics: int, deviation: float, common_deviation: float) -> Doubles:
    """For each topic's weight, which varies around a common one, and then for the intercept."""
    covariance = block_diag(deviation**2 * np.eye(topics) + common_deviation**2, _INTERCEPT_DEVIATION**2)
    return np.linalg.inv(covariance)


def log_posterior(coefficients: Doubles, features: Doubles, signs: Doubles, precisions: Doubles) -> float:
    return float(
        log_expit(signs * (features @ coefficients)).sum() - coefficients @ precisions @ coefficients / 2
    )


def newton_step(coefficients: Doubles, features: Doubles, signs: Doubles, precisions: Doubles) -> Doubles:
    """Better coefficients. `signs` are 1 for links and -1 for non-links, and `precisions` the prior's."""
    doubt = expit(-signs * (features @ coefficients))
    gradient = (signs * doubt) @ features - precisions @ coefficients
    scaled = features * np.sqrt(doubt * (1 - doubt))[:, None]
    step = np.linalg.solve(scaled.T @ scaled + precisions, gradient)
    # Newton's method can overshoot only while it is far from the optimum.
    if gradient @ step > 1:
        before = log_posterior(coefficients, features, signs, precisions)
        while (
            log_posterior(coefficients + step, features, signs, precisions) < before
            and abs(step).max() > 1e-9
        ):
            step /= 2
    return coefficients + step
