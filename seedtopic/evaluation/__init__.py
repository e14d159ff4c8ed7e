"""Measure fitted topics, diagnose seeds, and write the report."""
