"""What to do next: changes to the recipe, which are measured, and to the data, which are forecast."""
