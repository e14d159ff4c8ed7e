"""Measure fitted topics."""

from seedtopic.evaluation.summary import evaluate

__all__ = ["evaluate"]
