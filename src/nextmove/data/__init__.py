"""Readers and column typing: every kind of input becomes one Dataset."""
