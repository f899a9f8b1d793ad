"""Results as terminal text, JSON and prediction files. Nothing is computed here."""
