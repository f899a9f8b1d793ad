"""Features that need no labels, made once for a dataset and shared by every fold."""
