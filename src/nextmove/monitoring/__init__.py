"""Drift and performance of new rows, against the reference in a model."""
