"""Checks for data that flatters a score. Each names its column and measures the effect."""
