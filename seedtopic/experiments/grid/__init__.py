"""Grids: many fits from one small file, with resuming, tracking and a summary."""

from seedtopic.experiments.grid.runner import GridResult, list_cells, run_grid
from seedtopic.experiments.recipes import shipped_grids

__all__ = ["GridResult", "list_cells", "run_grid", "shipped_grids"]
