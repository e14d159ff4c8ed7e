"""All the metrics at once."""

from collections.abc import Sequence

import pyarrow as pa

from seedtopic.core.fitted import FittedTopics
from seedtopic.core.text.counting import Counts
from seedtopic.evaluation.classification import f1_scores
from seedtopic.evaluation.coherence import diversity, npmi
from seedtopic.evaluation.perplexity import perplexity


def evaluate(
    fitted: FittedTopics, counts: Counts, labels: Sequence[str] | None = None
) -> dict[str, float | None]:
    """A metric is None where the documents give it nothing to measure."""
    matrix = fitted.vocabulary.align(counts)
    topics = range(len(fitted.names))
    # The paper's protocol: the seeds and 10 other words, or 15 words for a topic without seeds.
    described = [fitted.describe(topic, 10 if topic < len(fitted.seeds.topics) else 15) for topic in topics]
    metrics = {
        "npmi": npmi(matrix, described) if matrix.nnz else None,
        "diversity": diversity([fitted.ranked_words(topic, 25) for topic in topics]),
        "perplexity": perplexity(fitted, matrix),
    }
    if labels is not None:
        names = pa.array(labels, from_pandas=True).cast(pa.string()).fill_null("").to_pylist()
        metrics |= f1_scores(names, fitted.assign(counts).topics().tolist(), list(fitted.seeds.topics))
    return metrics
