"""How well topics match labels."""

from collections.abc import Sequence

import numpy as np

from seedtopic.errors import SeedTopicError, quoted


def f1_scores(
    labels: Sequence[str], predicted: Sequence[str], topics: Sequence[str]
) -> dict[str, float | None]:
    """Macro and micro F1 over the seeded `topics`. A free topic, or none, counts as a miss.

    Documents without a label are left out, as is a topic that no document has or gets.
    """
    from sklearn.metrics import f1_score  # slow to import, and a fit does not need it

    if len(labels) != len(predicted):
        raise SeedTopicError(
            f"There are {len(labels):,} labels for {len(predicted):,} documents. Give one each."
        )
    exact = {name: position for position, name in enumerate(topics)}
    loose = {name.strip().casefold(): position for name, position in exact.items()}
    labelled = [row for row, label in enumerate(labels) if label.strip()]
    if not labelled:
        return {"f1_macro": None, "f1_micro": None}
    truth = np.array(
        [exact.get(labels[row], loose.get(labels[row].strip().casefold(), -1)) for row in labelled]
    )
    guess = np.array([exact.get(predicted[row], -1) for row in labelled])
    if (truth < 0).all():
        raise SeedTopicError(
            f"No label names a topic. The labels are {quoted(dict.fromkeys(labels))}, and the topics "
            f"{quoted(topics)}. Check --label-column."
        )
    present = np.setdiff1d(np.union1d(truth, guess), [-1])
    return {
        f"f1_{mean}": float(f1_score(truth, guess, labels=present, average=mean))
        for mean in ("macro", "micro")
    }
