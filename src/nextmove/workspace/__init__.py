"""The folder that keeps runs and cached trials."""
