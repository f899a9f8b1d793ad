"""Diagnostics: functions of a dataset and its out-of-fold scores."""
