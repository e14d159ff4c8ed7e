"""Shipped configs, and the corpus for the demo."""
