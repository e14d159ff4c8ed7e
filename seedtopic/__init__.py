"""Seed-guided topic modelling: name each topic with a few words, get every document sorted."""

from typing import TYPE_CHECKING, Any

from seedtopic.errors import SeedTopicError, SeedTopicWarning

if TYPE_CHECKING:
    from seedtopic.estimator import SeededTopicModel

__version__ = "0.1.0"
__all__ = ["SeedTopicError", "SeedTopicWarning", "SeededTopicModel"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `seedtopic --help` does not wait for torch.
    if name == "SeededTopicModel":
        from seedtopic.estimator import SeededTopicModel

        return SeededTopicModel
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
