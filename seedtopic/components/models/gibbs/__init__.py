"""Collapsed Gibbs samplers. They share one compiled sweep, and differ in the factors that they put on it."""
