"""Error groups: rows with one or two nameable traits, on which the model is wrong unusually often."""
