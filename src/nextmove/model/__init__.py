"""The trained classifier: calibration, scoring, explanations and the file format."""
