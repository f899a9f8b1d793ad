"""Local pages for reading mistakes, tagging them and correcting labels."""
