"""Counts, intervals and thresholds: functions of labels and scores alone."""
