"""Choosing the place that each span names."""
