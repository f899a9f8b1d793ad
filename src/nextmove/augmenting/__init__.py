"""More training rows from those that there are, or from fonts."""
